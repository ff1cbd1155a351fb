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
    def set_qty(index: int, qty: int) -> None:
        lines.get()[index]["qty"] = qty

    mount(h("p", "Total: ", total))
    yield step.action(set_qty, 0, 5)
    yield step.assertion(lambda: total.get() == 2 * n + 8)
