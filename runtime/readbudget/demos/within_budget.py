"""A task list with a count of what is left to do."""

from collections.abc import Iterator

from readbudget import Step, cell, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": 50, "per_run": 10}}


@patterntest
def tasks(n: int = 500) -> Iterator[Step]:
    todo = cell([{"title": f"Task {i}", "done": False} for i in range(n)], name="todo")
    remaining = todo.count(lambda task: not task["done"], name="remaining")

    @handler
    def toggle() -> None:
        task = todo.get()[7]
        task["done"] = not task["done"]

    mount(h("div", h("button", "Tick task 7", on_click=toggle), h("p", remaining, " left")))
    yield step.click("Tick task 7")
    yield step.assertion(lambda: remaining.get() == n - 1)
