import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from measurements import CHECK, cart, costing, duet, interval, quick, report, share, some, trial
from readbudget import measure
from readbudget.errors import UsageError
from readbudget.measurement.model import Limits, Problem
from readbudget.report.report import Report


def test_headroom_is_exact_and_rounds_up():
    measured = report(trial(costing(100), costing(1, CHECK, kind="assertion", label="check")))
    assert measured.suggest() == {
        "initialization": {"total": 0, "per_run": 0},
        "steps": {"total": 100 + 10, "per_run": 100 + 10},
        "assertions": {"total": 2, "per_run": 2},
    }


def test_its_text_is_source_for_the_same_dict():
    steps = [costing(size, label=label) for size, label in enumerate(['say "hi"\n', "é\\", "\udc80", "big"])]
    suggestion = report(trial(*steps), budgets={"steps": {"total": 99}}).suggest()
    namespace = {}
    exec(str(suggestion), namespace)
    assert namespace["read_budgets"] == suggestion
    assert pickle.loads(pickle.dumps(suggestion)).loose == suggestion.loose


STEP = st.tuples(st.integers(0, 8), st.sampled_from("abcd"), st.sampled_from(["action", "assertion", "render"]))


@quick
@given(st.dictionaries(st.sampled_from("xyz"), st.lists(STEP, min_size=1), min_size=1))
def test_it_passes_and_is_tight_for_each_label(tests):
    made = {name: [costing(n, label=label, kind=kind) for n, label, kind in steps] for name, steps in tests.items()}
    measured = report(*[trial(*steps, name=name, first=first) for name, (first, *steps) in made.items()])
    judged = measured.judge(measured.suggest(0))
    assert judged.passed
    by_label = judged.intervals.groupby(["test", "label"])
    assert (by_label["total"].max() == by_label["total_limit"].max()).all()
    assert (by_label["max_run"].max() == by_label["per_run_limit"].max()).all()
    assert judged.intervals["total_limit"].notna().all()


def test_loose_limits_are_those_above_twice_their_largest_count():
    suggestion = report(
        cart(), budgets={"initialization": {"total": 2 * 302}, "steps": {"total": 2 * 304 + 1}}
    ).suggest()
    assert suggestion.loose == ["Loose: steps.total is 609, more than twice the 304 measured."]


def test_skipped_and_overridden_steps_do_not_widen_it():
    steps = [costing(5), costing(900, skipped=True), costing(900, override=Limits(800))]
    suggestion = report(trial(*steps), budgets={}).suggest(0)
    assert suggestion["steps"]["total"] == 5
    assert "step 3 edit exceeds its own read_budget=" in suggestion.notes[0]


def test_a_control_still_fails_and_a_test_that_did_not_run_keeps_its_limits():
    budgets = {"steps": {"total": 50}, "tests": {"absent": {"steps": {"total": 7}}}}
    runs = [cart(expect_fail=("total",)), trial(costing(400), name="fix")]
    measured = report(*runs, budgets=budgets, defined=("cart", "fix", "absent"))
    suggestion = measured.suggest()
    assert measured.judge(suggestion).passed
    assert (suggestion["steps"], suggestion["tests"]["absent"]) == (budgets["steps"], budgets["tests"]["absent"])


def test_a_test_that_ran_in_only_some_variants_keeps_its_limits():
    suggestion = report(cart(variant="few"), budgets={"steps": {"total": 5000}}, partly_run=("cart",)).suggest()
    assert suggestion == {"steps": {"total": 5000}} and "did not run in every variant" in suggestion.notes[0]


def test_a_limit_that_also_governs_a_test_that_did_not_run_is_not_called_loose():
    budgets = {"steps": {"total": 500}}
    assert report(trial(costing(5)), budgets=budgets).suggest().loose
    assert not report(trial(costing(5)), budgets=budgets, defined=("cart", "absent")).suggest().loose


def test_variants_with_different_steps_all_pass():
    runs = [trial(costing(1, label="a"), costing(9, label="b"), variant="1"), trial(costing(9, label="b"), variant="2")]
    merged = Report.merge(report(run) for run in runs)
    assert merged.judge(merged.suggest()).passed


