"""A verdict as pandas frames."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from readbudget.budgets.verdicts import IntervalVerdict, ShareVerdict, TestVerdict, Verdict
from readbudget.measurement.model import Share, source_label
from readbudget.measurement.records import COLUMNS, OUTCOMES, AttemptLog
from readbudget.report.text import paragraph_text
from readbudget.report.why import explain_excess

_Integers = NDArray[np.int64]
_Floats = NDArray[np.float64]
_BLOCK = 2048  # attempts converted at a time, so that they stay in the processor's cache
_PLACE = {"test": "str", "participant": "str", "interval": "str"}
_COUNTERS = ("retry", "accesses", "body_accesses", "link_hops", "documents", "dependencies")
_PLAIN = ("calls", "queries")


def attempts(verdict: Verdict) -> pd.DataFrame:
    shares = list(_shares(verdict))
    logs = [share.share.attempts for _, _, share in shares]
    owner = np.repeat(np.arange(len(logs)), [len(log) for log in logs])

    causes: dict[str, int] = {}
    column = _numeric_columns(logs, causes).pop

    # Attempt numbers repeat between runtimes, so each share gets a range of its own.
    numbers, parents = column("attempt"), column("parent")
    span = max(numbers.max(initial=0), parents.max(initial=0)) + 1
    base = owner * span
    order = np.argsort(base + numbers, kind="stable")
    numbers, parents = numbers[order], parents[order]

    all_actions = [action for test in verdict.tests for action in test.run.actions]
    starts = np.cumsum([0, *(len(test.run.actions) for test in verdict.tests)])
    start_of = {test.title: start for test, start in zip(verdict.tests, starts, strict=False)}
    action = column("action")[order] + np.array([start_of[test.title] for test, _, _ in shares], np.int64)[owner]
    columns = {
        "test": _texts((test.title for test, _, _ in shares), owner),
        "participant": _texts((share.participant for _, _, share in shares), owner),
        "interval": _texts((each.interval.name for _, each, _ in shares), owner),
        "attempt": numbers,
        "parent": pd.arrays.IntegerArray(parents, parents == 0),
        "action": _texts((each.name for each in all_actions), action),
        "source": _texts((each.source for each in all_actions), action),
        "kind": _texts((each.kind for each in all_actions), action),
        "outcome": _texts(OUTCOMES, column("outcome")[order]),
        **{name: column(name)[order] for name in _COUNTERS},
        "cause": _texts(causes, column("cause")[order]),
        "changed": column("changed").astype(bool)[order],
        "seconds": _own_seconds(column("seconds")[order], base + numbers, base + parents),
        **_plain_columns([share.share for _, _, share in shares], base + numbers, span),
    }
    return pd.DataFrame(columns, copy=False)


def _plain_columns(shares: Sequence[Share], keys: _Integers, span: int) -> dict[str, pd.arrays.IntegerArray]:
    """Calls and queries, which are missing for an attempt that is not plain code. `keys` is sorted."""
    found = [
        (at * span + number, *counts) for at, share in enumerate(shares) for number, *counts in share.plain_attempts
    ]
    wanted, *values = np.array(found, np.int64).reshape(-1, 1 + len(_PLAIN)).T
    columns = {}
    for name, counts in zip(_PLAIN, values, strict=True):
        columns[name] = pd.arrays.IntegerArray(np.zeros(len(keys), np.int64), np.ones(len(keys), bool))
        columns[name][np.searchsorted(keys, wanted)] = counts
    return columns


def attempts_by_interval(verdict: Verdict, frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split the frame of all attempts. An interval with no attempts gets an empty frame."""
    positions = frame.groupby("interval", sort=False).indices
    names = dict.fromkeys(each.interval.name for test in verdict.tests for each in test.intervals)
    return {name: frame.take(np.asarray(positions.get(name, ()), np.int64)).reset_index(drop=True) for name in names}


def attempts_where(verdict: Verdict, frame: pd.DataFrame, wanted: Sequence[bool]) -> pd.DataFrame:
    """Select from the frame of all attempts, given a flag for each interval of each test."""
    sizes = [sum(share.costs.attempts for share in each.shares) for test in verdict.tests for each in test.intervals]
    return frame[np.repeat(wanted, sizes)].reset_index(drop=True)


def intervals(verdict: Verdict) -> pd.DataFrame:
    count = "int64" if all(test.run.accounting for test in verdict.tests) else "Int64"
    types = {"label": "str", "status": "str", "total": count, "total_limit": "Int64"}
    types |= {"max_run": count, "per_run_limit": "Int64", "attempts": count, "most_runs": count, "runs_limit": "Int64"}
    types |= dict.fromkeys(("calls", "calls_limit", "queries", "queries_limit"), "Int64")
    rows = []
    for test, each, share in _shares(verdict):
        costs = share.costs
        calls, queries = (costs.calls, costs.queries) if costs.is_plain else (None, None)
        measured = (costs.total, costs.max_run, costs.attempts, costs.most_runs)
        total, max_run, number, most_runs = measured if test.run.accounting else [None] * 4
        counts = (total, each.limits.total, max_run, each.limits.per_run, number, most_runs, each.limits.runs)
        plain = (calls, each.limits.calls, queries, each.limits.queries)
        place = (test.title, share.participant, each.interval.name)
        rows.append((*place, each.interval.label, share.status, *counts, *plain))
    return typed_frame(rows, types)


