"""Running a lazy result, so that its reads are counted as the function's."""

from collections.abc import Callable
from itertools import islice
from types import AsyncGeneratorType
from typing import Any

from readbudget.errors import UsageError
from readbudget.plain.looking import is_counted
from readbudget.plain.outliving import awaited

MOST_ITEMS = 5_000_000


def drained(result: Any, charge: Callable[[int], object] = lambda accesses: None) -> Any:
    """A list in place of a generator, or of an iterator from `builtins` or `itertools`. A file or cursor is left alone.

    `charge` is told of the items that no counted generator has paid for.
    """
    kind = type(result)
    if kind is AsyncGeneratorType:
        return awaited(drained_async(result, charge))
    if type(kind) is type and kind.__module__ in ("builtins", "itertools") and hasattr(kind, "__next__"):
        return _paid_for(result, list(islice(result, MOST_ITEMS + 1)), charge)
    return result


async def drained_async(result: Any, charge: Callable[[int], object]) -> Any:
    """As `drained`, on the loop that is running."""
    if type(result) is not AsyncGeneratorType:
        return drained(result, charge)
    items = []
    async for item in result:
        items.append(item)
        if len(items) > MOST_ITEMS:
            break
    return _paid_for(result, items, charge)


def _paid_for(result: object, items: list[Any], charge: Callable[[int], object]) -> list[Any]:
    if len(items) > MOST_ITEMS:
        raise UsageError(
            f"The result is an iterator of more than {MOST_ITEMS:,} items, and may be endless. "
            "Take as many as you need in the function, with `itertools.islice` for example."
        )
    if not is_counted(result):
        charge(len(items))
    return items
