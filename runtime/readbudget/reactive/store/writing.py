"""Who may write, and how much."""

from readbudget.errors import PatternError
from readbudget.reactive.tracking import NO_ATTEMPT, OUTSIDE_REMEDY, Meter, Place

MOST_WRITES = 2_000_000
"""In one attempt. Each is kept, so that it can be undone, and this many take about 600 MB."""

# Sizes are in tenths of a write. Each element or field that a write stores adds 1.
_WRITE = 10
CONTAINER = 20


def check_writable(meter: Meter, place: Place) -> None:
    """Every write starts here, before it reads or stores anything."""
    if meter.writer is not meter.stamp:
        if meter.attempt is NO_ATTEMPT:
            meter.refuse(f"Stored data was written outside a transaction. {OUTSIDE_REMEDY}")
        if not meter.attempt.may_write:
            raise PatternError(
                f"{meter.attempt.describe()} wrote to `{place.label}`, but it is read-only. "
                "Write in a handler, or change a copy: `list(v)`, `dict(v)` or `snapshot(v)`."
            )
        meter.writer, meter.writes_left = meter.stamp, MOST_WRITES * _WRITE
        if meter.before_write is not None:
            meter.before_write()
    if not place.writable:
        raise PatternError(
            f"`{place.label}` was built by a computed, so it is read-only. "
            "Write to the cell that it derives from, or change a copy: `snapshot(v)`."
        )
    meter.writes_left -= _WRITE
    if meter.writes_left < 0:
        raise meter.halt(
            f"{meter.attempt.describe()} was still writing to `{place.label}` after {MOST_WRITES:,} writes, the most "
            "for one attempt. A loop that adds to what it loops over never ends: loop over a copy, `list(v)`. "
            "If the work is finite, build a plain value and store it in one write."
        )


def charge(meter: Meter, size: int) -> None:
    """Count what one write has stored. It uses up at most half of the cap, so that any one value can be stored."""
    meter.writes_left -= min(size, MOST_WRITES * _WRITE // 2)
