"""Hearing of each loop over a groupby or a window. Neither pandas nor Polars is imported here."""

from collections.abc import Callable, Iterator
from types import FrameType

from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.frames import visible_caller
from readbudget.interpreter.rewriting.hidden import hidden

_CLASSES = (
    ("pandas.core.groupby.groupby", "BaseGroupBy"),
    ("pandas.core.window.rolling", "BaseWindow"),
    *(("polars.dataframe.group_by", name) for name in ("GroupBy", "RollingGroupBy", "DynamicGroupBy")),
)

_Start = Callable[[object], Iterator[object]]


def group_loops(hear: Callable[[Iterator[object], FrameType], Iterator[object]]) -> Doors:
    """`hear` is given the iterator of each, and the frame that asked for it. It gives back the iterator to use."""

    def heard(original: _Start) -> _Start:
        @hidden
        def start(groups: object) -> Iterator[object]:
            return hear(original(groups), visible_caller())

        return start

    return {Method(*each, "__iter__"): heard for each in _CLASSES}
