"""Where C code meets a view: it must get the right answer or fail, and a failure must name the remedy."""

import re
import sys
from opcode import opmap
from traceback import walk_tb
from typing import Any

from readbudget.store.nodes import is_node

_REMEDY = "Stored data is a view, not a real dict, list or tuple. Pass `snapshot(v)`, a plain deep copy."
_NAMES_A_VIEW = re.compile(r"\b(?:List|Tuple|Dict|DefaultDict|OrderedDict|Counter|Set|FrozenSet|Deque|Table|Array)View")

# Arguments of BINARY_OP, which have not changed since Python 3.11.
_REMAINDER = (6, 19)
_IN_PLACE = range(13, 26)


def _instruction(depth: int) -> tuple[int, int]:
    frame = sys._getframe(depth + 1)
    code = frame.f_code.co_code
    return code[frame.f_lasti], code[frame.f_lasti + 1]


def called_in_place() -> bool:
    """Whether the reflected operator that asks is serving `plain += view`, which must change `plain` itself.

    Python calls the same method for `plain + view`, so only the caller's instruction tells them apart.
    """
    operation, argument = _instruction(2)
    return operation == opmap["BINARY_OP"] and argument in _IN_PLACE


def check_not_encoding(view: Any) -> None:
    """`json.dumps(v, default=str)` would quietly encode a view as its text."""
    if isinstance(view, dict | list | tuple):
        frame = sys._getframe(1)
        for _ in range(2):  # `default` is `str` itself, or a function that calls it
            frame = frame.f_back or frame
            if frame.f_globals.get("__name__") == "json.encoder":
                raise TypeError(f"json cannot encode a {type(view).__name__}. {_REMEDY}")


def view_remedy(error: BaseException) -> str:
    """The sentence to add to an error that a view caused by not being the real thing, or else nothing."""
    message = str(error) if isinstance(error, TypeError) else ""
    if "snapshot(" in message:
        return ""
    if _NAMES_A_VIEW.search(message):
        return _REMEDY
    if message.endswith("is not JSON serializable"):
        frames = [frame for frame, _ in walk_tb(error.__traceback__)]
        refused = frames[-1].f_locals.get("o") if frames else None
        if is_node(refused) and isinstance(refused, dict | list | tuple):
            return _REMEDY
    return ""
