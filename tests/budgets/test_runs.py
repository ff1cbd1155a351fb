"""The `runs` limit, from a declaration to a comparison."""

from hypothesis import given
from hypothesis import strategies as st

from measurements import ACTIONS, EFFECTS, TOTAL, attempt, failures, interval, quick, report, share, some, trial
from readbudget import cell, compare, effect, handler, patterntest, run, step

read_budgets = {}
ONCE = {"steps": {"runs": 1}}


def running(times, **fields):
    return interval(share(*[attempt(TOTAL, 0)] * times), **fields)


def test_two_definitions_with_one_name_are_two_actions():
    both = interval(share(attempt(0, 1), attempt(1, 1)))
    assert report(trial(both, actions=EFFECTS), budgets=ONCE).passed


def test_one_definition_under_many_names_is_one_but_two_lambdas_on_a_line_are_two():
    @patterntest
    def sheet(n=3):
        x = cell(0)
        for i in range(n):
            effect(lambda: x.get(), name=f"c{i}")
        effect(lambda: x.get() + 1, name="same"), effect(lambda: x.get() + 2, name="same")
        yield step.action(handler(x.set), 1)

    judged = run(sheet).judge(ONCE)
    assert failures(judged) == [("step 1", "runs")] and list(judged.failures["measured"]) == [3]
    assert "c0 (and 2 other names)" in str(judged) and "1 action ran too often" in str(judged)
    assert list(run(sheet, params={"n": 1}).judge(ONCE).failures["measured"]) == []


def test_it_is_in_the_table_only_where_it_is_limited_and_always_in_the_frame():
    measured = report(trial(running(2)))
    assert "most runs" not in str(measured) and list(measured.intervals["most_runs"]) == [0, 2]
    judged = measured.judge(ONCE)
    assert "most runs / limit" in str(judged) and "2 / 1" in str(judged)
    assert list(judged.intervals["runs_limit"].dropna()) == [1]
    assert report(trial(running(2), expect_fail=("runs",)), budgets=ONCE).passed


def test_it_limits_each_participant_even_when_totals_are_summed():
    both = interval(share(attempt(TOTAL, 1), who="x"), share(attempt(TOTAL, 1), who="y"))
    assert report(trial(both, participants=("x", "y"), actions=ACTIONS), budgets=ONCE | {"aggregate": "sum"}).passed


def test_headroom_does_not_let_what_runs_once_run_twice():
    assert report(trial(running(1)), budgets={"steps": {"runs": 9}}).suggest()["steps"]["runs"] == 1
    assert report(trial(running(20)), budgets=ONCE).suggest()["steps"]["runs"] == 20 + 2


LIMITS = some(total=st.just(9), runs=st.integers(0, 9))
ENTRY = some(initialization=LIMITS, steps=LIMITS, assertions=LIMITS, labels=some(a=LIMITS, b=LIMITS))
STEPS = st.fixed_dictionaries(
    dict.fromkeys("abc", st.tuples(st.integers(0, 4), st.sampled_from(["action", "assertion"])))
)


@quick
@given(some(initialization=LIMITS, steps=LIMITS, assertions=LIMITS, tests=some(x=ENTRY, y=ENTRY)), STEPS, STEPS)
def test_suggest_refreshes_it_where_it_is_declared_and_adds_it_nowhere(budgets, x, y):
    def steps(drawn):
        return [running(times, label=label, kind=kind) for label, (times, kind) in drawn.items()]

    old = report(trial(*steps(x), name="x"), trial(*steps(y), name="y"), budgets=budgets)
    new = old.judge(old.suggest(0)).intervals
    limited = old.intervals["runs_limit"].notna()
    assert list(new["runs_limit"].notna()) == list(limited)
    assert list(new["runs_limit"][limited]) == list(new["most_runs"][limited])


def test_compare_counts_more_runs_as_a_rise_only_where_they_are_limited():
    before, after = report(trial(running(1))), report(trial(running(2)))
    assert not compare(before, after).increased
    comparison = compare(before.judge(ONCE), after.judge({"steps": {"runs": 2}}))
    assert comparison.increased and "most runs 1 -> 2" in str(comparison) and "1 -> 2 runs" in str(comparison)
    assert [(each.limit, each.how) for each in comparison.loosened] == [("runs", "raised to 2")]
