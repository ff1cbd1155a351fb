"""Calls and queries as limits, as columns and in words, and the way to a cost."""

import difflib
import json
from pathlib import Path

import pytest

from readbudget import Report, cell, compare, handler, measure, step
from readbudget.budgets.tolerance import Tolerance
from readbudget.measurement.counters import Counts
from readbudget.plain.tallies import charge_query
from readbudget_ipy.html.analysis import comparison_html
from readbudget_ipy.html.report import report_html
from support import failures, report_of, rows

VERSION_2 = Path(__file__).with_name("version_2.json")


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def total(values):
    return sum(values)


def shares(values):
    return [value / total(values) for value in values]


def summary(values):
    overall = total(values)
    return overall, shares(values)


def ask(times):
    for _ in range(times):
        charge_query("SELECT " + "book.column, " * 20 + "book.id FROM book WHERE book.author = ?")


def test_calls_are_a_limit_and_a_column():
    assert (
        measure(fib, 10, read_budget={"calls": 177}).suggest(0).source
        == 'read_budget={"total": 0, "per_run": 0, "calls": 177}'
    )
    report = measure(fib, 10, read_budget={"calls": 176}, check=False)
    assert rows(report.failures, "kind", "limit", "measured") == [("calls", 176, 177)]
    for frame in (report.attempts, report.intervals, report.actions, report.lines):
        assert (frame["calls"].sum(), frame["queries"].sum()) == (177, 0)
    assert str(report).startswith("FAILED fib: 0 accesses, calls 177 > limit 176\n\nCalls by line, 177 in all:")
    assert "step 1" not in str(report) + report.failures["message"][0]


def test_a_counter_is_mentioned_only_where_it_says_something():
    assert "call" not in str(measure(shares, [1] * 10))
    assert str(measure(fib, 10)).startswith("PASSED fib: 0 accesses, 177 calls, no budgets")
    assert "1 query" in str(measure(ask, 1))


def test_queries_are_grouped_by_statement():
    text = str(measure(ask, 50, read_budget={"queries": 2}, check=False))
    assert "50 × SELECT … FROM book WHERE book.author = ?  (test_counters.py:" in text


def test_a_failure_shows_the_caller_that_set_the_work_off():
    report = measure(summary, [1] * 300, read_budget={"total": 1000}, check=False)
    way = str(report).partition("The way to the accesses (shares are estimates):\n")[2].splitlines()
    texts = [
        "return overall, shares(values)",
        "return [value / total(values) for value in values]",
        "return sum(values)",
    ]
    assert [line.partition("│ ")[2] for line in way] == texts
    assert report_html(report).count("<details") == 3 and "way" not in str(measure(summary, [1] * 300))


def test_the_way_into_a_library_marks_the_users_line():
    def similar(a, b):
        return difflib.SequenceMatcher(None, a, b, autojunk=False).ratio()

    text = str(measure(similar, [0] * 60, [0] * 60, read_budget={"total": 10}, check=False))
    first, *inside = text.partition("The way")[2].splitlines()[1:]
    assert "-> " in first and "SequenceMatcher(None" in first and "find_longest_match" in inside[-1]
    assert not any("-> " in line for line in inside)


def test_a_saved_report_keeps_its_counters_and_tree(tmp_path):
    report = measure(lambda: (ask(3), summary([1] * 50)), read_budget={"total": 9, "queries": 0}, check=False)
    report.save(tmp_path / "r.json")
    assert Report.load(tmp_path / "r.json").parts == report.parts


def mixed():
    yield step.action(handler(cell(0).set), 1, label="set")
    yield step.call(fib, 5, label="fib")
    yield step.assertion(lambda: True)


def only_a_pattern():
    yield step.action(handler(cell(0).set), 1)