@pytest.mark.parametrize(("budgets", "policy", "total"), [(None, "each", 11), ({"aggregate": "sum"}, "sum", 11 + 10)])
def test_participants(budgets, policy, total):
    suggestion = report(duet(), budgets=budgets).suggest(0)
    assert (suggestion["aggregate"], suggestion["steps"]) == (policy, {"total": total, "per_run": 10})


def test_a_stale_label_is_dropped():
    measured = report(cart(), budgets={"tests": {"cart": {"labels": {"renamed": {}}}}})
    assert measured.judge(measured.suggest()).passed


@pytest.mark.parametrize(
    ("measured", "reason"),
    [
        (report(), "No test ran"),
        (report(problems=[Problem("error", "boom")]), "boom"),
        (report(trial(interval(share(problem=("assertion", "no"))))), "failed in step 1"),
        (report(trial(interval(incomplete=True), finished=False)), "incomplete"),
        (report(trial(finished=False)), "stopped"),
        (report(trial(accounting=False)), "not measured"),
        (Report.merge([report(cart(), path="a.py"), report(cart(), path="b.py")]), "2 files"),
    ],
)
def test_refusals(measured, reason):
    with pytest.raises(UsageError, match=reason):
        measured.suggest()


@pytest.mark.parametrize("headroom", [-0.1, float("nan"), float("inf"), "10%", True])
def test_bad_headroom(headroom):
    with pytest.raises(UsageError, match="headroom"):
        report(cart()).suggest(headroom)


TWO = {"total": 2}


@pytest.mark.parametrize(
    "budgets",
    [
        {"steps": TWO},
        {"assertions": TWO},
        {"tests": {"cart": {"steps": TWO}}},
        {"tests": {"cart": {"labels": {"later": TWO}}}},
    ],
)
def test_limits_that_govern_only_a_skipped_step_are_carried_over(budgets):
    suggestion = report(trial(interval(kind="assertion", label="later", skipped=True)), budgets=budgets).suggest()
    assert suggestion == budgets | {"initialization": {"total": 0, "per_run": 0}}
    assert suggestion.notes[0].startswith("Skipped steps were not measured")


WIDE = st.fixed_dictionaries({"total": st.integers(100, 999)})
ENTRY = some(steps=WIDE, assertions=WIDE, labels=some(a=WIDE, b=WIDE, c=WIDE))
MAYBE_SKIPPED = st.tuples(st.integers(0, 8), st.sampled_from(["action", "assertion"]), st.booleans())
THREE_STEPS = st.fixed_dictionaries(dict.fromkeys("abc", MAYBE_SKIPPED))


@quick
@given(some(steps=WIDE, assertions=WIDE, tests=some(x=ENTRY, y=ENTRY)), THREE_STEPS, THREE_STEPS)
def test_a_skipped_step_keeps_limits_and_changes_no_others(budgets, x, y):
    def steps(drawn):
        return [costing(n, label=label, kind=kind, skipped=skipped) for label, (n, kind, skipped) in drawn.items()]

    old = report(trial(*steps(x), name="x"), trial(*steps(y), name="y"), budgets=budgets)
    new = old.judge(old.suggest(0))
    assert new.passed
    refitted = {each.key for test in old.verdict.tests for each in test.intervals if not each.interval.skipped}
    for test in new.verdict.tests:
        for each in test.intervals:
            step = (test.run.name, each.interval.kind, each.interval.label)
            (before, key), (after, _) = old.declaration.limits_for(*step), new.declaration.limits_for(*step)
            if not each.interval.skipped:
                assert after.total == each.total
            elif before.total is not None:
                assert after.total is not None if key in refitted else after == before


@pytest.mark.parametrize("budget", [None, {"total": 1}])
def test_under_measure_it_gives_the_read_budget_to_pass(budget):
    suggestion = measure(sum, [1] * 10, read_budget=budget, check=False).suggest()
    assert suggestion.source == str(suggestion) == 'read_budget={"total": 11, "per_run": 11}'
    assert measure(sum, [1] * 10, read_budget=suggestion["steps"]).passed
    measured = measure(sum, [1] * 10, read_budget=budget, check=False)
    assert measured.judge(suggestion).passed and not measured.judge({"steps": {"total": 10 - 1}}).passed
