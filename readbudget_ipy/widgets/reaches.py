"""Where in a declaration an interval's limits can go, and what a limit that is set there does to narrower entries."""

from collections.abc import Iterator, Mapping

from readbudget.budgets.declare import Declaration, Key, default_keys
from readbudget.budgets.kinds import LIMIT_KINDS
from readbudget.budgets.verdicts import Verdict
from readbudget.measurement.model import Interval, LimitName, Limits
from readbudget.wording import one_line
from readbudget_ipy.html.elements import shorten


def reaches_of(test: str, interval: Interval) -> dict[Key, str]:
    """The name of each *reach*, widest first: a key that can hold an interval's limits, and so says who shares them."""
    reaches: dict[Key, str] = {}
    for kind in reversed(default_keys(interval.kind)):
        reaches[(kind,)] = kind if kind == "initialization" else f"all {kind}"
        reaches["tests", test, kind] = f"this test's {kind}"
    if interval.label:
        reaches["tests", test, "labels", interval.label] = f"{shorten(one_line(interval.label), 24)} only"
    return reaches


def applies(name: LimitName, interval: Interval) -> bool:
    return interval.kind == "call" or not LIMIT_KINDS[name].plain_only


def entries_under(
    key: Key, name: LimitName, verdict: Verdict, declaration: Declaration
) -> Iterator[tuple[Key, Limits]]:
    """The narrower entries that take some of the measured intervals away from the limit `name` at `key`."""
    for test in verdict.tests:
        intervals = {(each.interval.kind, each.interval.label): each.interval for each in test.intervals if each.key}
        for interval in intervals.values():
            keys = list(reaches_of(test.run.name, interval))
            limits, own = declaration.limits_for(test.run.name, interval.kind, interval.label)
            if key in keys[: keys.index(own)] and applies(name, interval):
                yield own, limits


class Ceiling:
    """A limit at a wide key, such as `runs` for all steps. Narrower entries inherit nothing, so it goes in them too.

    It holds down those that were within it when it was first moved. The others are exceptions, which it leaves alone.
    """

    def __init__(self, name: LimitName, limits: Limits, narrower: Mapping[Key, Limits]) -> None:
        self._name, limit = name, getattr(limits, name)
        own = {key: getattr(theirs, name) for key, theirs in narrower.items()}
        self.held: dict[Key, int | None] = {
            key: value for key, value in own.items() if value == limit or (None not in (value, limit) and value < limit)
        }
        """Each with its own value, which it goes back to when the ceiling is raised again."""

    def lowered(self, limit: int | None, narrower: Mapping[Key, Limits]) -> dict[Key, Limits]:
        """The entries that change when the ceiling moves to `limit`."""
        return {
            key: theirs._replace(**{self._name: new})
            for key, theirs in narrower.items()
            if key in self.held and (new := _lower(self.held[key], limit)) != getattr(theirs, self._name)
        }


def _lower(*limits: int | None) -> int | None:
    return min((limit for limit in limits if limit is not None), default=None)
