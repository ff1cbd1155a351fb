"""The tuner, worked through the controls that its HTML offers. test_tuner_browser.py works the real ones."""

import functools
from random import Random

import pytest
from bs4 import BeautifulSoup
from ipywidgets import IntSlider
from ipywidgets.widgets.widget import _instances as open_widgets

from ipy.notebook_samples import BUDGETS, crowded, execute, words
from measurements import RENDER, TOTAL, attempt, cart, costing, duet, failures, interval, report, share, trial
from readbudget import Report, UsageError, measure, patterntest, run, step
from readbudget.measurement.model import Limits
from readbudget_ipy import tune
from readbudget_ipy.widgets.limit_control import slider_stops
from readbudget_ipy.widgets.tuning import Tuning
from samples import CART
from support import DEPTH

TIGHT = {"steps": {"total": 50}}


@functools.lru_cache(maxsize=1)
def parsed(html):
    return BeautifulSoup(html, "html.parser")


def find(tuner, selector):
    return parsed(tuner.live_html()).select(selector)


def text(tuner, selector):
    return words("".join(map(str, find(tuner, selector))))


def verdict(tuner):
    assert not tuner.message, words(tuner.message)
    return text(tuner, ".rb-verdict")


def typed(tuner, name):
    return find(tuner, f"[name={name}]")[0].get("value")


def slide(tuner, name, limit):
    assert limit in tuner.limits[name].stops
    tuner.act(f"{name} slider", limit)


def pick(tuner, name, label):
    choices = find(tuner, f"button[name={name}], [name={name}] option")
    tuner.act(name, next(each["value"] for each in choices if label in (each.text.lstrip("✗ "), each.get("title"))))


def test_the_verdict_flips_at_exactly_the_count():
    tuner = tune(report(cart(), budgets=TIGHT))
    assert text(tuner, "[selected]") == "✗ step 1 set_qty"
    slide(tuner, "total", 303)
    assert verdict(tuner).startswith("FAILED") and typed(tuner, "total") == "303"
    slide(tuner, "total", tuner.limits["total"].stops[int(typed(tuner, "'total slider'")) + 1])
    assert verdict(tuner).startswith("PASSED") and tuner.budgets == {"steps": {"total": 304}}
    assert "step 1 set_qty 304 / 304" in text(tuner, ".rb-bars")


@pytest.mark.parametrize("count", [0, 1, 7, 304, 5_000_000, 2**53 - 1])
def test_a_slider_suits_any_count(count):
    stops = slider_stops([count], None)
    assert {0, count, max(count - 1, 0)} <= set(stops) and len(stops) < 170
    assert min(2 * count, 2**53 - 1) <= stops[-1] <= 2**53 - 1


@pytest.mark.parametrize(
    ("number", "limit"), [("1e3", 1000), (" 1,000 ", 1000), ("1_000", 1000), ("304.0", 304), ("0", 0), ("", None)]
)
def test_a_limit_is_the_number_that_was_typed(number, limit):
    tuner = tune(report(cart(), budgets=TIGHT))
    tuner.act("total", number)
    assert tuner.budgets["steps"].get("total") == limit


@pytest.mark.parametrize("number", ["304.9", "304,9", "-1", "nan", "inf", "1e999999999", "lots"])
def test_anything_else_leaves_the_limit_and_says_why(number):
    tuner = tune(report(cart(), budgets=TIGHT))
    tuner.act("total", number)
    assert tuner.budgets == TIGHT and "total must be a whole number" in text(tuner, ".rb-message")


def test_no_limit_fit_and_reset():
    recorded = report(cart(), budgets=TIGHT)
    tuner = tune(recorded)
    tuner.act("per_run", 123_456_789)
    assert tuner.limits["per_run"].stops[int(typed(tuner, "'per_run slider'"))] == 123_456_789
    tuner.act("total off", "on")
    assert tuner.budgets == {"steps": {"per_run": 123_456_789}}
    tuner.act("total off", "")
    assert tuner.budgets["steps"]["total"] == 50
    tuner.act("headroom", "12.5")
    tuner.fit.click()
    assert tuner.budgets == recorded.suggest(0.125) and verdict(tuner).startswith("PASSED")
    tuner.reset.click()
    assert tuner.budgets == TIGHT and verdict(tuner).startswith("FAILED")


