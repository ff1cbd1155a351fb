import numpy as np
import pytest

from readbudget import Abort, UsageError, cell, computed, effect, handler, patterntest, run, step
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


def test_a_forgotten_yield_is_an_error():
    def test():
        yield step.settle()
        step.assertion(lambda: False)

    assert "would never run" in str(report_of(test))


@pytest.mark.parametrize("returned", [True, False])
def test_a_step_that_a_generator_makes_and_never_yields_is_an_error(returned):
    def test():
        yield step.settle()
        forgotten = [step.assertion(lambda: False, label="forgotten")]
        return forgotten if returned else None

    assert "never yielded: <step.assertion forgotten>" in str(report_of(test))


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
