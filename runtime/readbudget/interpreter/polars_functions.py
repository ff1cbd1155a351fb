"""Hearing each time that a Polars expression runs a Python function, whenever the expression was built.

Polars does so from Rust, through small functions of its own. Each first wraps its batch, group or window as a frame.
"""

from collections.abc import Callable, Sized
from types import FrameType, FunctionType

from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.frames import frame_at

_WRAPPING = (
    Method("polars.functions", "lazy", "wrap_s"),
    Method("polars.expr", "expr", "wrap_s"),
    Method("polars.lazyframe", "group_by", "wrap_df"),
)

_Wrap = Callable[[object], Sized]


def polars_functions(hear: Callable[[object, int], None]) -> Doors:
    """`hear` is given the function, and how many times it is about to be called."""

    def heard(original: _Wrap) -> _Wrap:
        def wrap(inside: object) -> Sized:
            rows = original(inside)
            function, is_by_row = _function_of(frame_at(1))
            hear(function, len(rows) if is_by_row else 1)
            return rows

        return wrap

    return dict.fromkeys(_WRAPPING, heard)


def _function_of(frame: FrameType) -> tuple[object, bool]:
    """The function that was given to Polars, and whether it is given one value at a time."""
    names = (frame.f_back if frame.f_back and frame.f_code.co_name == "<listcomp>" else frame).f_locals
    function, is_by_row = getattr(names.get("self"), "__dict__", names).get("function"), False
    while type(function) is FunctionType and str(function.__globals__.get("__name__")).startswith("polars."):
        if "<locals>" not in function.__qualname__:
            break
        is_by_row |= ".map_elements." in function.__qualname__
        cell = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)).get("function")
        function = cell and cell.cell_contents
    return function, is_by_row
