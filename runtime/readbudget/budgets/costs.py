"""What each interval cost. No limit bears on it, so it is worked out once however often a run is judged."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from readbudget.measurement.counters import CounterName, Counts
from readbudget.measurement.grouping import summed
from readbudget.measurement.model import PER_RUN_KINDS, Action, Share, TestRun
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
    calls: int = 0
    queries: int = 0

    @property
    def counts(self) -> Counts:
        return Counts(self.accesses, self.calls, self.queries)

    @property
    def reactive(self) -> bool:
        return self.action.kind in PER_RUN_KINDS


class _ActionTable(NamedTuple):
    """A test's actions, and what all of its intervals need to know of them."""

    actions: Sequence[Action]
    reactive: Sequence[bool]  # for each action
    derived: Container[str]  # the names of those whose result others read


class Costs:
    """The costs of one participant's interval."""

    def __init__(self, share: Share, table: _ActionTable) -> None:
        log = share.attempts
        self._log, self._share, self._table = log, share, table
        self.attempts = len(log)
        self.total: int = sum(log.column("accesses"))
        self.max_run = max(self.bodies, default=0)
        self.is_plain = bool(share.plain_attempts)  # otherwise its calls and queries were not counted
        self.calls = sum(each.calls for each in share.plain_attempts) if self.is_plain else 0
        self.queries = sum(each.queries for each in share.plain_attempts) if self.is_plain else 0

    @property
    def counts(self) -> Counts:
        return Counts(self.total, self.calls, self.queries)

    @property
    def bodies(self) -> Iterator[int]:
        """The accesses of each run that `per_run` limits."""
        is_limited = map(self._table.reactive.__getitem__, self._log.column("action"))
        return compress(self._log.column("body_accesses"), is_limited)

    @cached_property
    def runs(self) -> Counter[Action]:
        """How often each definition ran."""
        runs = Counter(self._log.column("action"))
        return summed((self._table.actions[action].definition, count) for action, count in runs.items())

    @property
    def most_runs(self) -> int:
        return max(self.runs.values(), default=0)

    @cached_property
    def contributors(self) -> tuple[Contributor, ...]:
        """Every action that ran, the most accesses first."""
        columns = map(self._log.column, ("accesses", "body_accesses", "cause", "changed", "retry"))
        by_action: defaultdict[int, list[tuple[int, int, str, int, int]]] = defaultdict(list)
        for action, run in zip(self._log.column("action"), zip(*columns, strict=True), strict=True):
            by_action[action].append(run)
        found, began = [], _first_causes(self._log, self._table)
        calls, queries = self._by_action("calls"), self._by_action("queries")
        for action, runs in by_action.items():
            accesses, bodies, cause, changed, retry = zip(*runs, strict=True)
            tally = Counter(cause).most_common() if len(runs) > 1 else [(cause[0], 1)]
            causes = tuple([pair for pair in tally if pair[0] and pair[0] != FIRST_RUN])
            first_builds, unchanged, retries = cause.count(FIRST_RUN), changed.count(0), len(runs) - retry.count(0)
            counts = len(runs), sum(accesses), max(bodies), causes, first_builds, unchanged, retries
            rest = began.get(action, ()), calls[action], queries[action]
            found.append(Contributor(self._table.actions[action], self._share.participant, *counts, *rest))
        return tuple(sorted(found, key=lambda contributor: -contributor.accesses))

    def _by_action(self, counter: CounterName) -> Counter[int]:
        return summed((line.action, line.of(counter)) for line in (self._share.lines if self.is_plain else ()))


def _first_causes(log: AttemptLog, table: _ActionTable) -> dict[int, tuple[str, ...]]:
    """For each action that reran because a computed changed, the written cells at the start of that chain."""
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    actions, causes = table.actions, log.column("cause")
    makers = {cause: maker for cause in set(causes) if (maker := _maker(cause, table.derived))}
    if makers:
        began: dict[str, str] = {}  # by name: what began its latest change, which is logged before its readers are
        for action, cause, changed in zip(log.column("action"), causes, log.column("changed"), strict=True):
            first = began.get(makers[cause], "") if cause in makers else cause
            if first and cause in makers:
                found[action][first] += 1
            if changed and first != FIRST_RUN and actions[action].kind in _DERIVING_KINDS:
                began[actions[action].name] = first
    return {action: tuple(cause for cause, _ in counts.most_common()) for action, counts in found.items()}


def _maker(cause: str, names: Container[str]) -> str:
    """The one of `names` whose result `cause` is, or is a part of: `cart.rows` for `cart.rows[*].qty`."""
    ends = [at for at, character in enumerate(cause + ".") if character in ".["]
    return next((cause[:end] for end in reversed(ends) if cause[:end] in names), "")


RunCosts = list[list[Costs]]
"""For each interval of a test, the costs of each of its shares."""


def costs_of(run: TestRun) -> RunCosts:
    reactive = [action.kind in PER_RUN_KINDS for action in run.actions]
    derived = {action.name for action in run.actions if action.kind in _DERIVING_KINDS}
    table = _ActionTable(run.actions, reactive, derived)
    return [[Costs(share, table) for share in each.shares] for each in run.intervals]
