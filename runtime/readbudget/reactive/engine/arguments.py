"""Telling whether a try has changed or used up its arguments, which an undo cannot put right."""

import functools
import inspect
import io
import pickle
import types
from collections.abc import Callable, Iterator
from typing import Any

from readbudget.interpreter.process import no_warnings
from readbudget.reactive.store import SCALARS, Handle, is_node

# Stored data is undone, and the rest are not data.
_BY_IDENTITY = (Handle, type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType)


def state_of_arguments(fn: Callable[[], object]) -> object:
    """Something that is equal before and after a call of `fn` only if the call left its arguments as they were."""
    if not isinstance(fn, functools.partial) or SCALARS.issuperset(map(type, (*fn.args, *fn.keywords.values()))):
        return None
    state = io.BytesIO()
    with no_warnings(DeprecationWarning):  # pickling some iterators is deprecated
        pickler = _StatePickler(state)
        try:
            pickler.dump((fn.args, fn.keywords))
        except RecursionError:
            return object()
    return state.getvalue(), pickler.unknown


class _StatePickler(pickle.Pickler):
    """Pickle reaches the state of nearly any object, an iterator's position included. Nothing is ever loaded."""

    unknown: object = None  # equal to nothing, once there is an iterator whose position cannot be seen

    def persistent_id(self, value: object) -> int | None:
        return id(value) if is_node(value) or isinstance(value, _BY_IDENTITY) else None

    def reducer_override(self, value: object) -> Any:
        try:
            reduced = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        except Exception:  # such as a generator, a file or a lock
            unstarted = inspect.isgenerator(value) and inspect.getgeneratorstate(value) == inspect.GEN_CREATED
            if isinstance(value, Iterator) and not unstarted:
                self.unknown = object()
            return int, (id(value),)
        return (int, (id(value),)) if isinstance(reduced, str) else reduced