def test_a_default_limit_on_calls_applies_to_the_calls_among_the_steps():
    report = report_of(mixed, {"steps": {"calls": 14}})
    assert failures(report) == [("step 2", "calls")] and "calls / limit" in str(report)
    assert report.intervals["calls"].isna().tolist() == [True, True, False, True]
    assert report.judge(report.suggest()).verdict.tests[0].intervals[2].limits.calls == 17
    assert "calls" not in report.suggest()["assertions"]  # where it would apply to nothing


@pytest.mark.parametrize(
    ("test", "budgets"),
    [
        (only_a_pattern, {"steps": {"queries": 0}}),
        (mixed, {"initialization": {"calls": 5}}),
        (mixed, {"assertions": {"calls": 5}}),
        (mixed, {"tests": {"mixed": {"labels": {"set": {"queries": 0}}}}}),
    ],
)
def test_a_limit_that_covers_no_plain_code_is_an_error(test, budgets):
    report = report_of(test, budgets)
    assert failures(report) == [("", "declaration")] and "covers no step.call" in str(report)


def test_a_report_of_version_2_opens_whole_and_has_no_calls():
    loaded = Report.load(VERSION_2)
    for name, frame in json.loads(VERSION_2.with_name("version_2_frames.json").read_bytes()).items():
        assert json.loads(getattr(loaded, name)[frame["columns"]].to_json(orient="split", index=False)) == frame
        assert getattr(loaded, name)["calls"].isna().all()
    assert "saved without a count of calls" in str(Report(*loaded.parts[1]).judge({"steps": {"calls": 10**6}}))


def test_a_comparison_covers_all_three_counters():
    assert compare(measure(ask, 100), measure(ask, 101), tolerance="5%,20").increased
    comparison = compare(measure(fib, 5), measure(fib, 10), tolerance="5%,20")
    assert comparison.increased and "calls 15 -> 177" in str(comparison) and "+162  calls in fib" in str(comparison)
    assert "step 1" not in str(comparison) and "interval" not in str(comparison)
    assert rows(comparison.intervals, "calls_before", "calls_after") == [(15, 177)]


def test_a_report_without_calls_is_compared_by_its_accesses():
    old = Report(*Report.load(VERSION_2).parts[1])
    assert not compare(old, measure(fib, 10)).increased


def test_a_rise_goes_to_the_function_that_had_it():
    def grown(values):
        for _ in values:
            pass

    def untouched(values):
        for _ in values:
            pass

    text = str(compare(*(measure(lambda n: (untouched(range(5)), grown(range(n))), n) for n in (100, 1000))))
    assert ".grown, " in text and ".untouched, " not in text


def test_the_way_reaches_a_function_whose_cost_is_spread_over_its_lines():
    def spread(row):
        a = row[0]
        b = row[0]
        c = row[0]
        d = row[0]
        e = row[0]
        f = row[0]
        return a, b, c, d, e, f, row[0]

    report = measure(lambda: [spread([1]) for _ in range(2000)], read_budget={"total": 1}, check=False)
    assert str(report).endswith("(several lines)") and ".spread, test_counters.py " in str(report)


def test_a_comparison_shows_the_line_that_set_a_rise_off():
    def total(values):
        return sum(values)

    def quick(values):
        whole = total(values * 50)
        return [each / whole for each in values]

    def slow(values):
        whole = total(values * 50)
        return [each / total(values) for each in values], whole

    values = list(range(1, 61))
    comparison = compare(measure(quick, values), measure(slow, values))
    for text in str(comparison), comparison.markdown(), comparison_html(comparison):
        way = text.partition("The way to the added accesses")[2]
        assert "each / total(values)" in way and "values * 50" not in way and "largest run" not in text
    assert "The way" not in str(compare(measure(slow, values), measure(quick, values)))


def test_calls_may_move_by_a_share_of_all_the_work():
    before = Counts(1000, 200, 3)
    assert Tolerance().allowed(before) == (1050, 260, 3)
    assert Tolerance().risen(before, Counts(1051, 260, 4)) == ["accesses", "queries"]
    assert Tolerance().fallen(before, Counts(950, 139, 2)) == ["calls", "queries"]
