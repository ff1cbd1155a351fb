"""Arming the functions that cloudpickle and dill make from saved code, even if neither is looked into."""

from collections.abc import Callable
from types import FunctionType

from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.session import arm_constructed


def _arming(original: Callable[..., FunctionType]) -> Callable[..., FunctionType]:
    @hidden
    def make(*args: object, **options: object) -> FunctionType:
        return arm_constructed(original(*args, **options))

    return make


DOORS: Doors = {
    Method("cloudpickle", "cloudpickle", "_make_function"): _arming,
    Method("dill", "_dill", "_create_function"): _arming,
}
