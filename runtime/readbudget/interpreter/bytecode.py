"""Questions that only a function's instructions can answer."""

import functools
import opcode
import types
from types import FrameType

_POP_TOP = opcode.opmap["POP_TOP"]
_FILLERS = {opcode.opmap["CACHE"], opcode.opmap["RESUME"]}


def result_is_dropped(frame: FrameType) -> bool:
    """Whether the call or `yield` at which `frame` stands is a statement of its own."""
    code, offset = frame.f_code.co_code, frame.f_lasti + 2
    while code[offset] in _FILLERS:
        offset += 2
    return code[offset] == _POP_TOP


@functools.lru_cache(maxsize=1024)
def _end_of(code: types.CodeType, linetable: bytes) -> tuple[int, int]:
    """`linetable` is part of the cache's key, since code objects that are laid out differently can be equal."""
    ends = [(line, column or 0) for _, line, _, column in code.co_positions() if line]
    return max(ends, default=(code.co_firstlineno, 0))
