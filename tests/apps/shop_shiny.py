"""A Shiny app whose discount box makes it filter all the orders again."""

from shiny import reactive, render
from shiny.testserver import test_server as serve

from readbudget import patterntest, step

read_budgets = {"steps": {"total": 100}}


def make_server(orders, wasteful):
    def server(input, output, session):
        @reactive.calc
        def sales():
            if wasteful:
                input.discount()
            region = input.region()
            return sum(order["amount"] for order in orders if order["region"] == region)  # costliest

        @render.text
        def shown():
            return str(sales() - input.discount())

    return server


@patterntest
def discounting(wasteful, n=300):
    orders = [{"region": ("north", "south")[i % 2], "amount": 2} for i in range(n)]
    with serve(make_server(orders, wasteful)) as app:
        yield step.call(app.set_inputs, kwargs={"region": "north", "discount": 0}, read_budget={})
        yield step.call(app.set_inputs, kwargs={"discount": 5}, label="discount")
        assert app.get_output("shown").value == str(n - 5)
