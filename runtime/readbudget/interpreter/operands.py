"""What a frame is doing with an object whose method it has just called.

C code calls the same methods for different ends: `__radd__` serves both `a + b` and `a += b`. Only the instruction at
which the calling frame stands tells them apart.
"""

import dis
import functools
import sys
from itertools import pairwise
from types import CodeType, FrameType

# Arguments of BINARY_OP, which have not changed since Python 3.11. Subscripts joined them in 3.14.
_BINARY_OP = dis.opmap["BINARY_OP"]
_REMAINDERS = ((_BINARY_OP, 6), (_BINARY_OP, 19))
_IN_PLACE = range(13, 26)
_SUBSCRIPT = (_BINARY_OP, 26)
_SUBSCRIPTS = (dis.opmap.get("BINARY_SUBSCR"), dis.opmap["STORE_SUBSCR"])
_LOADS_OF_A_VARIABLE = ("LOAD_FAST", "LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF")


def _instruction(frame: FrameType) -> tuple[int, int]:
    code = frame.f_code.co_code
    return code[frame.f_lasti], code[frame.f_lasti + 1]


def called_in_place() -> bool:
    """Whether the reflected operator that asks is serving `a += b`, which must change `a` itself."""
    operation, argument = _instruction(sys._getframe(2))
    return operation == _BINARY_OP and argument in _IN_PLACE


def is_subscripting(frame: FrameType) -> bool:
    instruction = _instruction(frame)
    return instruction[0] in _SUBSCRIPTS or instruction == _SUBSCRIPT


def may_be_right_of_percent(value: object, frame: FrameType) -> bool:
    """Whether the frame is at a `%`, unless its right side is a literal or a variable that holds something else."""
    if _instruction(frame) not in _REMAINDERS:
        return False
    before = _before_each_percent(frame.f_code)[frame.f_lasti]
    if any(load in before.opname for load in _LOADS_OF_A_VARIABLE):
        name = before.argval[-1] if isinstance(before.argval, tuple) else before.argval
        return frame.f_locals.get(name, frame.f_globals.get(name, value)) is value
    return not before.opname.startswith("BUILD_")


@functools.lru_cache(maxsize=256)
def _before_each_percent(code: CodeType) -> dict[int, dis.Instruction]:
    pairs = pairwise(dis.get_instructions(code))
    return {each.offset: before for before, each in pairs if (each.opcode, each.arg) in _REMAINDERS}
