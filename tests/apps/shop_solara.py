"""A Solara component that adds up the orders on each render, unless that is memoized."""

import ipyvuetify
import solara

from readbudget import patterntest, step

read_budgets = {"steps": {"total": 100}}


@solara.component
def Shop(orders, wasteful):
    def add_up():
        return sum(order["amount"] for order in orders)  # costliest

    likes = solara.use_reactive(0)
    sales = solara.use_memo(add_up, [likes.value] if wasteful else [])
    solara.Button(f"{sales} sold, {likes.value} likes", on_click=lambda: likes.set(likes.value + 1))


@patterntest
def liking(wasteful, n=300):
    page = Shop([{"amount": 1} for _ in range(n)], wasteful)
    _, rendered = yield step.call(solara.render, page, kwargs={"handle_error": False}, read_budget={})
    button = rendered.find(ipyvuetify.Btn).widget
    yield step.call(button.click, label="like")
    assert button.children == [f"{n} sold, 1 likes"]
    rendered.close()
