"""The tuner, worked through the controls that its HTML offers. test_browser.py works the real ones."""

import ast

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from ipywidgets import IntSlider
from ipywidgets.widgets.widget import _instances as open_widgets

from ipy.notebook_samples import BUDGETS, crowded, words
from measurements import attempt, cart, costing, duet, interval, quick, report, share, trial
from readbudget import Report, UsageError, measure, patterntest, run, step
from readbudget.measurement.model import Limits
from readbudget_ipy import tune
from readbudget_ipy.widgets.limit_control import slider_stops
from readbudget_ipy.widgets.tuning import Tuning
from samples import CART

TIGHT = {"steps": {"total": 50}}


def find(tuner, selector):
    return BeautifulSoup(tuner.live_html(), "html.parser").select(selector)


def text(tuner, selector):
    return words("".join(map(str, find(tuner, selector))))


def verdict(tuner):
    assert not tuner.message, words(tuner.message)
    return text(tuner, ".rb-verdict")


def typed(tuner, name):
    return find(tuner, f"[name={name}]")[0].get("value")


def slide(tuner, name, limit):
    tuner.act(f"{name} slider", tuner.limits[name].stops.index(limit))


def pick(tuner, name, label):
    choices = find(tuner, f"button[name={name}], [name={name}] option")
    tuner.act(name, next(each["value"] for each in choices if label in (each.text, each.get("title"))))


def test_the_verdict_flips_at_exactly_the_count():
    tuner = tune(report(cart(), budgets=TIGHT))
    assert text(tuner, "[selected]") == "step 1 set_qty"
    slide(tuner, "total", 303)
    assert verdict(tuner).startswith("FAILED") and typed(tuner, "total") == "303"
    tuner.act("total slider", int(typed(tuner, "'total slider'")) + 1)
    assert verdict(tuner).startswith("PASSED") and tuner.budgets == {"steps": {"total": 304}}
    assert "304 / 304 step 1 set_qty" in text(tuner, ".rb-bars")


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
    pick(tuner, "scope", "set_qty only")
    tuner.act("total", 304)
    assert tuner.budgets == TIGHT | {"tests": {"cart": {"labels": {"set_qty": {"total": 304}}}}}
    assert verdict(tuner).startswith("PASSED")
    pick(tuner, "scope", "all steps")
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
    tuner.act("interval", 17)
    tuner.act("action", 199)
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


@settings(quick, max_examples=12)
@given(st.data())
def test_whatever_is_done_the_verdict_is_that_of_the_declaration_shown(data):
    odd = trial(costing(5, skipped=True), costing(9, override=Limits(9)), costing(0, label="idle"), name="odd")
    recorded = report(cart(), duet(), odd, budgets={"aggregate": "each", "tests": {"room": {"aggregate": "sum"}}})
    tuner = tune(recorded)
    page = BeautifulSoup(tuner.live_html(), "html.parser")
    for _ in range(25):
        control = data.draw(st.sampled_from(page.select("[name]:not([disabled])")))
        if control.name == "input" and control["type"] != "checkbox":
            value = data.draw(st.integers(0, int(control.get("max", 400))))
        elif control.name == "input":
            value = "" if control.has_attr("checked") else "on"
        else:
            value = data.draw(st.sampled_from(control.select("option") or [control])).get("value", "")
        tuner.act(control["name"], value)
        assert "did not work" not in tuner.message

        page = BeautifulSoup(tuner.live_html(), "html.parser")
        shown = ast.literal_eval(page.select_one(".rb-declaration pre").text.partition(" = ")[2])
        title, position = (page.select_one(f"[name={name}] [selected]") for name in ("test", "interval"))
        [test] = [each for each in recorded.judge(shown).verdict.tests if each.title == title.text]
        assert page.select_one(".rb-verdict").text.startswith("PASSED") == test.passed
        if not (chosen := test.intervals[int(position["value"])]).interval.skipped:
            held = [each.get("value") for each in page.select(".rb-limit [type=text]")]
            assert Limits(*(each and int(each) for each in held)) == chosen.limits
