import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from measurements import ACTIONS, CHECK, PRICE, TOTAL, attempt, cart, costing, duet, interval, report, share, trial
from readbudget import patterntest, run, step
from readbudget.analysis.compare.comparison import compare
from readbudget.errors import UsageError
from readbudget.measurement.model import Limits, Problem


def changes(comparison):
    return [(each.label, each.change) for each in comparison.changes[1:]]


def steps(*totals, **fields):
    return report(trial(*map(costing, totals)), **fields)


def test_equal_runs_show_no_change(tmp_path):
    report(cart()).save(tmp_path / "before.json")
    comparison = compare(tmp_path / "before.json", report(cart()))
    assert str(comparison) == "NO INCREASE: of 3 intervals, 3 unchanged"
    assert not comparison.increased and not comparison.loosened


def test_an_increase_names_its_action():
    after = report(trial(interval(share(attempt(TOTAL, 300, cause="lines"), attempt(PRICE, 4)))))
    comparison = compare(steps(100), after)
    assert comparison.increased
    assert str(comparison).splitlines() == [
        "INCREASED: of 2 intervals, 1 increased, 1 unchanged",
        "interval      before   after   change             largest run",
        "step 1 edit      100     304   +204 (3.0x more)   100 -> 300",
        "  +200  cart.total, line 13, 1 run, because lines changed",
        "    +4  price (row), line 9, new here, 1 run",
    ]
    assert comparison.intervals["difference"].tolist() == [0, 204]
    assert comparison.actions[["accesses_before", "accesses_after"]].values.tolist() == [[100, 300], [0, 4]]


def test_a_larger_run_is_an_increase_even_if_the_total_fell():
    before = report(trial(interval(share(*[attempt(PRICE, 2)] * 50))))
    assert compare(before, steps(60)).increased


def test_an_inserted_step_and_moved_lines_are_no_noise():
    moved = [action._replace(line=action.line + 5) for action in ACTIONS]
    after = report(trial(costing(900, label="new"), costing(5), costing(7), actions=moved))
    comparison = compare(steps(5, 7), after)
    assert changes(comparison) == [("new", "added"), ("edit", "same"), ("edit", "same")]
    assert comparison.actions["difference"].tolist() == [pd.NA, 0, 0]
    assert not comparison.increased


def test_an_inserted_assertion_is_told_by_its_source():
    actions = [ACTIONS[CHECK]._replace(code=code) for code in ("lambda: a", "lambda: b")]
    cheap, dear = ({"accesses": n, "action": at, "kind": "assertion"} for at, n in enumerate((1, 90)))
    before = report(trial(costing(**cheap), actions=actions))
    after = report(trial(costing(**dear), costing(**cheap), actions=actions))
    assert changes(compare(before, after)) == [("edit", "added"), ("edit", "same")]


def test_renaming_does_not_hide_an_increase():
    comparison = compare(steps(5), report(trial(costing(50, label="change"), name="basket")))
    assert changes(comparison) == [("edit -> change", "increased")]
    assert comparison.changes[0].test == "cart -> basket"


def test_added_and_removed_tests_are_shown():
    before = report(cart(), cart(name="old"), budgets={"steps": {"total": 400}})
    text = str(compare(before, report(cart(), cart(name="new"), budgets={"steps": {"total": 400}})))
    assert "new is a new test" in text and "old is not in the later run" in text
    assert "old is looser: total limit 400 removed with its test (step 1 and 1 other interval)" in text


def test_tests_of_one_name_are_matched_by_file():
    a, b = steps(5, path="a.py"), steps(50, path="b.py")
    assert not compare(a.merge([a, b]), a.merge([b, a])).increased


