"""What judging gives: plain records, which a display renders with no budget logic of its own.

A `Verdict` holds a `ModuleVerdict` for each file, which holds `TestVerdict`s, which hold `IntervalVerdict`s, which
hold a `ShareVerdict` for each participant. Each level's `failures` includes those of the levels below it.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from readbudget.budgets.costs import Contributor, Costs
from readbudget.budgets.declare import CallBudget, Declaration, Key, limits_dict, name_hint
from readbudget.budgets.kinds import LIMIT_KINDS
from readbudget.measurement.model import (
    Interval,
    LimitName,
    Limits,
    Measurement,
    ProblemKind,
    Share,
    TestRun,
    Uncounted,
)
from readbudget.wording import one_line

Status = Literal["passed", "failed", "skipped", "incomplete"]
FailureKind = LimitName | ProblemKind | Literal["uncounted"]


def exceeds(count: int, limit: int | None) -> bool:
    """The one place where a count is compared with a limit."""
    return limit is not None and count > limit


class Gauge(NamedTuple):
    """A count beside its limit."""

    measured: int
    limit: int | None

    @property
    def exceeded(self) -> bool:
        return exceeds(*self)

    @property
    def text(self) -> str:
        return f"{self.measured:,}" if self.limit is None else f"{self.measured:,} / {self.limit:,}"


class Failure(NamedTuple):
    """One thing that went wrong. A name that does not apply, such as a module's interval, is empty."""

    test: str
    participant: str  # empty too for a total that was summed over participants
    interval: str
    kind: FailureKind
    limit: int | None = None  # set only for an exceeded limit, as is `measured`
    measured: int | None = None
    problem: str = ""  # the text of any other kind

    @property
    def over_budget(self) -> bool:
        return self.limit is not None

    @property
    def place(self) -> str:
        """`step 1`, or `step 1, alice`."""
        return ", ".join(filter(None, (self.interval, one_line(self.participant))))

    @property
    def message(self) -> str:
        return f"{self.kind} {self.measured:,} > limit {self.limit:,}" if self.over_budget else self.problem


class ShareVerdict(NamedTuple):
    """One participant's part of an interval. `costs` has its total, max_run, attempts and contributors."""

    participant: str
    status: Status
    costs: Costs
    share: Share
    limits: Limits  # those on this participant alone, which a total that is summed is not

    def measured(self, name: LimitName) -> int:
        return LIMIT_KINDS[name].count(self.costs)


class IntervalVerdict(NamedTuple):
    interval: Interval  # its name, kind, label and override
    status: Status
    total: int  # what `limits.total` is compared with: the participants' sum if `summed`, else the largest of them
    max_run: int  # what `limits.per_run` is compared with
    limits: Limits  # those that were enforced: none if it was skipped, incomplete or not measured
    key: Key | None  # where the declaration sets its limits, or would; None if it has its own `read_budget=`
    summed: bool
    shares: tuple[ShareVerdict, ...]
    failures: tuple[Failure, ...]

    @property
    def title(self) -> str:
        """`step 1 set_qty`, or `initialization`."""
        return f"{self.interval.name} {self.interval.label}".rstrip()

    @property
    def enforced(self) -> int:
        """How many comparisons with a limit were made."""
        each = len(self.shares)
        return sum(1 if self.summed and LIMIT_KINDS[name].adds_up else each for name in limits_dict(self.limits))

    def measured(self, name: LimitName) -> int:
        """What the limit `name` is compared with."""
        counts = [share.measured(name) for share in self.shares]
        return sum(counts) if self.summed and LIMIT_KINDS[name].adds_up else max(counts, default=0)

    @property
    def contributors(self) -> list[Contributor]:
        """Those of every participant, the most accesses first."""
        found = [contributor for share in self.shares for contributor in share.costs.contributors]
        return sorted(found, key=lambda contributor: -contributor.accesses)


