"""Hearing of each loop over a groupby or a window. Neither pandas nor Polars is imported here."""

import sys
from collections.abc import Callable, Iterator
from types import FrameType

from readbudget.interpreter.disguises import disguised_patch
from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.patches import Patch
from readbudget.interpreter.rewriting.hidden import hidden

_CLASSES = (
    ("pandas.core.groupby.groupby", "BaseGroupBy"),
    ("pandas.core.window.rolling", "BaseWindow"),
    *(("polars.dataframe.group_by", name) for name in ("GroupBy", "RollingGroupBy", "DynamicGroupBy")),
)


class GroupLoops:
    """`hear` is given the iterator of each, and the frame that asked for it. It gives back the iterator to use."""

    def __init__(self, hear: Callable[[Iterator[object], FrameType], Iterator[object]]) -> None:
        self._hear = hear
        self._patches: dict[type, Patch] = {}

    def watch(self, on: bool) -> None:
        """It covers the modules that are imported, so call it again after an import."""
        for module, name in _CLASSES:
            if (owner := getattr(sys.modules.get(module), name, None)) and owner not in self._patches:
                self._patches[owner] = self._patch(owner)
        for patch in self._patches.values():
            patch.set(on)

    def _patch(self, owner: type) -> Patch:
        @hidden
        def start(groups: object) -> Iterator[object]:
            return self._hear(patch.original(groups), frame_at(0))  # a hidden function has no frame of its own

        patch: Patch = disguised_patch(owner, "__iter__", start)
        return patch
