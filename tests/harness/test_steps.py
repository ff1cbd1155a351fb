import functools
import itertools

import numpy as np
import pytest

from readbudget import Abort, ConflictError, UsageError, cell, computed, effect, handler, patterntest, run, step
from support import failures, passing, report_of, rows, totals


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda: None, "returned None, not steps"),
        (lambda: step.settle(), "not steps"),
        (lambda: [step.settle(), 5], "gave 5 for step 2"),
        (lambda: [[step.settle()]], "not a step"),
        (lambda: [step.action(print)], "handler(fn)"),
        (lambda: [step.assertion(True)], "takes a function"),
        (lambda: [step.render("text")], "takes UI"),
        (lambda: [step.settle(read_budgets={})], "Did you mean 'read_budget'?"),
        (lambda: [step.action(handler(print), index=1)], "kwargs="),
        (lambda: [step.action(handler(print), raises="KeyError")], "exception class"),
        (lambda: [step.settle(by="alice")], "no `participants=`"),
        (lambda: [step.settle(read_budget={}, readBudget={})], "Keep only one"),
    ],
)
def test_what_is_no_script_fails_with_its_cause(body, words):
    report = report_of(body)
    assert not report.passed
    assert words in str(report)


def test_a_declaration_set_as_a_global_by_the_test_is_an_error():
    def test():
        global read_budgets
        read_budgets = {}

    assert report_of(test).failures["kind"].tolist() == ["declaration"]


def test_a_declaration_inside_the_test_is_an_error():
    def test():
        read_budgets = {"steps": {"total": 0}}  # noqa: F841
        return []

    assert report_of(test).failures["kind"].tolist() == ["declaration"]


def falls_off_the_end():
    assert True


@pytest.mark.parametrize(
    ("assertion", "passes"),
    [
        (lambda: lambda: np.True_, True),
        (lambda: falls_off_the_end, True),
        (lambda: lambda: np.False_, False),
        (lambda: lambda: 1, False),
        (lambda: lambda: np.array([True]), False),
        (lambda: cell(None).get, False),
        (lambda: print, False),
    ],
)
def test_what_an_assertion_may_return(assertion, passes):
    assert report_of(lambda: [step.assertion(assertion())]).passed == passes


def returns_what_is_missing(chosen=None):
    return chosen and chosen["name"] == "bob"


def leaves_early(done=True):
    if done:
        return
    return False


def delegates():
    return falls_off_the_end()


def forgot_assert(count=1):
    count == 2  # noqa: B015


def forgot_assert_in_a_loop(counts=(1,)):
    for count in counts:
        count and count in (2, 3), "a message"  # noqa: B018
    assert counts


def forgot_assert_before_all(counts=(1,)):
    all(count == 2 for count in counts)


def forgot_to_return_it(count=1):
    ok = count == 2  # noqa: F841


def finds_nothing(counts=(1,)):
    for count in counts:
        if count == 2:
            return True


def finds_no_fault(counts=(1,)):
    for count in counts:
        if count == 2:
            return False


def hands_on_to_one_that_forgot():
    return forgot_assert()


def compares_to_see_it_raise():
    with pytest.raises(TypeError):
        1 < "a"  # noqa: B015
    try:
        [] in {1}  # noqa: B015
    except TypeError:
        return True


def compares_only_to_decide(counts=(1,)):
    def unused():
        counts == 2  # noqa: B015

    counts == () and unused()
    assert counts != 2


@pytest.mark.parametrize(
    ("assertion", "kinds"),
    [
        (returns_what_is_missing, ["assertion"]),
        (functools.partial(returns_what_is_missing, {}), ["assertion"]),
        (lambda: falls_off_the_end(), ["assertion"]),
        (leaves_early, []),
        (delegates, []),
        (forgot_assert, ["error"]),
        (forgot_assert_in_a_loop, ["error"]),
        (functools.partial(forgot_assert_before_all), ["error"]),
        (forgot_to_return_it, ["error"]),
        (hands_on_to_one_that_forgot, ["error"]),
        (finds_nothing, ["assertion"]),
        (functools.partial(finds_nothing, [2]), []),
        (finds_no_fault, []),
        (compares_to_see_it_raise, []),
        (compares_only_to_decide, []),
    ],
)
def test_an_assertion_must_answer_true_or_not_answer(assertion, kinds):
    assert report_of(lambda: [step.assertion(assertion)]).failures["kind"].tolist() == kinds


def test_a_failed_assertion_shows_its_source_and_what_it_read():
    def test():
        order = cell({"qty": 3})
        double = computed(lambda: order.get()["qty"] * 2, "double")
        yield step.assertion(lambda: double.get() == order.get()["qty"] + order.get().get("extra", 0))

    [message] = report_of(test).failures["message"]
    for words in ("lambda: double.get() ==", "double = 6", "order['qty'] = 3", "order['extra'] is absent"):
        assert words in message


@pytest.mark.parametrize(
    ("raised", "expected", "kinds"),
    [
        (KeyError, LookupError, []),
        (KeyError, (OSError, KeyError), []),
        (Abort, Abort, []),
        (None, KeyError, ["assertion"]),
        (OSError, KeyError, ["error", "assertion"]),
    ],
)
def test_raises(raised, expected, kinds):
    def body():
        if raised:
            raise raised

    assert report_of(lambda: [step.action(handler(body), raises=expected)]).failures["kind"].tolist() == kinds