def actions(verdict: Verdict) -> pd.DataFrame:
    counts = ("runs", "accesses", "max_run", "first_builds", "unchanged")
    rows = [
        (
            *(test.title, share.participant, each.interval.name),
            *(part.action.name, part.action.source, part.action.kind),
            *(part.runs, part.accesses, part.max_run, part.first_builds, part.unchanged),
            part.causes[0][0] if part.causes else "",
            next(iter(part.first_causes), part.causes[0][0] if part.causes else ""),
            *((part.calls, part.queries) if share.costs.is_plain else (None, None)),
        )
        for test, each, share in _shares(verdict)
        for part in share.costs.contributors
    ]
    types = {"action": "str", "source": "str", "kind": "str", **dict.fromkeys(counts, "int64")}
    return typed_frame(rows, types | {"cause": "str", "first_cause": "str"} | dict.fromkeys(_PLAIN, "Int64"))


def failures(verdict: Verdict) -> pd.DataFrame:
    rows = [(*problem[:6], problem.message, False) for problem in verdict.problems]
    for test in verdict.tests:
        by_name = {each.interval.name: each for each in test.intervals}
        for failure in test.failures:
            message = failure.problem
            if failure.over_budget:
                why = paragraph_text(explain_excess(by_name[failure.interval], [failure], stated=not test.is_call))
                message = f"{failure.test}: {failure.message}. {why}" if test.is_call else f"{failure.test}, {why}"
            rows.append((*failure[:6], message, failure.kind in test.run.expect_fail))
    types = {"kind": "str", "limit": "Int64", "measured": "Int64", "message": "str", "expected": "bool"}
    return typed_frame(rows, types)


def lines(verdict: Verdict) -> pd.DataFrame:
    rows = [
        (
            *(test.title, share.participant, each.interval.name),
            *(test.run.actions[line.action].name, source_label(line.file, line.line), line.text, line.accesses),
            line.function.replace(".<locals>", ""),
            *((line.calls, line.queries) if share.costs.is_plain else (None, None)),
        )
        for test, each, share in _shares(verdict)
        for line in share.share.lines
    ]
    types = {"action": "str", "source": "str", "text": "str", "accesses": "int64", "function": "str"}
    return typed_frame(rows, types | dict.fromkeys(_PLAIN, "Int64"))


def _shares(verdict: Verdict) -> Iterator[tuple[TestVerdict, IntervalVerdict, ShareVerdict]]:
    return ((test, each, share) for test in verdict.tests for each in test.intervals for share in each.shares)


def typed_frame(rows: Sequence[Sequence[object]], types: dict[str, str]) -> pd.DataFrame:
    """Rows that start with their test, participant and interval. The types hold even when there are no rows."""
    columns = enumerate((_PLACE | types).items())
    return pd.DataFrame({name: pd.Series([row[i] for row in rows], dtype=dtype) for i, (name, dtype) in columns})


def _numeric_columns(logs: Sequence[AttemptLog], causes: dict[str, int]) -> dict[str, NDArray[Any]]:
    """The logs, end to end, as arrays. Each cause becomes its number in `causes`, which is filled in on the way."""
    size, width, done = sum(map(len, logs)), len(COLUMNS), 0
    arrays = {name: np.empty(size, "d" if name == "seconds" else "q") for name in COLUMNS}
    for log in logs:
        for start in range(0, len(log.values), _BLOCK * width):
            block = log.values[start : start + _BLOCK * width]
            for position, (name, array) in enumerate(arrays.items()):
                values = block[position::width]
                if name == "cause":
                    numbers = {cause: causes.setdefault(cause, len(causes)) for cause in dict.fromkeys(values)}
                    values = list(map(numbers.__getitem__, values))
                # Twice as fast as NumPy's own conversion of a list.
                struct.pack_into(f"{len(values)}{array.dtype.char}", array.data, done * array.itemsize, *values)
            done += len(block) // width
    return {name: array.view(float if name == "seconds" else np.int64) for name, array in arrays.items()}


def _texts(choices: Iterable[str], positions: _Integers) -> ExtensionArray:
    return pd.Series(list(choices), dtype=str).array.take(positions)


def _own_seconds(seconds: _Floats, keys: _Integers, parent_keys: _Integers) -> _Floats:
    """Each attempt's time less that of the attempts inside it. `keys` is sorted."""
    parent = np.searchsorted(keys, parent_keys).clip(max=len(keys) - 1)
    nested = keys[parent] == parent_keys
    own: _Floats = (seconds - np.bincount(parent[nested], seconds[nested], len(keys))).clip(min=0)
    return own