def test_a_label_gets_limits_of_its_own_and_gives_them_back():
    tuner = tune(report(cart(), budgets=TIGHT))
    pick(tuner, "reach", "set_qty only")
    tuner.act("total", 304)
    assert tuner.budgets == TIGHT | {"tests": {"cart": {"labels": {"set_qty": {"total": 304}}}}}
    assert verdict(tuner).startswith("PASSED")
    pick(tuner, "reach", "all steps")
    assert tuner.budgets == TIGHT and verdict(tuner).startswith("FAILED")


def test_a_misspelt_label_is_named_and_fit_mends_it():
    tuner = tune(report(cart(), budgets={"tests": {"cart": {"labels": {"set_qt": {"total": 400}}}}}))
    for shown in (verdict(tuner), words(tuner.saved_html())):
        assert "labels.set_qt matches no step. Did you mean 'set_qty'" in shown
    tuner.fit.click()
    assert verdict(tuner).startswith("PASSED")


def test_clicking_bars_chooses_an_interval_and_an_action():
    tuner = tune(report(cart(), budgets=TIGHT))
    assert all(part in text(tuner, ".rb-detail") for part in ("because lines[*].qty changed", "13 def total()"))
    pick(tuner, "action", "cart.set_qty")
    assert "def set_qty" in text(tuner, ".rb-detail")
    pick(tuner, "interval", "initialization")
    tuner.act("total", 7)
    assert tuner.budgets["initialization"] == {"total": 7} and "first build" in text(tuner, ".rb-detail")


def test_a_steps_own_budget_cannot_be_tuned_away():
    tuner = tune(report(trial(costing(9, override=Limits(5))), budgets={}))
    assert not find(tuner, ".rb-limit input:not([disabled])") and typed(tuner, "total") == "5"
    tuner.fit.click()
    assert not tuner.report.passed and "exceeds its own read_budget=" in text(tuner, ".rb-message")


def test_a_measured_call_is_tuned_as_its_read_budget():
    measured = measure(sum, [1, 2, 3], read_budget={"total": 2}, check=False)
    tuner = tune(measured)
    assert verdict(tuner).startswith("FAILED")
    slide(tuner, "total", 3)
    assert verdict(tuner).startswith("PASSED") and tuner.source == 'read_budget={"total": 3}'
    assert "3 / 3" in words(tuner.saved_html()) and "Accesses by line" in text(tuner, ".rb-detail")
    assert not Report(*measured.parts[0]).passed


def test_runs_has_a_control_and_once_limited_a_chart():
    tuner = tune(report(trial(interval(share(*[attempt(0, 1)] * 3))), budgets=TIGHT))
    assert "measured 3" in text(tuner, ".rb-runs") and "How often" not in words(tuner.live_html())
    slide(tuner, "runs", 2)
    assert verdict(tuner).startswith("FAILED") and "3 / 2 exceeded" in words(tuner.saved_html())
    tuner.fit.click()
    assert verdict(tuner).startswith("PASSED") and tuner.budgets["steps"]["runs"] >= 3


def test_a_step_call_is_tuned_by_its_callbacks():
    rows, slider = [{"qty": 1}] * 50, IntSlider()

    def refresh(change):
        return sum(row["qty"] for row in rows)

    slider.observe(refresh, "value")

    def drag():
        slider.value, slider.value = 1, 2

    @patterntest
    def app():
        yield step.call(drag)

    tuner = tune(run(app).judge({"steps": {"runs": 1}}))
    assert verdict(tuner).startswith("FAILED") and "2 / 1 exceeded" in words(tuner.live_html())
    assert 'sum(row["qty"] for row in rows)' in text(tuner, ".rb-detail")
    slide(tuner, "runs", 2)
    slide(tuner, "per_run", 2 * 50)  # a turn and a field for each row
    assert verdict(tuner).startswith("PASSED") and tuner.budgets == {"steps": {"per_run": 100, "runs": 2}}


def test_calls_and_queries_are_offered_for_plain_code_and_kept_from_other_entries():
    def one():
        return 1

    def work(times):
        return [one() for _ in [0] * times]

    @patterntest
    def app():
        yield step.call(work, 30, label="many")
        yield step.call(work, 2, label="few")
        yield step.assertion(lambda: True)

    tuner = tune(run(app))
    tuner.fit.click()
    tuner.act("calls", 2)
    assert failures(tuner.report) == [("step 1", "calls"), ("step 2", "calls")]
    assert "calls 31 / 2 exceeded" in text(tuner, ".rb-bars") and "Calls by line in step 1" in text(tuner, ".rb-detail")
    assert "calls" not in tuner.budgets["assertions"]
    pick(tuner, "interval", "initialization")
    assert [each["name"] for each in find(tuner, ".rb-limit [type=text]")] == ["total", "per_run", "runs"]


