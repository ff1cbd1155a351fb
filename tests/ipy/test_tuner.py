import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ipywidgets.widgets.widget import _instances as open_widgets

from ipy.notebook_samples import BUDGETS, crowded, words
from measurements import cart, costing, duet, interval, quick, report, share, trial
from readbudget import Report, UsageError, measure, run
from readbudget.measurement.model import Limits
from readbudget_ipy import tune
from readbudget_ipy.widgets.controls import slider_stops
from readbudget_ipy.widgets.tuning import Tuning
from samples import CART

TIGHT = {"steps": {"total": 50}}


def verdict(tuner):
    assert not tuner.message.value, words(tuner.message.value)
    return words(tuner.verdict.value)


def slide(control, limit):
    control.slider.value = control.stops.index(limit)


def pick(control, label):
    control.label = label


def test_the_verdict_flips_at_exactly_the_count():
    tuner = tune(report(cart(), budgets=TIGHT))
    assert tuner.interval.label == "step 1 set_qty"
    slide(tuner.total, 303)
    assert verdict(tuner).startswith("FAILED") and tuner.total.exact.value == 303
    tuner.total.slider.value += 1
    assert verdict(tuner).startswith("PASSED") and tuner.budgets == {"steps": {"total": 304}}
    assert "step 1 set_qty" in words(tuner.totals.chart.value) and "304 / 304" in words(tuner.totals.chart.value)


@pytest.mark.parametrize("count", [0, 1, 7, 304, 5_000_000, 2**53 - 1])
def test_a_slider_suits_any_count(count):
    stops = slider_stops([count], None)
    assert {0, count, max(count - 1, 0)} <= set(stops) and len(stops) < 170
    assert min(2 * count, 2**53 - 1) <= stops[-1] <= 2**53 - 1


def test_the_exact_box_no_limit_fit_and_reset():
    recorded = report(cart(), budgets=TIGHT)
    tuner = tune(recorded)
    tuner.per_run.exact.value = 123_456_789
    assert tuner.per_run.stops[tuner.per_run.slider.value] == 123_456_789 and not tuner.per_run.unlimited.value
    tuner.total.unlimited.value = True
    assert tuner.budgets == {"steps": {"per_run": 123_456_789}}
    tuner.total.unlimited.value = False
    assert tuner.budgets["steps"]["total"] == 50
    tuner.headroom.value = 25
    tuner.fit.click()
    assert tuner.budgets == recorded.suggest(0.25) and verdict(tuner).startswith("PASSED")
    tuner.reset.click()
    assert tuner.budgets == TIGHT and verdict(tuner).startswith("FAILED")


def test_a_label_gets_limits_of_its_own_and_gives_them_back():
    tuner = tune(report(cart(), budgets=TIGHT))
    pick(tuner.scope, "set_qty only")
    tuner.total.exact.value = 304
    assert tuner.budgets == TIGHT | {"tests": {"cart": {"labels": {"set_qty": {"total": 304}}}}}
    assert verdict(tuner).startswith("PASSED")
    pick(tuner.scope, "all steps")
    assert tuner.budgets == TIGHT and verdict(tuner).startswith("FAILED")


def test_clicking_bars_chooses_an_interval_and_an_action():
    tuner = tune(report(cart(), budgets=TIGHT))
    assert "because lines[*].qty changed" in words(tuner.detail.value) and "13 def total()" in words(tuner.detail.value)
    tuner.runs.buttons[2].click()
    assert "def set_qty" in words(tuner.detail.value)
    tuner.totals.buttons[0].click()
    tuner.total.exact.value = 7
    assert tuner.budgets["initialization"] == {"total": 7} and "first build" in words(tuner.detail.value)


def test_a_steps_own_budget_cannot_be_tuned_away():
    tuner = tune(report(trial(costing(9, override=Limits(5))), budgets={}))
    assert tuner.total.slider.disabled and tuner.total.exact.value == 5
    tuner.fit.click()
    assert not tuner.report.passed and "exceeds its own read_budget=" in words(tuner.message.value)


def test_a_measured_call_is_tuned_as_its_read_budget():
    measured = measure(sum, [1, 2, 3], read_budget={"total": 2}, check=False)
    tuner = tune(measured)
    assert verdict(tuner).startswith("FAILED")
    slide(tuner.total, 3)
    assert verdict(tuner).startswith("PASSED") and tuner.source == 'read_budget={"total": 3}'
    assert not Report(*measured.parts[0]).passed


def test_a_broken_run_is_shown_and_not_fitted():
    tuner = tune(report(trial(interval(share(problem=("error", "it broke")))), budgets={}))
    assert "it broke" in words(tuner.detail.value)
    tuner.fit.click()
    assert "No limits can be suggested" in words(tuner.message.value) and tuner.budgets == {}
    with pytest.raises(UsageError, match="no counts"):
        tune(report())


