"""What a function names and holds, found without running it."""

import dis
import functools
import gc
from collections.abc import Iterator
from types import CodeType, FunctionType

_IMPORT_NAME = dis.opmap["IMPORT_NAME"]


def nested_in(code: CodeType) -> Iterator[CodeType]:
    """The code of the functions, classes and comprehensions that stand directly in `code`."""
    return (each for each in code.co_consts if type(each) is CodeType)


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> frozenset[str]:
    """The globals and attributes that are used in `code`, at any depth."""
    return frozenset(code.co_names).union(*map(names_in, nested_in(code)))


@functools.lru_cache(maxsize=1024)
def has_import(code: CodeType) -> bool:
    return _IMPORT_NAME in code.co_code[::2] or any(map(has_import, nested_in(code)))


def is_local(code: CodeType, name: str) -> bool:
    """Whether the variable belongs to the function, or to one around it."""
    return name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars)


def enclosed_by(function: FunctionType) -> dict[str, object]:
    """The variables that it takes from the functions around it, less those that have no value yet."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: value for name, cell in cells for value in gc.get_referents(cell)}