BROKEN = {
    "error": lambda: report(trial(interval(share(attempt(TOTAL, 1), problem=("error", "boom"))), costing(1))),
    "later assertion": lambda: report(trial(costing(1), interval(share(problem=("assertion", "no"))))),
    "incomplete": lambda: report(trial(costing(1, incomplete=True), finished=False)),
    "unmeasured": lambda: report(trial(interval(), interval(), accounting=False)),
    "import error": lambda: report(problems=[Problem("error", "SyntaxError")]),
    "no tests": report,
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_run_is_never_an_improvement(name):
    comparison = compare(steps(100, 100), BROKEN[name]())
    assert comparison.increased
    assert {each.change for each in comparison.changes} == {"unknown"}
    assert str(comparison).startswith("NOT COMPARABLE")
    assert comparison.intervals["difference"].isna().all() and comparison.actions["difference"].isna().all()


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_baseline_proves_nothing(name):
    comparison = compare(BROKEN[name](), steps(100, 100))
    assert comparison.increased and "nothing was compared" in str(comparison)


def test_a_blown_budget_is_still_compared():
    assert changes(compare(steps(100, budgets={"steps": {"total": 1}}), steps(50))) == [("edit", "decreased")]


@pytest.mark.parametrize(
    ("run", "limits", "how"),
    [
        (trial(costing(5)), {"total": 11}, "raised to 11"),
        (trial(costing(5)), {"per_run": 10}, "removed"),
        (trial(costing(5, override=Limits())), {"total": 10}, "removed"),
        (trial(costing(0, skipped=True)), {"total": 10}, "not enforced: the step is skipped"),
        (trial(), {"total": 10}, "removed with its step"),
        (trial(costing(5), expect_fail=("total",)), {"total": 10}, "now expected to fail"),
    ],
)
def test_loosened_limits_are_flagged(run, limits, how):
    comparison = compare(steps(5, budgets={"steps": {"total": 10}}), report(run, budgets={"steps": limits}))
    assert [each.how for each in comparison.loosened] == [how]
    assert str(comparison).startswith("LOOSENED") and how in comparison.markdown()


def test_participants_are_compared_one_by_one():
    after = duet()
    after.intervals[1].shares[1] = share(attempt(TOTAL, 12), who="bob")
    summed, each = ({"aggregate": policy, "steps": {"total": 30}} for policy in ("sum", "each"))
    comparison = compare(report(duet(), budgets=summed), report(after, budgets=each))
    assert comparison.intervals.query("change == 'increased'")["participant"].tolist() == ["bob"]
    assert "step 1 edit (bob)" in str(comparison) and "is now 30 for each participant" in str(comparison)


def test_a_long_comparison_keeps_its_increases_and_counts_the_rest():
    comparison = compare(steps(*[100] * 60), steps(*[1] * 59, 101))
    assert "step 60" in str(comparison) and "Not shown: 40 decreased." in str(comparison)
    assert "Not shown" not in comparison.text(verbose=True)


@pytest.mark.parametrize("label", ["a|b", r"a\|b", "`x` ``y``", "<img src=x> **b** [l](u) @me", "two\nlines"])
def test_markdown_keeps_users_text_as_text(label):
    before, after = (report(trial(costing(n, label=label), name=label, params={"n": label * n})) for n in (1, 2))
    tokens = MarkdownIt().enable("table").parse(compare(before, after).markdown())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert "step 1 " + label.replace("\n", r"\n") in [child.content for child in inline]


def test_what_is_no_report_is_refused():
    with pytest.raises(UsageError, match="after must be a Report"):
        compare(steps(1), {"total": 1})


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 3), st.integers(0, 3))), st.integers(0, 9))
def test_an_increase_is_found_wherever_a_step_is_inserted(rows, position):
    later = [costing(new, label=label) for label, _, new in rows]
    later.insert(position, costing(99, label="inserted"))
    comparison = compare(
        report(trial(*[costing(old, label=label) for label, old, _ in rows])), report(trial(*later)), tolerance=0
    )
    assert comparison.increased == any(new > old for _, old, new in rows)
    assert comparison.actions["difference"].sum() == sum(new - old for _, old, new in rows)


def test_a_later_report_with_no_tests_proves_nothing():
    comparison = compare(report(cart()), report())
    assert comparison.increased
    assert "- The later report has no tests, so nothing was compared.\n" in comparison.markdown()
    assert "in the later run" not in comparison.markdown()


def test_the_error_that_stopped_a_run_is_named(tmp_path):
    (tmp_path / "cart.py").write_text("def cart(:\n")
    assert "SyntaxError" in str(compare(report(cart()), run(tmp_path / "cart.py")))


def test_an_only_test_under_a_new_name_is_shown_as_renamed():
    assert "cart -> basket" in str(compare(report(cart()), report(cart(name="basket"))))


def test_numpy_parameters_are_told_apart():
    @patterntest
    def sized(n):
        yield step.settle()

    def at(n):
        return run(sized, params={"n": n})

    assert "sized(n=1) -> (n=2) ran with different" in str(compare(at(np.int64(1)), at(np.int64(2))))
    assert "different" not in str(compare(at(np.int64(1)), at(1)))
