"""How a report on plain code reads, and what it says of the work that it could not count."""

import runpy

import pytest

from measurements import attempt, call, costing, failures, report, trial
from readbudget import UsageError, compare
from readbudget.budgets.declare import CallBudget
from readbudget.measurement.model import Limits, LineCount, Uncounted
from readbudget.plain.measuring import measure

STALE = [Uncounted("load", "shop.py", 9, "its file has changed since it was imported")]


def test_a_failure_shows_the_costliest_lines_under_their_functions():
    assert str(call(CallBudget.of(Limits(200)))).splitlines() == [
        "FAILED count: total 5,051 > limit 200",
        "",
        "Accesses by line, 5,051 in all:",
        "  unique, in shop.py",
        "    100   2% ░        4 │ for each in ids:",
        "  4,950  98% ████████ 5 │     if each not in seen:",
        "  count, in a notebook cell",
        "                      1 │ def count(pages):",
        "      1  <1% ░        2 │     return [unique(x) for x in pages]",
    ]


@pytest.mark.parametrize(
    ("limits", "headline"),
    [
        (None, "PASSED count: 5,051 accesses, no budgets declared: measured only"),
        (Limits(6000), "PASSED count: 5,051 accesses, 1 limit enforced"),
        (Limits(per_run=9), "FAILED count: 5,051 accesses, per_run 5,051 > limit 9"),
    ],
)
def test_the_headline_holds_the_count(limits, headline):
    assert str(call(CallBudget.of(limits))).splitlines()[0] == headline


def test_callbacks_are_explained_with_no_talk_of_steps():
    text = str(call(CallBudget.of(Limits(runs=1), "marker"), attempt(1, 7), attempt(1, 7)))
    assert "runs 2 > limit 1\n\n1 action ran too often:" in text and "step 1" not in text
    assert "14  server._, app.py:10, 2 runs of 7" in text


@pytest.mark.parametrize(
    ("entrance", "source"),
    [
        ("measure", 'read_budget={"total": 5051, "per_run": 5051}'),
        ("marker", "@pytest.mark.read_budget(total=5051, per_run=5051)"),
        ("cell", "--total 5051"),
    ],
)
def test_a_suggestion_is_spelled_as_its_entrance_takes_it(entrance, source):
    assert call(CallBudget.of(None, entrance)).suggest(0).source == source


def test_a_passing_step_shows_its_lines_only_when_asked():
    step = costing(9, kind="call")
    step.shares[0].lines.append(LineCount(0, "app.py", 3, "sum(rows)", 9, "redraw"))
    measured = report(trial(step))
    assert "sum(rows)" not in str(measured)
    for text in (
        measured.text(verbose=True),
        measured.judge({"steps": {"total": 8}}),
        report(trial(step, lines_asked=True)),
    ):
        assert "sum(rows)" in str(text)


@pytest.mark.parametrize("limits", [Limits(total=10**6), Limits(per_run=10**6), Limits(runs=10**6)])
def test_uncounted_code_fails_any_limit_and_is_named_once(limits):
    judged = call(CallBudget.of(limits), uncounted=STALE)
    assert failures(judged) == [("step 1", "uncounted")]
    assert str(judged).count("load, shop.py:9: its file has changed") == 1


def test_with_no_limit_it_is_only_named_and_nothing_is_concluded_from_the_count():
    measured = call(CallBudget.of(None), uncounted=STALE)
    assert measured.passed and "load, shop.py:9" in str(measured)
    assert compare(call(CallBudget.of(None), attempt(1, 999)), measured).increased
    with pytest.raises(UsageError, match="could not be counted"):
        measured.suggest()


def test_it_fails_only_the_interval_that_it_ran_in_and_is_never_an_expected_failure():
    free = costing(5, override=Limits(), uncounted=STALE)
    assert report(trial(free, costing(5)), budgets={"steps": {"total": 5}}).passed
    over = report(trial(costing(5, uncounted=STALE), expect_fail=("total",)), budgets={"steps": {"total": 1}})
    assert not over.passed and not over.expecting_excess().passed


@pytest.mark.parametrize(("entrance", "option"), [("marker", 'libraries=["sqlalchemy"]'), ("cell", "--libraries")])
def test_libraries_that_were_not_looked_into_are_named_with_the_way_to_look(entrance, option):
    text = str(call(CallBudget.of(None, entrance), priced_libraries=["sqlalchemy"]))
    assert "not looked into: sqlalchemy." in text and option in text


def test_a_cost_that_is_spread_thin_is_summed_by_function():
    spread = call(CallBudget.of(None))
    lines = spread.measurement.tests[0].intervals[0].shares[0].lines
    lines[:] = [LineCount(0, "a.py", k, f"x{k}", 10, "parse" if k <= 30 else "render") for k in range(1, 41)]
    assert str(spread).endswith("The costliest functions:\n    75%  parse, in a.py\n    25%  render, in a.py")
    assert "functions" not in str(call(CallBudget.of(None)))


def test_a_comparison_of_two_calls_names_the_lines_that_changed(tmp_path):
    source = "def unique(ids):\n  seen = {}\n  for each in ids:\n    if each not in seen:\n      seen.{}(each)\n"
    reports = []
    for version, text in enumerate([source.format("set()", "add"), "\n" + source.format("[]", "append")]):
        (path := tmp_path / str(version) / "shop.py").parent.mkdir()
        path.write_text(text)
        reports.append(measure(runpy.run_path(str(path))["unique"], list(range(100))))
    scanned, hashed = sum(range(100)), 100
    assert str(compare(*reports)).splitlines()[3:] == [
        f"  +{scanned - hashed:,}  unique, shop.py:5: if each not in seen:"
    ]
