"""Copying plain data in."""

from typing import Any

from readbudget.errors import PatternError, UnstorableError
from readbudget.store.dicts import DictView
from readbudget.store.leaves import SCALARS, Opaque, is_code, is_value
from readbudget.store.lists import ListView
from readbudget.store.nodes import Node, is_indirect
from readbudget.tracking import Meter, Place


def store(meter: Meter, place: Place, value: Any) -> Any:
    """The stored form of a new cell's value or a computed's result, whose containers go at `place`."""
    raise NotImplementedError


def store_written(meter: Meter, place: Place, value: Any) -> Any:
    """As `store`, for a write. One plain container written twice in an attempt is stored once (`meter.copies`)."""
    raise NotImplementedError


def check_no_lost_writes(meter: Meter) -> None:
    """Raise PatternError if a container in `meter.copies` has changed since it was written."""
    raise NotImplementedError
