"""A shopping cart with a total."""

from collections.abc import Iterator

from readbudget import Step, cell, computed, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": 10_000, "per_run": 100}}


@patterntest
def cart(n: int = 500) -> Iterator[Step]:
    lines = cell([{"price": 2, "qty": 1} for _ in range(n)], name="lines")

    @computed
    def total() -> int:
        return sum(line["price"] * line["qty"] for line in lines.get())

    @handler
    def add_one() -> None:
        lines.get()[0]["qty"] += 1

    mount(h("div", h("button", "Add one", on_click=add_one), h("p", "Total: ", total)))
    yield step.click("Add one")
    yield step.assertion(lambda: total.get() == 2 * n + 2)
