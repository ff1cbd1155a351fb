"""What a comparison says, as data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from readbudget.analysis.compare.lines import line_changes
from readbudget.analysis.compare.matching import ActionChange, Direction, IntervalChange, TestChange
from readbudget.budgets.tolerance import Tolerance
from readbudget.budgets.verdicts import Verdict
from readbudget.measurement.counters import COUNTERS, CounterName
from readbudget.report.contributors import why_it_ran
from readbudget.report.ways import Stop, place_of, way_heading
from readbudget.wording import one_line, plural, source_text

MAX_ROWS = 20
MAX_ACTIONS = 3
MAX_FLAGS = 10
MAX_TEXT = 70  # characters of a source line

_URGENCY: tuple[Direction, ...] = ("increased", "unknown", "decreased", "added", "removed")
_COMPARED = ("increased", "decreased", "same")


class Flag(NamedTuple):
    """A remark. Only its subject holds users' text."""

    subject: str
    text: str


class Reason(NamedTuple):
    difference: str
    text: str  # what the action or line did


class ChangeRow(NamedTuple):
    interval: IntervalChange
    title: str
    # These hold no users' text.
    before: str
    after: str
    what: str
    largest: str  # its heading may be left out
    actions: list[Reason]  # the largest changes


class Route(NamedTuple):
    heading: str
    stops: list[Stop]


class Overview(NamedTuple):
    word: str  # INCREASED, NOT COMPARABLE, LOOSENED, WITHIN TOLERANCE, DECREASED or NO INCREASE
    summary: str
    rows: list[ChangeRow]
    footnote: str
    flags: list[Flag]
    headings: tuple[str, ...]
    way: Route | None  # to the largest rise in plain code

    @property
    def headline(self) -> str:
        return f"{self.word}: {self.summary}"


def obstacles(tests: Sequence[TestChange], after: Verdict) -> list[Flag]:
    """Whatever could hide an increase."""
    # An error's type and message come first, above its frames.
    errors = (each.message.strip().partition("\n")[0] for module in after.modules for each in module.problems)
    found = [Flag(error.rstrip("."), "(in the later run)") for error in errors]
    if not found and not after.tests:
        found.append(Flag("", "The later report has no tests, so nothing was compared"))
    for test in tests:
        if test.after and test.after.malfunctions:
            found.append(Flag(test.title, "failed in the later run, so a lower count proves nothing"))
        elif test.after and test.after.uncounted:
            found.append(Flag(test.title, "ran uncounted code in the later run, so a lower count proves nothing"))
        elif test.after and not test.after.run.accounting and test.before and test.before.run.accounting:
            found.append(Flag(test.title, "was not measured in the later run"))
    if not found and not any(each.change in _COMPARED for test in tests for each in test.intervals):
        found.append(Flag("", "No interval was measured to its end in both runs, so nothing was compared"))
    return found


