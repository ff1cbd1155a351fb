"""Running a lazy result, so that its reads are counted as the function's."""

from collections.abc import Callable
from itertools import islice
from types import AsyncGeneratorType
from typing import Any

from readbudget.errors import UsageError
from readbudget.interpreter.awaiting import wait
from readbudget.plain.looking import is_counted

MOST_ITEMS = 5_000_000


def drained(result: Any, charge: Callable[[int], None] = lambda accesses: None) -> Any:
    """A list in place of a generator, or of an iterator from `builtins` or `itertools`. A file or cursor is left alone.

    `charge` is told of the items that no counted generator has paid for.
    """
    kind = type(result)
    if kind is AsyncGeneratorType:
        items: list[Any] = wait(_first_items(result))
    elif type(kind) is type and kind.__module__ in ("builtins", "itertools") and hasattr(kind, "__next__"):
        items = list(islice(result, MOST_ITEMS + 1))
    else:
        return result
    if len(items) > MOST_ITEMS:
        raise UsageError(
            f"The result is an iterator of more than {MOST_ITEMS:,} items, and may be endless. "
            "Take as many as you need in the function, with `itertools.islice` for example."
        )
    if not is_counted(result):
        charge(len(items))
    return items


async def _first_items(generator: Any) -> list[Any]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) > MOST_ITEMS:
            break
    return items
