"""The state behind the tuner: a recorded run, its declarations as they are being edited, and what is chosen."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from readbudget.budgets.declare import DEFAULT_KEYS, Declaration, Declared, Key, limits_dict
from readbudget.budgets.rewrite import read_as_run, write_declarations
from readbudget.budgets.verdicts import IntervalVerdict, TestVerdict, Verdict
from readbudget.errors import UsageError
from readbudget.measurement.model import LIMIT_NAMES, LimitName, Limits
from readbudget.report.diagnostic import why_failed
from readbudget.report.report import Report
from readbudget.wording import one_line, some_of
from readbudget_ipy.bars import Legend, frequency_bars, measured_tests, most_telling, ranked_runs
from readbudget_ipy.widgets.draft import Draft, drafts_of
from readbudget_ipy.widgets.reaches import Ceiling, applies, entries_under, reaches_of


class ListedTest(NamedTuple):
    title: str  # unique in the whole report
    draft: Draft
    position: int  # among the draft's tests

    @property
    def verdict(self) -> TestVerdict:
        return self.draft.report.verdict.tests[self.position]._replace(title=self.title)


class Tuning:
    def __init__(self, report: Report, expect_any: bool = False) -> None:
        self.drafts, self._expect_any = drafts_of(report, expect_any), expect_any
        places = {
            id(test.run): (draft, position)
            for draft in self.drafts
            for position, test in enumerate(draft.judged.verdict.tests)
        }
        self.tests = [ListedTest(test.title, *places[id(test.run)]) for test in measured_tests(report)]
        self._legend_of = cache(lambda test: Legend(self.tests[test].verdict))
        self.choose(next((index for index, test in enumerate(self.tests) if not test.verdict.passed), 0))

    def choose(self, test: int, interval: int | None = None, action: int | None = None) -> None:
        """Each is a position: in `tests`, in the test, and in `ranked`. What is left out is the most telling."""
        self.test_index, self.draft, self._action = test, self.tests[test].draft, action
        self.legend = self._legend_of(test)
        self.chosen = most_telling(self.test) if interval is None else interval
        self.ranked = ranked_runs(self.interval)

    @property
    def test(self) -> TestVerdict:
        return self.tests[self.test_index].verdict

    @property
    def interval(self) -> IntervalVerdict:
        return self.test.intervals[self.chosen]

    @property
    def action(self) -> int:
        """The one that was chosen, or else one that ran too often, or else the one with the largest run."""
        if self._action is not None:
            return self._action
        too_often = any(failure.kind == "runs" for failure in self.interval.failures)
        return frequency_bars(self.interval, self.legend)[0].position if too_often else 0

    @property
    def verdict(self) -> Verdict:
        """That of every test."""
        return Verdict(tuple(module for draft in self.drafts for module in draft.report.verdict.modules))

    @property
    def would_pass(self) -> bool:
        """Whether a rerun would, with these limits in the code."""
        judged = Verdict(tuple(module for draft in self.drafts for module in draft.judged.verdict.modules))
        return not why_failed(judged, self._expect_any)

    @property
    def why_locked(self) -> str:
        """Why the chosen interval's limits cannot be changed here, if they cannot."""
        if self.test.run.name in self.draft.not_run:
            return "Other variants of this test share its limits, and did not run. Run them all to change the limits."
        if self.interval.key is None:
            return "This step has its own read_budget=, which only its code can change."
        return "Only the call itself has limits." if self.test.is_call and self.interval.interval.kind != "call" else ""

    @property
    def remark(self) -> str:
        """What a person should know before moving the chosen interval's limits."""
        if self.why_locked:
            return self.why_locked
        if self.interval.interval.skipped or self.interval.interval.incomplete:
            return f"No limit is enforced on an interval that is {self.interval.status}."
        if names := list(map(one_line, self.draft.not_run)):
            return f"A change is for this test alone, since these did not run: {some_of(names)}."
        return ""

    @property
    def key(self) -> Key:
        """Where a change to the chosen interval's limits goes."""
        return self._unshared(self._limits_in(self.draft.declaration).key)

    def _unshared(self, key: Key) -> Key:
        """The module's own keys also govern the tests that did not run, so then a test gets a key of its own."""
        return ("tests", self.test.run.name, *key) if len(key) == 1 and self.draft.not_run else key

    def _limits_in(self, declaration: Declaration) -> Declared:
        interval = self.interval.interval
        return declaration.limits_for(self.test.run.name, interval.kind, interval.label)

    @property
    def limits(self) -> Limits:
        """Those declared for the chosen interval, even if it was skipped and so none was enforced."""
        return self.interval.interval.override or self._limits_in(self.draft.declaration).limits

    @property
    def limit_names(self) -> list[LimitName]:
        """Those that can be set for the chosen interval, and any other that is set, so that it can be removed."""
        interval, declared = self.interval.interval, limits_dict(self.limits)
        return [name for name in self.draft.declaration.limit_names if applies(name, interval) or name in declared]

    def counts(self, name: LimitName) -> tuple[int, int]:
        """What the limit `name` is compared with: in the chosen interval, and at most in all that it is moved for."""
        keys = set() if self.why_locked else {self.key, *self._ceiling(name).held}
        alike = [
            each
            for test in self.draft.report.verdict.tests
            if len(self.key) == 1 or test.run.name == self.test.run.name
            for each in test.intervals
            if each.key and self._unshared(each.key) in keys and not each.interval.skipped
        ]
        return self.interval.measured(name), max(each.measured(name) for each in alike or [self.interval])

    @property
    def reaches(self) -> dict[Key, str]:
        """Those on offer for the chosen interval, from the widest to the narrowest."""
        if self.why_locked or self.test.is_call:
            return {}
        name, declaration = self.test.run.name, self.draft.declaration
        reaches = reaches_of(name, self.interval.interval)
        if self.draft.not_run:
            offered = {}
            for key in reaches:
                if len(key) > 1:
                    offered[key] = reaches[key]
                elif getattr(declaration, key[0]) is not None:  # it has to stay, and hides the wider ones
                    offered.clear()
            return offered
        several = any(test.run.name != name for test in self.draft.report.verdict.tests)
        own = declaration.tests.get(name, Declaration()).as_dict()
        needless = [] if several else [("tests", name, key) for key in DEFAULT_KEYS if key not in own]
        return {key: reaches[key] for key in reaches if key not in needless}

    def _narrower(self, name: LimitName) -> dict[Key, Limits]:
        entries = entries_under(self.key, name, self.draft.report.verdict, self.draft.declaration)
        return {self._unshared(key): limits for key, limits in entries}

    def _ceiling(self, name: LimitName) -> Ceiling:
        return self.draft.ceilings.get((self.key, name)) or Ceiling(name, self.limits, self._narrower(name))

    def set_limit(self, name: LimitName, limit: int | None) -> None:
        if self.why_locked:
            raise UsageError(self.why_locked)
        ceiling = self.draft.ceilings[self.key, name] = self._ceiling(name)
        self.draft.release(self.key, [name])
        changes = {self.key: self.limits._replace(**{name: limit}), **ceiling.lowered(limit, self._narrower(name))}
        self.draft.declare(self.draft.declaration.with_each(changes))

    def set_reach(self, name: str) -> None:
        """Make the reach `name` govern the chosen interval. If it is new, it starts with the limits that apply now."""
        keys = {reach: key for key, reach in self.reaches.items()}
        if name not in keys:
            raise UsageError(f"{name!r} is not a choice for {one_line(self.interval.title)}, so nothing was changed.")
        narrower = list(keys.values())[list(keys).index(name) + 1 :]
        for key in narrower:
            self.draft.release(key, LIMIT_NAMES)
        declaration = self.draft.declaration.with_each(dict.fromkeys(narrower))
        if self._unshared(self._limits_in(declaration).key) != keys[name]:
            kept = {kind: n for kind, n in limits_dict(self.limits).items() if applies(kind, self.interval.interval)}
            declaration = declaration.with_each({keys[name]: Limits(**kept)})
        self.draft.declare(declaration)

    def set_aggregate(self, policy: str) -> None:
        declaration, name = self.draft.declaration, self.test.run.name
        if name in self.draft.not_run:
            raise UsageError(self.why_locked)
        entry = declaration.tests.get(name, Declaration())
        tests = {**declaration.tests, name: replace(entry, aggregate=policy)}
        is_own = entry.aggregate or self.draft.not_run
        self.draft.declare(replace(declaration, tests=tests) if is_own else replace(declaration, aggregate=policy))

    def fit(self, headroom: float) -> list[str]:
        """Take the suggested limits for every declaration that has some, and return the notes on them."""
        notes, refusals = [], []
        for draft in dict.fromkeys(test.draft for test in self.tests):
            try:
                notes += draft.fit(headroom)
            except UsageError as error:
                refusals.append(str(error))
        if refusals:
            raise UsageError(" ".join(refusals))
        return notes

    def reset(self) -> None:
        for draft in self.drafts:
            draft.reset()

    def write(self) -> list[Draft]:
        """Put every changed declaration in its file, and return those. If one is refused, none is written."""
        from_files = [draft for draft in self.drafts if draft.has_file]
        changed = [draft for draft in from_files if draft.is_tried]
        for draft in changed or from_files:  # even "nothing to write" is untrue of a file that has been edited since
            read_as_run(draft.measurement)
        write_declarations([(draft.measurement, draft.declaration) for draft in changed])
        for draft in changed:
            draft.read_code()
        return changed
