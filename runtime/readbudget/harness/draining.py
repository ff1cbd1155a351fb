"""Running the lazy parts of a function's result, so that their reads are counted as the function's."""

import io
import operator
from collections import deque
from collections.abc import Iterator, MappingView
from typing import Any

from readbudget.reactive.store.kinds import view_class
from readbudget.reactive.store.leaves import SCALARS
from readbudget.reactive.store.nodes import is_node


def drained(result: Any) -> Any:
    """`result`, with a list in place of each iterator in it, or in the plain containers and records that it holds."""
    done: dict[int, tuple[Any, Any]] = {}  # with the original, so that its id stays its own
    pending: list[Any] = []

    def drain(value: Any) -> Any:
        if type(value) in SCALARS or is_node(value):
            return value
        if id(value) not in done:
            made = value
            if isinstance(value, Iterator | MappingView) and not isinstance(value, io.IOBase):
                made = list(value)  # type: ignore[arg-type]
            if not isinstance(made, tuple):
                pending.append(made)
            elif not all(map(operator.is_, parts := list(map(drain, made)), made)):
                made = tuple.__new__(type(made), parts)
            done[id(value)] = value, made
        return done[id(value)][1]

    result = drain(result)
    while pending:
        container = pending.pop()
        if isinstance(container, list | deque | dict):
            for key, part in list(container.items() if isinstance(container, dict) else enumerate(container)):
                if (made := drain(part)) is not part:
                    container[key] = made
        elif not isinstance(container, set | frozenset) and (view := view_class(type(container))):
            for name, part in view._parts_(container).items():
                if (made := drain(part)) is not part:
                    object.__setattr__(container, name, made)
    return result