def test_participants_are_limited_each_or_together():
    tuner = tune(report(duet()))
    tuner.total.unlimited.value = False
    assert verdict(tuner).startswith("PASSED") and "step 1 edit, bob" in words(tuner.totals.chart.value)
    pick(tuner.aggregate, "limit their sum")
    assert tuner.budgets == {"aggregate": "sum", "steps": {"total": 11}} and verdict(tuner).startswith("FAILED")
    assert "21 / 11" in words(tuner.totals.chart.value) and "alice: cart.total" in words(tuner.detail.value)


def test_each_file_keeps_its_own_declaration():
    tuner = tune(Report.merge([report(trial(costing(1), name="a"), budgets={}), report(cart(), budgets=TIGHT)]))
    assert tuner.test.label == "cart"
    pick(tuner.test, "a")
    assert tuner.budgets == {} and "1 of 2 tests pass" in verdict(tuner)


def test_write_to_file_changes_the_declaration_and_refuses_a_changed_file(tmp_path):
    path = tmp_path / "cart.py"
    source = "from readbudget import *\n" + BUDGETS + CART
    path.write_text(source)
    tuner = tune(run(path))
    for limit in (310, 304):
        tuner.total.exact.value = limit
        tuner.write.click()
        assert path.read_text() == source.replace('"total": 50', f'"total": {limit}')
    assert run(path).passed and words(tuner.written.value) == "Wrote cart.py."
    path.write_text(source + "# edited\n")
    tuner.write.click()
    assert "has changed since this run" in words(tuner.written.value) and path.read_text().endswith("# edited\n")
    assert tune(report(cart())).write.layout.display == "none"


def test_an_error_in_a_callback_is_shown(monkeypatch):
    tuner = tune(report(cart()))
    monkeypatch.setattr(Tuning, "reset", lambda _: 1 / 0)
    tuner.reset.click()
    assert "ZeroDivisionError" in words(tuner.message.value)


def test_a_crowded_report_is_escaped_makes_no_widgets_and_leaves_none():
    before = set(open_widgets)
    tuner = tune(crowded({"steps": {"total": 0}}))
    made = set(open_widgets) - before
    slide(tuner.total, 700)
    tuner.interval.index, tuner.action.index = 17, 199
    assert verdict(tuner).startswith("PASSED") and "long 199" in words(tuner.detail.value)
    assert "step 17" in words(tuner.totals.chart.value)
    assert set(open_widgets) - before == made
    assert not any("<img" in str(getattr(open_widgets[each], "value", "")) for each in made)
    tuner.close()
    assert set(open_widgets) == before


def test_the_static_twin_has_the_chart_table_and_declaration():
    bundle = tune(report(cart(), budgets=TIGHT))._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle and "data:image/png;base64," in bundle["text/html"]
    for text in (words(bundle["text/html"]), bundle["text/plain"]):
        assert "FAILED cart" in text and "304 / 50" in text and '"steps": {"total": 50}' in text


@settings(quick, max_examples=8)
@given(st.randoms(use_true_random=False))
def test_whatever_is_done_the_verdict_is_that_of_the_declaration_shown(chance):
    odd = trial(costing(5, skipped=True), costing(9, override=Limits(9)), costing(0, label="idle"), name="odd")
    recorded = report(cart(), duet(), odd, budgets={"aggregate": "each", "tests": {"room": {"aggregate": "sum"}}})
    tuner = tune(recorded)
    for _ in range(40):
        choice = chance.choice([tuner.test, tuner.interval, tuner.scope, tuner.aggregate, tuner.action])
        limit = chance.choice([tuner.total, tuner.per_run])
        move = chance.randrange(10)
        if move < 5 and choice.options and choice.layout.display != "none":
            choice.index = wanted = chance.randrange(len(choice.options))
            assert choice.index == wanted
        elif move < 8:
            limit.slider.value = chance.randrange(len(limit.stops))
        elif move < 9:
            limit.unlimited.value ^= True
        else:
            chance.choice([tuner.fit, tuner.reset]).click()
        shown = ast.literal_eval(words(tuner.declaration.value).partition(" = ")[2])
        [test] = [each for each in recorded.judge(shown).verdict.tests if each.title == tuner.test.label]
        assert verdict(tuner).startswith("PASSED") == test.passed
        if not (chosen := test.intervals[tuner.interval.index]).interval.skipped:
            held = [None if each.unlimited.value else each.exact.value for each in (tuner.total, tuner.per_run)]
            assert Limits(*held) == chosen.limits
