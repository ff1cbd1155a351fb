"""Methods that a library wrote for a class. Nothing records that but the names in their code."""

from types import FunctionType
from typing import Literal


def generated_by(function: object) -> Literal["dataclasses", "attrs", "namedtuple"] | None:
    if type(function) is not FunctionType:
        return None
    wrapped = function.__dict__.get("__wrapped__")  # a dataclass's `__repr__` is wrapped, against recursion
    code = (wrapped if type(wrapped) is FunctionType else function).__code__
    if code.co_filename.startswith("<attrs generated"):
        return "attrs"
    if code.co_filename == "<string>" and code.co_qualname.startswith("__create_fn__."):
        return "dataclasses"
    is_tuples_new = code.co_filename == "<string>" and code.co_qualname == "<lambda>" and function.__name__ == "__new__"
    return "namedtuple" if is_tuples_new or code.co_qualname.startswith("namedtuple.") else None
