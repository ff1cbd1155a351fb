"""Sending functions to another process, with what it takes to count them there."""

import functools
import io
import linecache
import marshal
import os
from collections.abc import Callable
from types import CodeType

import cloudpickle

from readbudget.interpreter.caches import Cache
from readbudget.interpreter.pickles import Parcel
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.interpreter.source import lines_of


def pickled(value: object) -> bytes:
    """For `pickle.loads`. A function that cannot be imported goes whole, with the text of the cell that it is in."""
    parcel = io.BytesIO()
    _Pickler(parcel).dump(Parcel(value))
    return parcel.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> object:
        if type(value) is CodeType:  # cloudpickle would drop the name of its file
            lines = [] if os.path.exists(value.co_filename) else lines_of(value.co_filename)
            return _code_with_source, (marshal.dumps(original_of(value)), lines)
        if type(value) is Cache and (value.__module__ == "__main__" or "<" in getattr(value, "__qualname__", "<")):
            return _cached, (value.__wrapped__, value.cache_parameters())  # it would be looked up by its name
        return super().reducer_override(value)


def _code_with_source(data: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(data)
    if lines:  # with no time of change, `linecache` never looks for the file
        linecache.cache[code.co_filename] = (sum(map(len, lines)), None, lines, code.co_filename)
    return code


def _cached(function: Callable[..., object], parameters: dict[str, bool]) -> Cache:
    return functools.lru_cache(**parameters)(function)