def test_a_broken_run_is_shown_and_not_fitted():
    tuner = tune(report(trial(interval(share(problem=("error", "it broke")))), budgets={}))
    assert "it broke" in text(tuner, ".rb-detail")
    tuner.fit.click()
    assert "No limits can be suggested" in text(tuner, ".rb-message") and tuner.budgets == {}
    with pytest.raises(UsageError, match="no counts"):
        tune(report())


def test_participants_are_limited_each_or_together():
    tuner = tune(report(duet()))
    tuner.act("total off", "")
    assert verdict(tuner).startswith("PASSED") and "step 1 edit, bob" in text(tuner, ".rb-bars")
    pick(tuner, "aggregate", "limit their sum")
    assert tuner.budgets == {"aggregate": "sum", "steps": {"total": 11}} and verdict(tuner).startswith("FAILED")
    assert "21 / 11" in text(tuner, ".rb-bars") and "alice: cart.total" in text(tuner, ".rb-detail")


def test_each_file_keeps_its_own_declaration():
    tuner = tune(Report.merge([report(trial(costing(1), name="a"), budgets={}), report(cart(), budgets=TIGHT)]))
    tuner.act("total", 60)
    pick(tuner, "test", "a")
    assert tuner.budgets == {} and "1 of 2 tests pass" in verdict(tuner)
    assert '"total": 60' in words(tuner.saved_html())


def test_write_to_file_changes_the_declaration_and_refuses_a_changed_file(tmp_path):
    path = tmp_path / "cart.py"
    source = "from readbudget import *\n" + BUDGETS + CART
    path.write_text(source)
    tuner = tune(run(path))
    for limit in (310, 304):
        tuner.act("total", limit)
        tuner.act("write")
        assert path.read_text() == source.replace('"total": 50', f'"total": {limit}')
    assert run(path).passed and words(tuner.live_html()).endswith("Write to fileWrote cart.py.")
    path.write_text(source + "# edited\n")
    tuner.act("write")
    assert "has changed since this run" in words(tuner.live_html()) and path.read_text().endswith("# edited\n")
    assert not find(tune(report(cart())), "[name=write]")


def test_an_error_in_a_callback_is_shown(monkeypatch):
    tuner = tune(report(cart()))
    monkeypatch.setattr(Tuning, "reset", lambda _: 1 / 0)
    tuner.reset.click()
    assert "ZeroDivisionError" in text(tuner, ".rb-message")


def test_a_crowded_report_is_escaped_and_leaves_no_widget():
    before = set(open_widgets)
    tuner = tune(crowded({"steps": {"total": 0}}))
    slide(tuner, "total", 700)
    tuner.act("interval", "0 17")
    tuner.act("action", "0 17 199")
    assert verdict(tuner).startswith("PASSED") and "long 199" in text(tuner, ".rb-detail")
    assert "step 17" in text(tuner, ".rb-bars")
    assert "<img" not in tuner.live_html() + tuner.saved_html()
    tuner.close()
    assert set(open_widgets) == before


def test_the_saved_copy_has_the_verdict_counts_and_declaration():
    tuner = tune(report(cart(), budgets=TIGHT))
    tuner.act("total", 60)
    for shown in (words(tuner.saved_html()), str(tuner)):
        assert "FAILED cart" in shown and "304 / 60" in shown and '"steps": {"total": 60}' in shown


def test_the_saved_copy_says_when_its_limits_are_not_in_the_code(tmp_path):
    (path := tmp_path / "cart.py").write_text("from readbudget import *\n" + BUDGETS + CART)
    tuner = tune(run(path))
    for name, value, tried in [
        ("total", 60, True),
        ("total", 50, False),
        ("fit", "", True),
        ("write", "", False),
        ("reset", "", True),
    ]:
        tuner.act(name, value)
        assert ("only tried" in tuner.saved_html()) == ("only tried" in str(tuner)) == tried


COMMENTED = """read_budgets = {
    # agreed with the shop
    "initialization": {"total": 4 * N},
    "steps": {"total": 50},  # one edit
}  # keep in step with the docs"""


