"""What each interval cost. No limit bears on it, so it is worked out once however often a run is judged."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from readbudget.measurement.model import PER_RUN_KINDS, Action, Measurement, TestRun
from readbudget.measurement.records import FIRST_RUN, AttemptLog

_DERIVING_KINDS = ("computed", "coordinator", "row")


class Contributor(NamedTuple):
    """All the runs of one action in one participant's interval."""

    action: Action
    participant: str
    runs: int
    accesses: int
    max_run: int  # its largest body; `per_run` limits it only if the action is `reactive`
    causes: tuple[tuple[str, int], ...]  # what made it run, and how often, commonest first; first builds are apart
    first_builds: int
    unchanged: int  # reruns that gave the same result as before
    retries: int
    first_causes: tuple[str, ...] = ()  # where a cause is a computed, the cells whose change began it, commonest first

    @property
    def reactive(self) -> bool:
        return self.action.kind in PER_RUN_KINDS


class Costs:
    """The costs of one participant's interval."""

    def __init__(self, log: AttemptLog, participant: str, actions: Sequence[Action], reactive: Sequence[bool]) -> None:
        self._log, self._participant, self._actions, self._reactive = log, participant, actions, reactive
        self.attempts = len(log)
        self.total: int = sum(log.column("accesses"))
        self.max_run = max(self.bodies, default=0)

    @property
    def bodies(self) -> Iterator[int]:
        """The accesses of each run that `per_run` limits."""
        return compress(self._log.column("body_accesses"), map(self._reactive.__getitem__, self._log.column("action")))

    @cached_property
    def runs(self) -> Counter[Action]:
        """How often each definition ran."""
        runs: Counter[Action] = Counter()
        for action, count in Counter(self._log.column("action")).items():
            runs[self._actions[action].definition] += count
        return runs

    @property
    def most_runs(self) -> int:
        return max(self.runs.values(), default=0)

    @cached_property
    def contributors(self) -> tuple[Contributor, ...]:
        """Every action that ran, the most accesses first."""
        positions: defaultdict[int, list[int]] = defaultdict(list)
        for position, action in enumerate(self._log.column("action")):
            positions[action].append(position)
        columns = [self._log.column(name) for name in ("accesses", "body_accesses", "cause", "changed", "retry")]
        found, first_causes = [], _first_causes(self._log, self._actions)
        for action, runs in positions.items():
            accesses, bodies, cause, changed, retry = ([column[run] for run in runs] for column in columns)
            causes = Counter(cause).most_common() if len(runs) > 1 else [(cause[0], 1)]
            found.append(
                Contributor(
                    self._actions[action],
                    self._participant,
                    len(runs),
                    sum(accesses),
                    max(bodies),
                    causes=tuple([pair for pair in causes if pair[0] and pair[0] != FIRST_RUN]),
                    first_builds=cause.count(FIRST_RUN),
                    unchanged=changed.count(0),
                    retries=len(runs) - retry.count(0),
                    first_causes=tuple(cause for cause, _ in first_causes[action].most_common()),
                )
            )
        return tuple(sorted(found, key=lambda contributor: -contributor.accesses))


def _first_causes(log: AttemptLog, actions: Sequence[Action]) -> defaultdict[int, Counter[str]]:
    """For each action that reran because a computed changed, the written cells at the start of that chain."""
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    ran, causes = log.column("action"), log.column("cause")
    derived = {actions[action].name for action in set(ran) if actions[action].kind in _DERIVING_KINDS}
    makers = {cause: maker for cause in set(causes) if (maker := _maker(cause, derived))}
    if makers:
        began: dict[str, str] = {}  # by name: what began its latest change, which is logged before its readers are
        for action, cause, changed in zip(ran, causes, log.column("changed"), strict=True):
            first = began.get(makers[cause], "") if cause in makers else cause
            if first and cause in makers:
                found[action][first] += 1
            if changed and first != FIRST_RUN and actions[action].kind in _DERIVING_KINDS:
                began[actions[action].name] = first
    return found


def _maker(cause: str, names: Container[str]) -> str:
    """The one of `names` whose result `cause` is, or is a part of: `cart.rows` for `cart.rows[*].qty`."""
    ends = [at for at, character in enumerate(cause + ".") if character in ".["]
    return next((cause[:end] for end in reversed(ends) if cause[:end] in names), "")


RunCosts = list[list[Costs]]
"""For each interval of a test, the costs of each of its shares."""


def costs_of(measurement: Measurement) -> list[RunCosts]:
    return [_costs_of_run(run) for run in measurement.tests]


def _costs_of_run(run: TestRun) -> RunCosts:
    reactive = [action.kind in PER_RUN_KINDS for action in run.actions]
    return [
        [Costs(share.attempts, share.participant, run.actions, reactive) for share in interval.shares]
        for interval in run.intervals
    ]