def overview(tests: Sequence[TestChange], after: Verdict, tolerance: Tolerance, verbose: bool = False) -> Overview:
    changes = [each for test in tests for each in test.intervals]
    counts = Counter(each.change for each in changes)
    blocked, loosened = obstacles(tests, after), list(_loosened(tests))
    risen = sum(each.rose(tolerance) for each in changes if each.change == "increased")
    words = {
        "INCREASED": risen,
        "NOT COMPARABLE": blocked,
        "LOOSENED": loosened,
        "WITHIN TOLERANCE": counts["increased"],
        "DECREASED": counts["decreased"] and not counts["unknown"] and not counts["removed"],
    }
    word = next((word for word, applies in words.items() if applies), "NO INCREASE")
    of_calls = bool(tests) and all(map(_is_call, tests))
    whole = plural(len(changes), "measured call" if of_calls else "interval")
    summary = f"of {whole}, {_tally(counts) or 'none compared'}"
    if tolerated := counts["increased"] - risen:
        summary += f"; {plural(tolerated, 'increase')} within the tolerance of {tolerance}"
    if loosened:
        summary += f"; {plural(len(loosened), 'limit')} loosened"

    changed = [at for at, each in enumerate(changes) if each.change != "same"]
    changed.sort(key=lambda at: (_URGENCY.index(changes[at].change), -abs(changes[at].difference or 0)))
    most = len(changed) if verbose else MAX_ROWS
    hidden = Counter(changes[at].change for at in changed[most:])
    calls = {test.title for test in tests if _is_call(test)}
    rows = [_row(changes[at], len(tests) > 1, changes[at].test in calls) for at in sorted(changed[:most])]
    flags = []
    for group in (blocked, loosened, list(_remarks(tests))):
        shown = group if verbose else group[:MAX_FLAGS]
        flags += [Flag(one_line(subject), text) for subject, text in shown]
        if len(shown) < len(group):
            flags.append(Flag("", f"and {len(group) - len(shown):,} more like these"))
    headings: tuple[str, ...] = ("call" if of_calls else "interval", "before", "after", "change", "largest run")
    if of_calls and all(costs.max_run == costs.total for row in rows for costs in row.interval.costs if costs):
        headings = headings[:-1]
    way = _way([row for row in rows if row.interval.rose(tolerance)], tolerance, named=len(rows) > 1)
    return Overview(word, summary, rows, f"Not shown: {_tally(hidden)}." if hidden else "", flags, headings, way)


def _way(rows: Sequence[ChangeRow], tolerance: Tolerance, named: bool) -> Route | None:
    """More queries come first, and then the largest rise."""
    rises = [
        (counter == "queries", row.interval.rise(counter), counter, row)
        for row in rows
        for counter in tolerance.risen(*row.interval.counts)
    ]
    for *_, counter, row in sorted(rises, key=lambda each: each[:2], reverse=True):
        if stops := row.interval.way_to_rise(counter):
            return Route(way_heading(counter, "added ", f" in {row.title}" if named else ""), stops)
    return None


def _is_call(test: TestChange) -> bool:
    return all(each.is_call for each in (test.before, test.after) if each)


def _tally(counts: Counter[Direction]) -> str:
    names = {"unknown": "not comparable", "same": "unchanged"}
    kinds: tuple[Direction, ...] = (*_URGENCY, "same")
    return ", ".join(f"{counts[kind]:,} {names.get(kind, kind)}" for kind in kinds if counts[kind])


def _loosened(tests: Sequence[TestChange]) -> Iterator[Flag]:
    for test in tests:
        alike: dict[str, list[str]] = {}
        for each in test.loosened:
            how = each.how if test.after else "removed with its test"
            alike.setdefault(f"{each.limit} limit {each.before:,} {how}", []).append(each.interval)
        for text, (first, *others) in alike.items():
            more = f" and {plural(len(others), 'other interval')}" if others else ""
            yield Flag(test.title, f"is looser: {text}" + ("" if _is_call(test) else f" ({first}{more})"))


def _remarks(tests: Sequence[TestChange]) -> Iterator[Flag]:
    for title, before, after, intervals, _ in tests:
        if before and after and before.run.title != after.run.title:
            yield Flag(title, "is taken to be one test, renamed")
        if before and after and before.run.params != after.run.params:
            old, new = (", ".join(map("=".join, each.run.params.items())) for each in (before, after))
            yield Flag(f"{title}({old}) -> ({new})", "ran with different parameters")
        if after and not after.passed and not after.malfunctions:
            yield Flag(title, "is over budget in the later run" if after.exceeded else "did not fail as expected")
        for change, text in (("added", "is a new test"), ("removed", "is not in the later run")):
            if intervals and all(each.change == change for each in intervals):
                yield Flag(title, text)


