"""What user code may hand back to the runtime."""

import types
from typing import TypeVar

from readbudget.errors import PatternError

T = TypeVar("T")

_UNRUN = frozenset({types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType})


def refuse_unrun(value: T) -> T:
    """A body that returns a generator or coroutine has done none of its work, and must not pass for done."""
    if type(value) in _UNRUN:
        getattr(value, "close", tuple)()
        raise PatternError(
            f"It returned a {type(value).__name__}, which nothing would run. Do the work in the function itself; "
            "for async work, give `handler` an `async def` function."
        )
    return value


def is_boolean(value: object) -> bool:
    """True or False, or NumPy's."""
    kind = type(value)
    return kind is bool or (kind.__module__ == "numpy" and kind.__name__ in ("bool", "bool_"))


def is_false(value: object) -> bool:
    return is_boolean(value) and not value
