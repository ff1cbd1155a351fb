"""Hooks that are written once as text, and compiled for each operator or number of operands.

To pass operands on as `*args`, or to call `operator.eq` in place of `==`, would take a third of a hook's time.
"""

import builtins
import functools
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType

from readbudget.interpreter.rewriting.hidden import function_from, hidden
from readbudget.plain.bills import Bill
from readbudget.plain.prices.pricers import Pricer

_MOST_OPERANDS = 4
_compile = compile  # a test may mock the built-in
_by_operands: dict[Pricer, Callable[[int], FunctionType]] = {}


def hook_from(source: str, **names: object) -> FunctionType:
    """The function `hook` that the source defines, with these names as its globals."""
    # Python tunes code to what it calls, so each hook has a copy.
    return function_from(_compiled(source).replace(), {"__name__": __name__, "__builtins__": builtins, **names})


@functools.cache
def _compiled(source: str) -> CodeType:
    namespace: dict[str, FunctionType] = {}
    FunctionType(_compile(source, __file__, "exec"), namespace)()  # during a count, `exec` would put counters in it
    return hidden(namespace["hook"]).__code__


def pricer_from(body: str, is_bound: bool, **names: object) -> Pricer:
    """The body has `bill` and `fn`. In it, `{given}` is what the call was given, and `{operands}` adds any receiver."""

    def written(parameters: str, given: str) -> FunctionType:
        operands = f"fn.__self__, {given}" if is_bound else given
        return hook_from(f"def hook({parameters}):{body.format(given=given, operands=operands)}", **names)

    @functools.cache
    def for_operands(count: int) -> FunctionType:
        given = "".join(f"operand{each}, " for each in range(count))
        return written(f"fn, {given}bill", given)

    pricer = written("bill, fn, /, *args, **kwargs", "*args, **kwargs")
    _by_operands[pricer] = for_operands
    return pricer


def billing(pricer: Pricer, bill: Bill, operands: int | None) -> Callable[..., object]:
    """The pricer with its bill bound, for calls that have that many operands, all positional."""
    if operands is None or operands > _MOST_OPERANDS or pricer not in _by_operands:
        return MethodType(pricer, bill)
    hook = _by_operands[pricer](operands)
    return FunctionType(hook.__code__, hook.__globals__, None, (bill,))
