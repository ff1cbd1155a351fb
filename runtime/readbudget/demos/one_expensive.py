"""A shopping cart with a total."""

from readbudget import cell, computed, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": 10_000, "per_run": 100}}


@patterntest
def cart(n=500):
    lines = cell([{"price": 2, "qty": 1} for _ in range(n)], name="lines")

    @computed
    def total():
        return sum(line["price"] * line["qty"] for line in lines.get())

    @handler
    def set_qty(index, qty):
        lines.get()[index]["qty"] = qty

    mount(h("p", "Total: ", total))
    yield step.action(set_qty, 0, 5)
    yield step.assertion(lambda: total.get() == 2 * n + 8)
