"""What the frame that is calling a method wants of its object."""

import re
import sys
from opcode import opmap
from types import FrameType
from typing import Any

# Arguments of BINARY_OP, which have not changed since Python 3.11. Subscripts joined them in 3.14.
_BINARY_OP = opmap["BINARY_OP"]
_REMAINDERS = ((_BINARY_OP, 6), (_BINARY_OP, 19))
_IN_PLACE = range(13, 26)
_SUBSCRIPT = (_BINARY_OP, 26)
_SUBSCRIPTS = (opmap.get("BINARY_SUBSCR"), opmap["STORE_SUBSCR"])


def _instruction(frame: FrameType) -> tuple[int, int]:
    code = frame.f_code.co_code
    return code[frame.f_lasti], code[frame.f_lasti + 1]


def called_in_place() -> bool:
    """Whether the reflected operator that asks is serving `plain += view`, which must change `plain` itself."""
    operation, argument = _instruction(sys._getframe(2))
    return operation == _BINARY_OP and argument in _IN_PLACE


def _may_be_operand(view: Any, frame: FrameType) -> bool:
    """Whether the right side of the frame's `%` could be `view` itself, and not something that holds it."""
    import dis

    if frame.f_globals.get("__name__") == "logging":
        return False
    *_, before = (step for step in dis.get_instructions(frame.f_code) if step.offset < frame.f_lasti)
    if re.search("LOAD_(FAST|NAME|GLOBAL|DEREF)", before.opname):
        name = before.argval[-1] if isinstance(before.argval, tuple) else before.argval
        return {**frame.f_globals, **frame.f_locals}.get(name, view) is view
    return not before.opname.startswith("BUILD_")
