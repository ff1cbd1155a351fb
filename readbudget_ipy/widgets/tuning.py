"""The state behind the tuner: a recorded run, a declaration being edited, and what is chosen."""

from dataclasses import replace
from typing import NamedTuple

from readbudget.budgets.declare import CallBudget, Declaration, Key, default_keys
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict
from readbudget.measurement.model import LIMIT_NAMES, LimitName, Limits
from readbudget.report.report import Report
from readbudget.wording import one_line
from readbudget_ipy.bars import Legend, measured_tests, most_telling, ranked_runs
from readbudget_ipy.html.elements import shorten


class Reach(NamedTuple):
    """A place in the declaration that can hold the chosen interval's limits."""

    name: str
    key: Key


def _declaration_of(report: Report) -> Declaration:
    with_participants = any(run.participants for run in report.measurement.tests)
    return report.declaration or Declaration(aggregate="each" if with_participants else None)


class Tuning:
    def __init__(self, report: Report) -> None:
        titles = {id(test.run): test.title for test in measured_tests(report)}
        # Each file has a declaration of its own, so each is judged by itself.
        self._recorded = [report] if len(report.parts) == 1 else [Report(*part) for part in report.parts]
        self._judged = list(self._recorded)
        self.places = {
            titles[id(run)]: (module, position)
            for module, part in enumerate(report.parts)
            for position, run in enumerate(part.measurement.tests)
            if id(run) in titles
        }
        self._legends: dict[str, Legend] = {}
        self.choose_test(min(measured_tests(report), key=lambda test: test.passed).title)

    def choose_test(self, title: str) -> None:
        self.title = title
        self._module, self._position = self.places[title]
        if title not in self._legends:
            self._legends[title] = Legend(self.test)
        self.legend = self._legends[title]
        self.choose_interval(most_telling(self.test))

    def choose_interval(self, position: int) -> None:
        self.ranked = ranked_runs(self.test.intervals[position])
        self.chosen, self.action = position, 0

    def choose_action(self, position: int) -> None:
        """`position` is in `ranked`."""
        self.action = position

    @property
    def report(self) -> Report:
        """The chosen test's file, judged by the limits as they now stand."""
        return self._judged[self._module]

    @property
    def sources(self) -> list[tuple[Report, str]]:
        """Each file's report, with its limits as they go back into code."""
        return [(report, _declaration_of(report).source) for report in self._judged]

    @property
    def test(self) -> TestVerdict:
        return self.report.verdict.modules[0].tests[self._position]

    @property
    def interval(self) -> IntervalVerdict:
        return self.test.intervals[self.chosen]

    @property
    def declaration(self) -> Declaration:
        return _declaration_of(self.report)

    @property
    def limit_names(self) -> tuple[LimitName, ...]:
        """The limits that can be written where this run declares them."""
        declaration = self.declaration
        return ("total",) if isinstance(declaration, CallBudget) and declaration.entrance == "cell" else LIMIT_NAMES

    @property
    def editable(self) -> bool:
        return self.interval.interval.kind == "call" if self.test.is_call else self.interval.key is not None

    @property
    def limits(self) -> Limits:
        """Those declared for the chosen interval, even if it was skipped and so none was enforced."""
        interval = self.interval.interval
        return interval.override or self.declaration.limits_for(self.test.run.name, interval.kind, interval.label)[0]

    def counts(self, name: LimitName) -> tuple[int, int]:
        """What the limit `name` is compared with: in the chosen interval, and at most in all that share its limits."""
        key = self.interval.key
        tests = self.report.verdict.tests if key else []
        alike = [each for test in tests for each in test.intervals if each.key == key and not each.interval.skipped]
        return self.interval.measured(name), max(each.measured(name) for each in alike or [self.interval])

    @property
    def scopes(self) -> list[Reach]:
        """From the most general to the most specific. There is none for a step with its own `read_budget=`."""
        interval, name = self.interval.interval, self.test.run.name
        if self.interval.key is None or self.test.is_call:
            return []
        several = len({*self.report.measurement.defined, name}) > 1
        entry = self.declaration.tests.get(name)
        scopes = []
        for kind in reversed(default_keys(interval.kind)):
            scopes.append(Reach(kind if kind == "initialization" else f"all {kind}", (kind,)))
            if several or getattr(entry, kind, None) is not None:
                scopes.append(Reach(f"this test's {kind}", ("tests", name, kind)))
        if interval.label:
            label = f"{shorten(one_line(interval.label), 24)} only"
            scopes.append(Reach(label, ("tests", name, "labels", interval.label)))
        return scopes

    def set_limit(self, name: str, limit: int | None) -> None:
        if (key := self.interval.key) is not None:
            self._declare(self.declaration.with_limits(key, self.limits._replace(**{name: limit})))

    def set_scope(self, key: Key) -> None:
        """Make `key` govern the chosen interval. If it is new, it starts with the limits that apply now."""
        limits, declaration = self.limits, self.declaration
        keys = [scope.key for scope in self.scopes]
        for narrower in keys[keys.index(key) + 1 :]:
            declaration = declaration.with_limits(narrower, None)
        interval = self.interval.interval
        if declaration.limits_for(self.test.run.name, interval.kind, interval.label)[1] != key:
            declaration = declaration.with_limits(key, limits)
        self._declare(declaration)

    def set_aggregate(self, policy: str) -> None:
        declaration, name = self.declaration, self.test.run.name
        entry = declaration.tests.get(name)
        if entry is not None and entry.aggregate:
            self._declare(replace(declaration, tests={**declaration.tests, name: replace(entry, aggregate=policy)}))
        else:
            self._declare(replace(declaration, aggregate=policy))

    def fit(self, headroom: float) -> list[str]:
        """Take the suggested limits, and return the notes on them."""
        suggestion = self.report.suggest(headroom)
        self._judged[self._module] = self.report.judge(suggestion)
        return suggestion.notes

    def reset(self) -> None:
        self._judged = list(self._recorded)

    def _declare(self, declaration: Declaration) -> None:
        self._judged[self._module] = self.report.judge(declaration)
