"""Storing makes a copy, so a later change to the original would be lost. These guards make that an error."""

from operator import is_
from typing import Any

from readbudget.errors import PatternError
from readbudget.reactive.store.kinds import view_class
from readbudget.reactive.store.leaves import same_leaf
from readbudget.reactive.tracking import Meter


def check_no_lost_writes(meter: Meter) -> None:
    """Raise PatternError if a container in `meter.copies` has changed since it was written."""
    for plain, node, before in meter.copies.values():
        now = node._witness_(plain)
        if len(now) != len(before) or not (all(map(is_, now, before)) or all(map(same_leaf, now, before))):
            raise PatternError(
                f"A plain {type(plain).__name__} was changed after it was written to `{node._place_.label}`. "
                "The write stored a copy, so that change would be lost. Finish the value before you write it, or "
                'write through the view: `rows.append(r); rows[-1]["x"] = 1`, `d.setdefault(k, []).append(x)`.'
            )


def guard_unchanged(meter: Meter, plain: Any, complaint: str) -> None:
    """Fail the attempt in progress if the container `plain` itself, whatever it holds, has changed by its end."""
    view = view_class(type(plain))
    if view is None or view._whole_:
        return
    # A list's `==` passes over identical elements at the speed of C, so that this adds little to storing it.
    parts = (lambda plain: plain) if type(plain) is list else view._witness_
    before = parts(plain).copy()

    def guard() -> None:
        now = parts(plain)
        if len(now) != len(before) or not _same_elements(now, before):
            raise PatternError(complaint)

    meter.deferred().guards[guard] = guard


def _same_elements(now: list[Any], before: list[Any]) -> bool:
    try:
        return now == before
    except ValueError:  # one was replaced, by or with an array, whose `==` gives no single answer
        return False