def _row(change: IntervalChange, named: bool, is_call: bool) -> ChangeRow:
    label = "" if named and change.label == change.test else change.label
    step = f"{change.interval} {label}".rstrip()
    title = change.test if is_call else f"{change.test}: {step}" if named else step
    title += f" ({change.participant})" if change.participant else ""
    old, new = change.costs
    what = f"not comparable: {change.reason}" if change.reason else change.change
    largest, actions = "", []
    if old and new and change.difference is not None:
        _, calls, queries = zip(*change.counts, strict=True)
        others = {"most runs": change.limited_runs, "calls": calls, "queries": queries}
        moves = [f"{name} {_from_to(a, b)}" for name, (a, b) in others.items() if a != b]
        what = ", ".join([_difference(old.total, new.total), *moves])
        largest, actions = _from_to(old.max_run, new.max_run), _reasons(change)
    before, after = (f"{costs.total:,}" if costs else "-" for costs in (old, new))
    return ChangeRow(change, one_line(title), before, after, what, largest, actions)


def _reasons(change: IntervalChange) -> list[Reason]:
    counters = [each for each in COUNTERS if change.rise(each)]
    sides = change.before, change.after
    if all(side and side.costs and side.share.lines and len(side.costs.contributors) == 1 for side in sides):
        # One call of plain code is one action, so only its lines can say what changed.
        return [reason for counter in counters or COUNTERS[:1] for reason in _moved_lines(change, counter)]
    runs_moved = len(set(change.limited_runs)) > 1
    moved = [each for each in change.actions() if _has_moved(each, runs_moved)]
    actions = _largest([(each.difference, _describe(each)) for each in moved], "in", "other action")
    return actions + [reason for each in counters if each != "accesses" for reason in _moved_lines(change, each)]


def _largest(changes: Sequence[tuple[int, str]], preposition: str, others: str) -> list[Reason]:
    shown, rest = list(changes[:MAX_ACTIONS]), changes[MAX_ACTIONS:]
    if rest:
        shown.append((sum(rise for rise, _ in rest), f"{preposition} {plural(len(rest), others)}"))
    return [Reason(f"{rise:+,}", text) for rise, text in shown]


def _moved_lines(change: IntervalChange, counter: CounterName) -> list[Reason]:
    """Those that moved the way that the whole did come first, since they explain it."""
    lines = line_changes(*(side.share.lines if side else () for side in (change.before, change.after)))
    moved = [each for each in lines if each.rise(counter)]
    moved.sort(key=lambda each: (each.rise(counter) * change.rise(counter) < 0, -abs(each.rise(counter))))
    unit = "" if counter == "accesses" else f"{counter} "
    lead = unit and f"{unit}in "
    described = [
        (each.rise(counter), f"{lead}{place_of(each.line)}: {source_text(each.line.text, MAX_TEXT)}") for each in moved
    ]
    return _largest(described, f"{unit}on", "other line")


def _has_moved(change: ActionChange, by_runs_too: bool) -> bool:
    _, before, after = change
    if before is None or after is None:
        return bool(change.difference) or by_runs_too
    return bool(change.difference) or after.max_run > before.max_run or (by_runs_too and after.runs != before.runs)


def _from_to(old: int, new: int) -> str:
    return f"{new:,}" if old == new else f"{old:,} -> {new:,}"


def _difference(old: int, new: int) -> str:
    if old == new or not old or not new:
        return f"{new - old:+,}" if old != new else "same total"
    if new >= 2 * old or old >= 2 * new:
        return f"{new - old:+,} ({max(new / old, old / new):,.1f}x {'more' if new > old else 'fewer'})"
    return f"{new - old:+,} ({new / old - 1:+.1%})"


def _describe(change: ActionChange) -> str:
    action, before, after = change
    if after is None:
        clauses = ["no longer runs"]
    elif before is None:
        clauses = ["new here", plural(after.runs, "run"), why_it_ran(after)]
    else:
        runs = plural(after.runs, "run") if before.runs == after.runs else f"{_from_to(before.runs, after.runs)} runs"
        clauses = [runs, why_it_ran(after)]
    # An operator's own runs and those of its callback go by one name.
    kind = f" ({action.kind})" if action.kind in ("coordinator", "row") else ""
    return ", ".join(filter(None, [one_line(action.name) + kind, action.source, *clauses]))
