"""An inbox that highlights the selected message."""

from collections.abc import Iterator

from readbudget import Computed, Step, cell, computed, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": 50, "per_run": 10}}


@patterntest
def inbox(n: int = 500) -> Iterator[Step]:
    selected = cell(0, name="selected")
    messages = cell([{"selected": index == 0} for index in range(n)], name="messages")

    def highlight(index: int) -> Computed[bool]:
        @computed
        def is_selected() -> bool:
            return messages.get()[index]["selected"]

        return is_selected

    @handler
    def select_next() -> None:
        index = (selected.get() + 1) % n
        messages.get()[selected.get()]["selected"] = False
        messages.get()[index]["selected"] = True
        selected.set(index)

    highlights = [highlight(index) for index in range(n)]
    rows = h("ul", [h("li", f"Message {index}", selected=highlights[index]) for index in range(n)])
    mount(h("div", h("button", "Next", on_click=select_next), h("p", "Reading message ", selected), rows))
    yield step.click("Next")
    yield step.assertion(lambda: highlights[1].get() and not highlights[0].get())
