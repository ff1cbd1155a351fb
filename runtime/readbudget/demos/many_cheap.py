"""An inbox that highlights the selected message."""

from readbudget import cell, computed, h, handler, mount, patterntest, step

read_budgets = {"steps": {"total": 50, "per_run": 10}}


@patterntest
def inbox(n=500):
    selected = cell(0, name="selected")

    def highlight(index):
        @computed
        def is_selected():
            return selected.get() == index

        return is_selected

    @handler
    def select(index):
        selected.set(index)

    highlights = [highlight(index) for index in range(n)]
    mount(h("ul", *[h("li", f"Message {index}", selected=highlights[index]) for index in range(n)]))
    yield step.action(select, 7)
    yield step.assertion(lambda: highlights[7].get() and not highlights[0].get())
