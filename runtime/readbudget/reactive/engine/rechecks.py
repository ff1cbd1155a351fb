"""`check_idempotency`: running a computed a second time, uncounted, to see that it gives the same result."""

import functools
import itertools
import types
from collections.abc import Callable
from typing import Any

from readbudget.errors import PatternError, UnstorableError
from readbudget.reactive.engine.caps import STOPS
from readbudget.reactive.engine.graph import Reaction, end_owned
from readbudget.reactive.store import Handle, Opaque, is_node, peek, place_of, preview, same_leaf, same_result, store

# A source remembers the number of the attempt that last read it, so a recheck needs numbers that no attempt has.
_spare_numbers = itertools.count(-(2**62), 2**24)


def rechecked(node: Reaction, fn: Callable[[], object]) -> Callable[[], object]:
    def run_twice() -> object:
        first = fn()
        engine = node.engine
        second = Reaction(engine, fn, node.action, node.document)  # it owns what the second run creates
        second.waiter = node
        log, started = engine.log, engine.started
        engine.log, engine.started, engine.rechecks = None, next(_spare_numbers), False
        suspended = engine.enter(second)
        try:
            _compare(node, first, second.fn)
        finally:
            engine.leave(suspended)
            engine.log, engine.started, engine.rechecks = log, started, True
            end_owned(second)
        return first

    return run_twice


def _compare(node: Reaction, first: object, fn: Callable[[], object]) -> None:
    engine, document = node.engine, node.document

    def alike(a: Any, b: Any) -> bool:
        """Each run makes its own functions, handles and UI, so these are compared by what they are made of."""
        if type(a) is not type(b) or same_leaf(a, b):
            return same_leaf(a, b)
        if type(a) is types.MethodType:
            return same([a.__func__, a.__self__], [b.__func__, b.__self__])
        if type(a) is types.FunctionType:
            return bool(a.__code__ is b.__code__)
        if type(a) is functools.partial:
            return same([a.func, a.args, a.keywords], [b.func, b.args, b.keywords])
        if is_node(a) and place_of(a).document is not document:  # such as the result of an operator that the run made
            return same(peek(a), peek(b))
        return type(a) is Opaque or (issubclass(type(a), Handle) and same(a._makeup(), b._makeup()))

    def same(a: object, b: object) -> bool:
        try:
            return same_result(store(engine, document, a), store(engine, document, b), document, alike)
        except UnstorableError:  # a sort key or a prop may be any object, and two such cannot be compared
            return type(a) is type(b)

    try:
        second = fn()
        if same(first, second):
            return
        then = f"gave {preview(second)}"
    except STOPS:
        raise
    except BaseException as error:
        then = f"raised {error!r}"
    message = (
        f"It gave {preview(first)} and then, on the same inputs, {then}. "
        "Keep time, randomness and other outside state in cells, and set them from handlers."
    )
    engine.fail(node.action, PatternError(message), "is not idempotent:")
