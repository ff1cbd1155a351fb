"""Storing makes a copy, so a later change to the original would be lost. These inspections make that an error."""

from operator import is_
from typing import Any, NamedTuple, cast

from readbudget.errors import PatternError
from readbudget.reactive.store.kinds import view_class
from readbudget.reactive.store.leaves import same_leaf
from readbudget.reactive.tracking import Meter, Place

_LARGE_DICT = 1000


def check_no_lost_writes(meter: Meter) -> None:
    """Raise PatternError if a container in `meter.copies` has changed since it was written."""
    for copy in meter.copies.values():
        plain, node, before = copy.original, copy.node, copy.witness
        now = node._witness_(plain)
        if len(now) != len(before) or not (all(map(is_, now, before)) or all(map(same_leaf, now, before))):
            raise PatternError(
                f"A plain {type(plain).__name__} was changed after it was written to `{node._place_.label}`. "
                "The write stored a copy, so that change would be lost. Finish the value before you write it, or "
                'write through the view: `rows.append(r); rows[-1]["x"] = 1`, `d.setdefault(k, []).append(x)`.'
            )


_Contents = list[Any] | dict[Any, Any] | set[Any]


class _Watched(NamedTuple):
    plain: object
    before: _Contents
    complaint: str
    place: Place  # where it was stored


class _Unchanged(list[_Watched]):
    """The plain containers that an attempt must leave as they are."""

    def __call__(self) -> None:
        for plain, before, complaint, place in self:
            try:
                same = _equal(_contents(plain), before)
            except ValueError:  # one was replaced, by or with an array, whose `==` gives no single answer
                same = False
            if not same:
                raise PatternError(complaint.format(kind=type(plain).__name__, label=place.label))

    def take_own_copies(self) -> None:
        self[:] = [each._replace(before=each.before.copy()) for each in self]


def watch_unchanged(meter: Meter, plain: object, complaint: str, place: Place, stored: _Contents | None = None) -> None:
    """Fail the attempt in progress if the container `plain` itself, whatever it holds, has changed by its end.

    `stored` is a new node's data, if that is an exact copy. It spares a second copy, unless the attempt writes.
    """
    inspections = meter.deferred().inspections
    inspection = cast(_Unchanged, inspections.get(_Unchanged) or inspections.setdefault(_Unchanged, _Unchanged()))
    if stored is None or meter.writer is meter.stamp or not meter.attempt.may_write:
        stored = _contents(plain).copy()
    else:
        meter.before_write = inspection.take_own_copies
    inspection.append(_Watched(plain, stored, complaint, place))


def _equal(now: Any, before: Any) -> bool:
    """`==` passes over identical elements at the speed of C. For a large dict, it is quicker still on lists."""
    large = type(now) is dict and len(now) > _LARGE_DICT
    return (large and list(now) == list(before) and list(now.values()) == list(before.values())) or now == before


def _contents(plain: object) -> Any:
    kind = type(plain)
    if kind is list or kind is dict or kind is set:
        return plain
    view = view_class(kind)
    return [] if view is None or view._whole_ else view._witness_(plain)
