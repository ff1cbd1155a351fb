"""Two linked sliders, whose shared observer runs twice for one drag."""

import ipywidgets

from readbudget import patterntest, step

read_budgets = {"steps": {"runs": 1}}


def make_app(prices, wasteful):
    low, high, label = ipywidgets.IntSlider(), ipywidgets.IntSlider(10), ipywidgets.Label()

    def redraw(change):
        least, most = low.value, high.value
        label.value = str(sum(least <= price < most for price in prices))  # costliest

    def follow(change):
        high.value = low.value + 10

    low.observe(follow, "value")
    high.observe(redraw, "value")
    if wasteful:
        low.observe(redraw, "value")
    return low, label


@patterntest
def dragging(wasteful, n=300):
    low, label = make_app(list(range(n)), wasteful)
    yield step.call(setattr, low, "value", 20, label="drag")
    assert label.value == "10"