def test_copy_keeps_comments_and_expressions_of_a_file_and_of_a_cell(tmp_path, shell):
    code = f"N = 100\n{COMMENTED}\n{CART}"
    (path := tmp_path / "cart.py").write_text("from readbudget import *\n" + code, "utf-8-sig", newline="\r\n")
    execute(shell, "%%patterntest --no-raise -o in_cell\n" + code)
    for tuner in (tune(shell.user_ns["in_cell"]), tune(run(path))):
        tuner.act("total", 304)
        assert find(tuner, ".rb-declaration pre")[0].text == tuner.source == COMMENTED.replace("50", "304")
    tuner.act("write")
    assert tuner.source in path.read_text()
    tuner.reset.click()
    assert tuner.source == COMMENTED


@pytest.mark.parametrize("later", ["", "read_budgets = {}", "N = 7"])
def test_copy_finds_the_cell_that_set_the_limits_of_a_test_that_was_run_by_hand(shell, later):
    for cell in (f"N = 100\n{COMMENTED}", CART, "by_hand = run(cart)", later):
        shell.run_cell(cell, store_history=True).raise_error()
    tuner = tune(shell.user_ns["by_hand"])
    tuner.act("total", 304)
    if later == "N = 7":  # its expression would now give another limit
        assert '"initialization": {"total": 400}' in tuner.source
    else:
        assert tuner.source == COMMENTED.replace("50", "304")


def test_under_a_bare_expect_fail_the_verdict_is_the_cells(shell):
    for limit, word in ((303, "EXPECTED FAILURE"), (304, "FAILED --expect-fail")):
        cell = "%%patterntest --expect-fail --tune\n" + BUDGETS.replace(": 50", f": {limit}") + CART
        result, shown = execute(shell, cell)
        assert result.success == (limit == 303) and words(shown[-1]["text/html"]).startswith(word)
    tuner = tune(report(cart(), budgets=TIGHT), expect_any=True)
    tuner.fit.click()
    assert tuner.budgets == TIGHT and "its limits stay" in tuner.message
    tuner.act("total", 304)
    assert verdict(tuner).startswith("FAILED --expect-fail")


def test_write_covers_every_file_of_a_merged_report_or_none(tmp_path):
    paths = [tmp_path / "a.py", tmp_path / "b.py"]
    for path in paths:
        path.write_text(source := "from readbudget import *\n" + BUDGETS + CART)
    tuner = tune(Report.merge([*map(run, paths), run(paths[0], params={"n": 110})]))
    tuner.fit.click()
    assert verdict(tuner).startswith("PASSED 3 of 3")
    paths[1].write_text(source + "# edited")
    tuner.act("write")
    assert "b.py has changed" in tuner.message and paths[0].read_text() == source
    paths[1].write_text(source)
    tuner.act("write")
    assert "Wrote a.py, b.py." in tuner.message and all(map(run, paths)) and run(paths[0], params={"n": 110})


def test_a_limit_for_all_steps_reaches_those_that_fit_gave_labels():
    twice = interval(share(attempt(0, 1), attempt(0, 1)), label="cheap")
    tuner = tune(report(trial(costing(100, label="dear"), twice), budgets={}))
    tuner.fit.click()
    fitted = tuner.budgets
    assert text(tuner, "[aria-pressed=true]") == "all steps" and "measured 2" in text(tuner, ".rb-runs")
    for limit, broken in ((1, [("step 2", "runs")]), (0, [("step 1", "runs"), ("step 2", "runs")]), (2, []), ("", [])):
        tuner.act("runs", limit)
        assert failures(tuner.report) == broken
    slide(tuner, "total", 1)
    assert failures(tuner.report) == [("step 1", "total"), ("step 2", "total")]
    tuner.act("total", 110)
    assert tuner.budgets == fitted


def test_a_looser_label_is_an_exception_that_a_slider_does_not_pick_up():
    budgets = {"steps": {"total": 5}, "tests": {"cart": {"labels": {"dear": {"total": 40}}}}}
    tuner = tune(report(trial(costing(9), costing(30, label="dear")), budgets=budgets))
    for limit in (100, 9):
        slide(tuner, "total", limit)
    assert tuner.budgets == budgets | {"steps": {"total": 9}}


