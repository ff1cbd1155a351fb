"""From a call of a driver's method to the text of a query."""

import functools
import traceback
from collections.abc import Callable, Container
from types import FrameType

from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.rewriting.entries import Entries
from readbudget.queries.composed import text_of
from readbudget.queries.drivers import ENTRIES, HOUSEKEEPING, Entry
from readbudget.queries.stripping import without_values

_UNKNOWN = "(a statement that could not be read)"


def query_hooks(is_counting: Callable[[], object], charge: Callable[[str], None], tools: Container[str]) -> Entries:
    """Hooks that `charge` each query, as text with no values in it. Make them only once.

    The packages in `tools` keep databases of their own, as IPython does for its history. Their queries are left out.
    """

    def is_left_out(driver: str, caller: FrameType | None) -> bool:
        return caller is not None and (_package_of(caller) in tools or _is_housekeeping(driver, caller))

    def hear(driver: str, entry: Entry, /, *args: object, **kwargs: object) -> None:
        if is_counting() and not is_left_out(driver, frame_at(0).f_back):
            given = args[entry.position] if entry.position < len(args) else kwargs.get(entry.keyword)
            text = text_of(getattr(given, entry.attribute, None) if entry.attribute else given)
            charge(_UNKNOWN if text is None else without_values(entry.form.format(text), driver == "_sqlite3"))

    return Entries(
        {
            owner: {name: functools.partial(hear, owner.package, entry) for name, entry in entries.items()}
            for owner, entries in ENTRIES.items()
        }
    )


def _is_housekeeping(driver: str, frame: FrameType) -> bool:
    """The whole stack is read, since a subclass's method may stand between the driver and its own."""
    return driver in HOUSEKEEPING and any(
        each.f_code.co_qualname in HOUSEKEEPING[driver] and _package_of(each) == driver
        for each, _ in traceback.walk_stack(frame)
    )


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
