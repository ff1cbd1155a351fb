"""A param class, as Panel apps are written, with a dependency too many."""

import param

from readbudget import patterntest, step

read_budgets = {"steps": {"total": 100}}


class Shop(param.Parameterized):
    region = param.String("south")
    title = param.String("Sales")
    orders = param.List()
    sales = param.Integer()

    @param.depends("region", watch=True)
    def add_up(self):
        region = self.region
        self.sales = sum(order["amount"] for order in self.orders if order["region"] == region)  # costliest


@patterntest
def retitling(wasteful, n=300):
    shop = Shop(orders=[{"region": ("north", "south")[i % 2], "amount": 2} for i in range(n)])
    if wasteful:
        shop.param.watch(lambda event: shop.param.trigger("region"), "title")
    yield step.call(setattr, shop, "region", "north", read_budget={})
    yield step.call(setattr, shop, "title", "Takings", label="retitle")
    assert shop.sales == n
