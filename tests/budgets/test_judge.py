import pytest
from hypothesis import given
from hypothesis import strategies as st

from measurements import (
    CHECK,
    SET_QTY,
    TOTAL,
    attempt,
    cart,
    costing,
    duet,
    failures,
    interval,
    quick,
    report,
    share,
    some,
    trial,
)
from readbudget import measure
from readbudget.errors import DeclarationError
from readbudget.measurement.model import Limits, Problem
from readbudget.report.report import Report

ZERO = {"steps": {"total": 0}}


def statuses(judged):
    return [each.status for each in judged.verdict.tests[0].intervals]


def test_equality_passes_and_one_more_fails():
    measured = report(cart())
    assert measured.judge({"steps": {"total": 2 + 301 + 1, "per_run": 301}}).passed
    assert failures(measured.judge({"steps": {"total": 2 + 301}})) == [("step 1", "total")]
    assert failures(measured.judge({"steps": {"per_run": 300}})) == [("step 1", "per_run")]
    assert measured.passed


def test_per_run_limits_reactive_bodies_only():
    step = interval(share(attempt(SET_QTY, 90), attempt(TOTAL, 9, body_accesses=5)))
    assert failures(report(trial(step), budgets={"steps": {"total": 90 + 9 - 1, "per_run": 5}})) == [
        ("step 1", "total")
    ]


def test_an_override_replaces_the_defaults_under_any_declaration():
    measured = report(trial(costing(5, override=Limits()), costing(5, override=Limits(per_run=4))), budgets={})
    labelled = {"tests": {"cart": {"labels": {"edit": {"total": 0}}}}}
    for budgets in ({}, ZERO, labelled):
        assert failures(measured.judge(budgets)) == [("step 2", "per_run")]


def test_a_call_is_limited_without_a_declaration():
    assert not measure(sum, [1, 2], read_budget={"total": 1}, check=False).passed


def test_a_skipped_step_enforces_nothing_but_can_still_break():
    broken = interval(share(problem=("error", "boom")), skipped=True)
    judged = report(trial(costing(5, skipped=True), broken, costing(1, kind="teardown")), budgets=ZERO)
    assert statuses(judged) == ["passed", "skipped", "failed", "failed"]
    assert judged.verdict.tests[0].enforced == 1


@pytest.mark.parametrize("problem", [None, ("incomplete", "a loop")])
def test_an_incomplete_interval_fails_and_keeps_its_costs(problem):
    step = interval(share(attempt(TOTAL, 5), problem=problem), incomplete=True)
    judged = report(trial(step, finished=False), budgets=ZERO)
    assert failures(judged) == [("step 1", "incomplete")]
    assert judged.verdict.tests[0].intervals[1].total == 5


def test_a_bad_override_is_not_replaced_by_the_defaults():
    step = interval(share(attempt(TOTAL, 5), problem=("declaration", "bad")))
    assert failures(report(trial(step, finished=False), budgets=ZERO)) == [("step 1", "declaration")]


@pytest.mark.parametrize(
    "unsound",
    [
        report(),
        Report.merge([]),
        report(cart(), problems=[Problem("error", "boom")]),
        report(trial(finished=False)),
        report(trial(costing(5), finished=False, expect_fail=("total",)), budgets=ZERO),
        report(trial(interval(), accounting=False)).judge({"steps": {"total": 10**6}}),
        report(cart()).judge({"tests": {"basket": {}}}),
        report(cart()).judge({"tests": {"cart": {"labels": {"renamed": {}}}}}),
        report(duet()).judge({}),
    ],
)
def test_what_was_not_checked_never_passes(unsound):
    assert not unsound
    assert len(unsound.failures)
    assert "FAILED" in str(unsound)


def test_an_unmeasured_test_passes_while_no_limit_applies():
    assert report(trial(interval(), accounting=False)).judge({}).passed


def test_a_label_beyond_where_a_test_stopped_is_not_blamed():
    stopped = trial(interval(share(problem=("error", "boom"))), finished=False)
    assert failures(report(stopped, budgets={"tests": {"cart": {"labels": {"later": {}}}}})) == [("step 1", "error")]


