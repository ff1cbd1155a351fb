"""Which calls read a value whole. None of them changes its arguments, so each can be given copies."""

from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from readbudget.interpreter.authors import OURS, USER, author_of
from readbudget.reactive.store.shapes import is_model

_BY_PACKAGE = {
    "pprint": "pprint pformat pp saferepr",
    "dataclasses": "asdict astuple",
    "attr": "asdict astuple",
    "yaml": "dump_all safe_dump safe_dump_all",
    "numpy": "array asarray asanyarray fromiter fromrecords",
    "pandas": "DataFrame Series Index Categorical array from_dict from_records from_tuples json_normalize to_json",
    "pydantic": "model_validate validate_python model_dump model_dump_json dump_python dump_json",
}
_IN_ANY_PACKAGE = {"dump", "dumps"}  # json, yaml, pickle and their kin

NAMES = frozenset(" ".join(_BY_PACKAGE.values()).split()) | _IN_ANY_PACKAGE
FUNCTION_NAMES = NAMES - {"DataFrame", "Series", "Index", "Categorical"}


def is_users(filename: str, module: object) -> bool:
    """A listed package is never the user's own code, even if it is installed in a folder of theirs."""
    return author_of(filename) == USER and str(module).partition(".")[0] not in _BY_PACKAGE


def reads_whole(callee: Any) -> bool:
    """It runs no code of the callee's, which can be any object."""
    kind = type(callee)
    if kind is MethodType or kind is partial:
        return reads_whole(callee.func if kind is partial else callee.__func__)
    if issubclass(kind, type):
        if is_model(callee):
            return True
    elif kind is FunctionType:
        filename = callee.__code__.co_filename
        if is_users(filename, callee.__module__) or author_of(filename) == OURS:
            return False
    elif kind is not BuiltinFunctionType:
        return False
    if callee.__name__ not in NAMES:
        return False
    package = str(callee.__module__).partition(".")[0]
    return callee.__name__ in _IN_ANY_PACKAGE or callee.__name__ in _BY_PACKAGE.get(package, "").split()
