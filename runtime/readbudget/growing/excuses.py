"""The two ways in which steep growth is no fault of the code."""

import math
from collections.abc import Mapping
from types import BuiltinFunctionType, FunctionType, ModuleType

from readbudget.growing.calls import Run
from readbudget.growing.curves import STEEP, exponent, power_of
from readbudget.growing.item_shapes import EACH
from readbudget.growing.writing import is_table
from readbudget.interpreter.memory import referents

WIDER_COSTS_MORE = 4  # times


def with_wider_integers(source: str) -> str:
    """A new integer is meant as a name. If it acts as a quantity, then it is the input that is quadratic."""
    return source.replace(EACH, "for i in range(8 * n, 9 * n)")


def power_excused(runs: Mapping[int, Run]) -> float:
    """The steepest growth that the outputs of three runs account for, since making a large result takes long."""
    weights = {size: list(map(_weight, run.outputs)) for size, run in runs.items()}
    curves = [dict(zip(weights, each, strict=True)) for each in zip(*weights.values(), strict=True)]
    power = max((min(power_of(each), exponent(each) + 0.4) for each in curves), default=0.0)
    return power * 4 / 3 if power > STEEP else 0.0


def _weight(value: object) -> int:
    """Roughly, the bytes that it holds. A list's spare room is left out, since that comes in jumps."""
    weight, seen, waiting = 0, set(), [value]
    while waiting:
        each = waiting.pop()
        weight += 8
        if id(each) not in seen and not isinstance(each, type | ModuleType | FunctionType | BuiltinFunctionType):
            seen.add(id(each))
            if isinstance(each, str | bytes | bytearray):
                weight += len(each)
            elif is_table(each):
                weight += 8 * math.prod(each.shape)  # type: ignore[attr-defined]
            else:
                waiting += referents(each)
    return weight