@pytest.mark.parametrize("budgets", [None, {"steps": {"totl": 1}}])
def test_judging_by_a_malformed_declaration_raises(budgets):
    with pytest.raises(DeclarationError):
        report(cart()).judge(budgets)


@pytest.mark.parametrize("expected", [("total",), ("per_run",), ("total", "per_run")])
@pytest.mark.parametrize("broken", [(), ("total",), ("per_run",), ("total", "per_run")])
def test_expect_fail_needs_exactly_those_limits(expected, broken):
    judged = report(cart(expect_fail=expected), budgets={"steps": dict.fromkeys(broken, 50)})
    assert judged.passed == (expected == broken)
    assert judged.passed == judged.failures["expected"].all()


def test_expect_fail_does_not_excuse_a_failed_assertion():
    step = interval(share(attempt(CHECK, 5), problem=("assertion", "no")))
    assert not report(trial(step, expect_fail=("total",)), budgets=ZERO).passed


@pytest.mark.parametrize(
    ("policy", "limits", "expected"),
    [
        ("each", {"total": 11}, []),
        ("each", {"total": 10}, [("alice", "total", 11)]),
        ("sum", {"total": 21, "per_run": 10}, []),
        ("sum", {"total": 20}, [("", "total", 21)]),
        ("sum", {"per_run": 9}, [("alice", "per_run", 10), ("bob", "per_run", 10)]),
    ],
)
def test_participants(policy, limits, expected):
    judged = report(duet(), budgets={"aggregate": policy, "steps": limits})
    assert [(each.participant, each.kind, each.measured) for each in judged.verdict.failures] == expected


def test_one_declaration_over_merged_files_may_name_the_tests_of_either():
    merged = Report.merge([report(cart()), report(trial(name="other"))])
    assert failures(merged.judge({"tests": {"cart": {"labels": {"set_qty": {"total": 1}}}}})) == [("step 1", "total")]


LIMITS = some(total=st.integers(0, 24), per_run=st.integers(0, 24))
SCOPES = some(steps=LIMITS, assertions=LIMITS)
RUNS = st.lists(st.tuples(st.sampled_from([TOTAL, SET_QTY]), st.integers(0, 11)), max_size=3)
STEPS = st.tuples(
    st.fixed_dictionaries({"x": RUNS, "y": RUNS}),
    st.sampled_from("abc"),
    st.sampled_from(["action", "assertion"]),
    st.none() | LIMITS,
    st.booleans(),
)


@quick
@given(SCOPES, SCOPES, LIMITS, st.sampled_from(["each", "sum"]), st.lists(STEPS, min_size=1))
def test_against_a_naive_model(module, entry, for_first_label, policy, drawn):
    steps, expected, labels = [], [], {drawn[0][1]: for_first_label}
    for number, (runs, label, kind, own, skipped) in enumerate(drawn, 1):
        shares = [share(*[attempt(*run) for run in runs[who]], who=who) for who in runs]
        override = None if own is None else Limits(**own)
        steps.append(interval(*shares, label=label, kind=kind, override=override, skipped=skipped))

        merged = module | entry
        choices = [own, labels.get(label), merged.get("assertions") if kind == "assertion" else None]
        applied = next(each for each in [*choices, merged.get("steps"), {}] if each is not None)
        totals = {who: sum(count for _, count in runs[who]) for who in runs}
        counts = {
            "total": {"": sum(totals.values())} if policy == "sum" else totals,
            "per_run": {who: max([n for action, n in runs[who] if action == TOTAL], default=0) for who in runs},
        }
        for name, limit in () if skipped else applied.items():
            expected += [(who, f"step {number}", name, limit, n) for who, n in counts[name].items() if n > limit]

    budgets = module | {"aggregate": policy, "tests": {"cart": entry | {"labels": labels}}}
    judged = report(trial(*steps, participants=("x", "y")), budgets=budgets)
    assert sorted(failure[1:6] for failure in judged.verdict.failures) == sorted(expected)
    assert judged.passed == (not expected)
