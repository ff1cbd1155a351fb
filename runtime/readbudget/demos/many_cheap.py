"""An inbox that highlights the selected message."""

from collections.abc import Iterator

from readbudget import Computed, Step, cell, computed, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": 50, "per_run": 10}}


@patterntest
def inbox(n: int = 500) -> Iterator[Step]:
    selected = cell(0, name="selected")

    def highlight(index: int) -> Computed[bool]:
        @computed
        def is_selected() -> bool:
            return selected.get() == index

        return is_selected

    @handler
    def select_next() -> None:
        index = (selected.get() + 1) % n
        selected.set(index)

    highlights = [highlight(index) for index in range(n)]
    rows = h("ul", [h("li", f"Message {index}", selected=highlights[index]) for index in range(n)])
    mount(h("div", h("button", "Next", on_click=select_next), h("p", "Reading message ", selected), rows))
    yield step.click("Next")
    yield step.assertion(lambda: highlights[1].get() and not highlights[0].get())
