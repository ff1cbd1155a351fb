"""Questions that only a function's instructions can answer."""

import dis
import functools
import inspect
import itertools
import operator
from collections.abc import Callable, Iterator
from types import CodeType, FrameType

from readbudget.interpreter.contents import names_in, nested_in

_DEFINING = {
    *("CACHE", "NOP", "RESUME", "EXTENDED_ARG", "RETURN_CONST", "RETURN_VALUE", "BUILD_TUPLE", "STORE_NAME"),
    *("LOAD_CONST", "LOAD_COMMON_CONSTANT", "LOAD_NAME", "LOAD_SMALL_INT", "MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE"),
}
_END = operator.itemgetter(1, 3)  # of a position
_POP_TOP = dis.opmap["POP_TOP"]
_FILLERS = {dis.opmap["CACHE"], dis.opmap["RESUME"]}


offset_of: Callable[[FrameType], int] = operator.attrgetter("f_lasti")
"""The instruction at which a frame stands. It is much quicker to get than the line, which `line_at` gives later."""


def line_at(code: CodeType, offset: int) -> int:
    return next(line or 0 for start, end, line in code.co_lines() if start <= offset < end)


def ends_in(code: CodeType) -> Iterator[tuple[int, tuple[int | None, int | None]]]:
    """The offset of each instruction, with the line and column at which its expression ends."""
    return zip(itertools.count(0, 2), map(_END, code.co_positions()))


def result_is_dropped(frame: FrameType) -> bool:
    """Whether the call or `yield` at which `frame` stands is a statement of its own."""
    code, offset = frame.f_code.co_code, frame.f_lasti + 2
    while code[offset] in _FILLERS:
        offset += 2
    return code[offset] == _POP_TOP


def assigns(code: CodeType, name: str) -> bool:
    """Whether the top level of a module or cell sets the variable."""
    return any(each.opname == "STORE_NAME" and each.argval == name for each in dis.get_instructions(code))


def globals_read(code: CodeType) -> Iterator[str]:
    """The global variables that a function reads, itself or in the functions inside it."""
    for inner in all_codes(code):
        yield from (each.argval for each in dis.get_instructions(inner) if each.opname == "LOAD_GLOBAL")


def owners_of(attribute: str, code: CodeType) -> Iterator[str]:
    """The name that stands before each `.attribute`, in a function or in the functions inside it."""
    for inner in all_codes(code) if attribute in names_in(code) else ():
        pairs = itertools.pairwise(each for each in dis.get_instructions(inner) if each.opname != "EXTENDED_ARG")
        for owner, read in pairs:
            if read.opname in ("LOAD_ATTR", "LOAD_METHOD") and read.argval == attribute:
                yield str(owner.argval[-1] if type(owner.argval) is tuple else owner.argval)  # it may load two at once


def is_generator(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_GENERATOR)


def is_coroutine(code: CodeType) -> bool:
    """True too of a cell that has `await` at its top level."""
    return bool(code.co_flags & inspect.CO_COROUTINE)


def takes_anything(code: CodeType) -> bool:
    """Whether its parameters are `*args, **kwargs`."""
    return bool(not code.co_argcount and code.co_flags & inspect.CO_VARARGS and code.co_flags & inspect.CO_VARKEYWORDS)


def end_of(code: CodeType) -> tuple[int, int]:
    """The line and column at which the source of `code` ends."""
    return _end_of(code, code.co_linetable)


@functools.lru_cache(maxsize=1024)
def _end_of(code: CodeType, linetable: bytes) -> tuple[int, int]:
    """`linetable` is part of the cache's key, since code objects that are laid out differently can be equal."""
    ends = [(line, column or 0) for line, column in set(map(_END, code.co_positions())) if line]
    return max(ends, default=(code.co_firstlineno, 0))


def is_ordinary(code: CodeType) -> bool:
    """A `def` or `lambda`, and not what the compiler makes of a class, a comprehension, an annotation or an alias."""
    name = code.co_name
    special = name == "__annotate__" or (name.startswith("<") and name != "<lambda>") or ".format" in code.co_varnames
    return bool(code.co_flags & inspect.CO_OPTIMIZED) and not special


def has_loop(code: CodeType) -> bool:
    """Whether the code has a loop or a comprehension of its own."""
    inner = itertools.filterfalse(is_ordinary, nested_in(code))
    return any("BACKWARD" in dis.opname[each] for each in code.co_code[::2]) or any(map(has_loop, inner))


def all_codes(code: CodeType) -> Iterator[CodeType]:
    """It, and the code of each function and class inside it."""
    yield code
    for each in nested_in(code):
        yield from all_codes(each)


def is_only_literals(code: CodeType) -> bool:
    """Whether top-level code uses no name, loop or function, and so can reach no data. `1 + 1` is such."""
    return not (code.co_names or has_loop(code) or any(nested_in(code)))


def only_defines(code: CodeType) -> bool:
    """Whether top-level code does no more than make functions and set variables."""
    return all(dis.opname[each] in _DEFINING for each in code.co_code[::2])