@pytest.mark.parametrize("people", [5, 9])
@pytest.mark.parametrize("policy", ["each", "sum"])
def test_in_a_crowd_a_failure_has_a_bar_and_is_marked_in_the_lists(people, policy):
    names = [f"user{number}" for number in range(people)]
    calm = [share(attempt(TOTAL, 50), who=who) for who in names]
    busy = share(attempt(TOTAL, 9), *[attempt(RENDER, 1)] * 3, who=names[-1])
    room = trial(interval(*calm), interval(*calm[:-1], busy, label="vote"), name="room", participants=tuple(names))
    tuner = tune(report(trial(costing(1), name="other"), room, budgets={"aggregate": policy, "steps": {"runs": 2}}))
    assert [each.text for each in find(tuner, "option") if "✗" in each.text] == ["✗ room", "✗ step 2 vote"]
    assert f"{names[-1]}: render, line 20, 3 runs of 1 It ran 3 times, and the limit on runs is 2." in text(
        tuner, ".rb-detail"
    )
    for title in ("initialization", "step 1 edit"):
        pick(tuner, "interval", title)
        assert f"step 2 vote, {names[-1]} 12 runs 3 / 2 exceeded" in text(tuner, ".rb-bars")
    pick(tuner, "test", "other")
    assert verdict(tuner).startswith("FAILED 1 of 2 tests pass. Failing: room PASSED other")


def test_one_steps_lines_are_headed_by_that_step(tmp_path):
    (path := tmp_path / "cart.py").write_text("from readbudget import *\n" + CART)
    assert "Accesses by line in step 1 set_qty" in text(tune(run(path, lines=True)), ".rb-detail")


SUITE = """import pytest
from readbudget import *
{}

def steps(n):
    items = cell([1] * n)
    total = computed(lambda: sum(items.get()))
    mount(h("p", total, total))
    yield step.action(handler(lambda: items.get().append(1)), label="add")
    yield step.action(handler(lambda: None), label="idle")
    yield step.assertion(lambda: total.get() == n + 1)
    yield step.assertion(lambda: len(items.get()) > 0, skip=True)

@patterntest
def small():
    yield from steps(3)

@patterntest
@pytest.mark.parametrize("n", [5, 50], ids=["few", "many"])
def sized(n):
    yield from steps(n)

@patterntest(participants=["ann", "bob"])
def room(me):
    yield from steps(8)
"""
DECLARED = """read_budgets = {
    "aggregate": "each",
    "steps": {"total": 6 * 10},  # shared
    "assertions": {"runs": 1},
    "tests": {"room": {"aggregate": "sum", "labels": {"idle": {"total": 0}}}},
}"""


def limits_by_test(rerun):
    return {test.title: [(each.limits, each.summed) for each in test.intervals] for test in rerun.verdict.tests}


@pytest.mark.parametrize("declared", ["", DECLARED], ids=["undeclared", "declared"])
@pytest.mark.parametrize("select", ["", "small", "s", "room", "few"])
def test_whatever_is_done_a_rerun_gives_the_verdict_shown_and_other_tests_keep_their_limits(select, declared, tmp_path):
    (path := tmp_path / "suite.py").write_text(SUITE.format(declared))
    before, random = limits_by_test(run(path)), Random(select + declared)
    tuner = tune(recorded := run(path, select=select))
    for turn in range(1, 1 + 10 * DEPTH):
        controls = find(tuner, "[name]:not([disabled])")
        kind = random.choice(sorted({each["name"] for each in controls}))
        control = random.choice([each for each in controls if each["name"] == kind])
        if control.get("type") == "checkbox":
            value = "" if control.has_attr("checked") else "on"
        elif control.name == "input":
            value = random.choice(control.get("data-stops", "0 1 2 7 60").split())
        else:
            value = random.choice(control.select("option") or [control]).get("value", "")
        tuner.act(kind, value)
        assert "did not work" not in tuner.message
        if control.get("type") in ("text", "range"):
            assert typed(tuner, kind.split()[0]) == value
        if turn % 10:
            continue
        tuner.act("write")
        rerun = run(path)
        assert not rerun.verdict.problems and (tuner.source in path.read_text() or rerun.declaration is None)
        shown = [each.text for each in find(tuner, "[name=test] option")] or [text(tuner, ".rb-verdict")]
        ran = [test for test in rerun.verdict.tests if test.title in limits_by_test(recorded)]
        assert [not each.startswith(("✗", "FAILED")) for each in shown] == [test.passed for test in ran]
        assert text(tuner, ".rb-verdict").startswith("PASSED") == all(test.passed for test in ran)
        after = limits_by_test(rerun)
        assert all(after[title] == before[title] for title in before.keys() - limits_by_test(recorded).keys())