class TestVerdict(NamedTuple):
    title: str  # unique in its report: `cart`, `cart[small]`, or `shop.py::cart` when two files have a `cart`
    run: TestRun
    passed: bool  # with `run.expect_fail`, a test passes with failures
    declaration: Declaration | None
    intervals: tuple[IntervalVerdict, ...]
    failures: tuple[Failure, ...]

    @property
    def enforced(self) -> int:
        return sum(interval.enforced for interval in self.intervals)

    @property
    def shares(self) -> list[ShareVerdict]:
        return [share for interval in self.intervals for share in interval.shares]

    @property
    def is_call(self) -> bool:
        """It is one call of plain code, and not a pattern test."""
        return isinstance(self.declaration, CallBudget)

    @property
    def declared(self) -> bool:
        """Its module opted in to budgets, or its call was given one."""
        return self.declaration is not None and bool(not self.is_call or self.declaration.as_dict())

    @property
    def malfunctions(self) -> list[Failure]:
        """The failures that put its counts in doubt. An unmet `expect_fail`, an assertion with no interval, is none."""
        return [each for each in self.failures if not each.over_budget and (each.interval or each.kind != "assertion")]

    @property
    def uncounted(self) -> list[Uncounted]:
        return list(dict.fromkeys(function for each in self.run.intervals for function in each.uncounted))

    @property
    def failed_as_expected(self) -> bool:
        return self.passed and bool(self.failures)

    @property
    def exceeded(self) -> int:
        return sum(failure.over_budget for failure in self.failures)


class ModuleVerdict(NamedTuple):
    measurement: Measurement
    declaration: Declaration | None
    problems: tuple[Failure, ...]  # those that belong to no test
    tests: tuple[TestVerdict, ...]

    @property
    def passed(self) -> bool:
        """Nothing in it failed. Whether anything ran at all is for the whole `Verdict` to say."""
        return not self.problems and all(test.passed for test in self.tests)


class Verdict(NamedTuple):
    modules: tuple[ModuleVerdict, ...]

    @property
    def tests(self) -> list[TestVerdict]:
        return [test for module in self.modules for test in module.tests]

    @property
    def not_run(self) -> list[str]:
        """The names of the tests that its modules define, and that did not run, or not in every variant."""
        partly = {name for module in self.modules for name in module.measurement.partly_run}
        ran = {test.run.name for test in self.tests} - partly
        return [*{name: None for module in self.modules for name in module.measurement.defined if name not in ran}]

    @property
    def has_participants(self) -> bool:
        """Some test of its modules has, whether it ran or not, and so their declaration needs an `aggregate`."""
        in_any_module = any(module.measurement.has_participants for module in self.modules)
        return in_any_module or any(test.run.participants for test in self.tests)

    @property
    def problems(self) -> list[Failure]:
        """The failures that belong to no test. Running no test at all is one."""
        found = [problem for module in self.modules for problem in module.problems]
        if not found and not self.tests:
            return [Failure("", "", "", "error", problem="No test ran, so nothing was checked.")]
        return found

    @property
    def failures(self) -> list[Failure]:
        return self.problems + [failure for test in self.tests for failure in test.failures]

    @property
    def passed(self) -> bool:
        return not self.problems and all(test.passed for test in self.tests)

    @property
    def only_over_budget(self) -> bool:
        """It failed, and exceeded limits are all that is wrong."""
        return not self.passed and all(failure.over_budget for failure in self.failures)


def named(name: str, intervals: Sequence[IntervalVerdict], error: type[Exception]) -> list[bool]:
    """Which intervals `name` picks: by name (`step 1`), by title (`step 1 set_qty`), or else by label (`set_qty`)."""
    names = [(each.interval.name, each.title, each.interval.label) for each in intervals]
    for column in zip(*names, strict=True):
        if name and name in column:
            return [text == name for text in column]
    hint = name_hint(str(name), (text for interval, _, label in names for text in (interval, label) if text), "names")
    raise error(f"No interval or label is called {name!r}. {hint}")