def raising(error):
    def body():
        raise error

    return handler(body)


@pytest.mark.parametrize(
    ("sent", "options", "kinds"),
    [
        (handler(lambda: None), {"conflicts": 2}, []),
        (handler(lambda: None), {"conflicts": 99, "raises": ConflictError}, []),
        (handler(lambda: None, preflight=lambda: False), {"conflicts": 1, "skip": True}, []),
        (handler(lambda: None, preflight=lambda: False), {"conflicts": 1}, ["error"]),
        (raising(Abort), {"conflicts": 1}, ["error"]),
        (raising(KeyError), {"conflicts": 1, "raises": Exception}, ["error"]),
        (raising(KeyError), {"conflicts": 1}, ["error"]),  # the KeyError alone
    ],
)
def test_conflicts_must_be_used_up(sent, options, kinds):
    assert report_of(lambda: [step.action(sent, **options)]).failures["kind"].tolist() == kinds


@pytest.mark.parametrize("weight", ["none", "attempts", "accesses"])
def test_a_test_that_yields_for_ever_is_stopped(monkeypatch, weight):
    monkeypatch.setattr("readbudget.harness.driving.driver._LEAST_ATTEMPTS", 40_000)

    def test():
        count, numbers = cell(0), cell([1] * 5000)
        for _ in range(1000 * (weight == "attempts")):
            effect(count.get)
        edit = handler(lambda number: count.set(sum(numbers.get()) if weight == "accesses" else number))
        for number in itertools.count():
            yield step.action(edit, number)

    report = report_of(test, max_attempts=40_000)
    steps = {"none": 40_000 // 20, "attempts": 100, "accesses": 1000 + 40_000 * 25 // 5000}[weight]
    assert failures(report) == [(f"step {steps + 1}", "incomplete")]
    assert f"still making steps after {steps:,}" in str(report)


def test_a_list_of_steps_that_never_ends_is_stopped():
    assert "still making steps after 100,000" in str(report_of(lambda: [step.settle() for _ in itertools.count()]))


def test_raises_does_not_excuse_the_events_that_follow():
    def test():
        broken = handler(lambda: {}[0])
        return [step.action(handler(broken.send), raises=KeyError)]

    assert not report_of(test).passed


def test_labels_and_keyword_arguments():
    def test():
        value = cell(0)

        @handler
        def put(*, label):
            value.set(label)

        yield step.action(put, kwargs={"label": 7})
        yield step.assertion(lambda: value.get() == 7)
        yield step.assertion(falls_off_the_end)
        yield step.settle(label="rest")

    assert passing(test).intervals["label"].tolist()[1:] == ["put", "assertion", "falls_off_the_end", "rest"]


def test_a_descriptor_may_create_but_not_write_or_send():
    def script(misuse):
        def test():
            value = cell(0)
            yield step.settle()
            effect(value.get)
            yield step.settle()
            misuse(value)

        return report_of(test)

    assert totals(script(lambda value: None)) == [0, 0, 1]
    assert totals(script(lambda value: cell(1))) == [0, 0, 1, 0]
    assert failures(script(lambda value: value.set(1))) == [("teardown", "error")]
    assert failures(script(lambda value: handler(value.set).send(1))) == [("teardown", "error")]


def test_steps_after_a_failure_still_run_and_a_skipped_step_does_not():
    def test():
        value = cell(0)
        yield step.action(handler(lambda: 1 / 0))
        yield step.action(handler(value.set), 1, skip=True)
        yield step.assertion(lambda: value.get() == 0)

    assert report_of(test).intervals["status"].tolist() == ["passed", "failed", "skipped", "passed"]


def test_a_thousand_like_errors_are_one_failure():
    def test():
        for _ in range(1000):
            effect(lambda: 1 / 0)
        return []

    [message] = report_of(test).failures["message"]
    assert "1,000 times" in message


def test_computeds_that_nothing_demanded_are_named():
    def test():
        numbers = cell([1])
        forgotten = numbers.sum()  # noqa: F841
        effect(computed(numbers.get, "used").get)
        return []

    shown = str(passing(test))
    assert "forgotten" in shown
    assert "used" not in shown


def test_params_go_to_the_test_and_a_misspelt_one_fails():
    def test(size=1):
        effect(computed(lambda numbers=cell([1] * size): sum(numbers.get())).get)  # noqa: B008
        return []

    assert totals(passing(test, params={"size": 5})) == [7]
    assert "Did you mean 'size'?" in str(report_of(test, params={"sise": 5}))


def test_an_unbudgeted_test_is_not_measured_unless_asked():
    report = passing(lambda: [step.assertion(cell(True).get)], accounting=False)
    assert rows(report.attempts, "accesses") == []


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: run(falls_off_the_end),
        lambda: patterntest(falls_off_the_end)(),
        lambda: patterntest(expect_fail="totl"),
        lambda: patterntest(participants="alice"),
        lambda: patterntest(participants=["a", "a"]),
        lambda: run("any.py", timeout=0),
    ],
)
def test_misuse_of_the_api_raises(misuse):
    with pytest.raises(UsageError):
        misuse()
