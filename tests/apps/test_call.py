"""`step.call` itself: its result, its errors, and what it counts."""

import asyncio
import contextlib
import threading
from unittest import mock

import flask
import ipywidgets
import pytest
import sortedcontainers
from werkzeug.exceptions import NotFound

from readbudget import cell, computed, effect, handler, patterntest, run, step, sweep
from readbudget import step as renamed
from support import failures, passing, report_of, rows, totals


def total(numbers, start=0):
    for number in numbers:
        start += number
    return start


def fail(error):
    raise error


def test_the_yield_gives_the_result_and_the_tests_own_code_is_free():
    def helper(numbers):
        return (yield step.call(total, numbers, kwargs={"start": 5}))

    def test():
        numbers = [total([1] * 50) // 50 for _ in range(10)]
        assert (yield from helper(numbers)) == 15
        assert (yield step.call(lambda: numbers)) is numbers
        assert (yield step.call(total, numbers, skip=True)) is None
        assert (yield step.settle()) is None
        total(numbers)

    report = passing(test)
    assert totals(report) == [0, 10, 0, 0, 0]  # a turn of the loop for each number
    assert report.intervals["label"].tolist()[1:3] == ["total", "call"]


def test_a_generator_is_drained_and_a_coroutine_awaited():
    async def later(numbers):
        await asyncio.sleep(0)
        return total(numbers)

    def test():
        assert (yield step.call(lambda: (each for each in "abc"))) == ["a", "b", "c"]
        assert (yield step.call(later, [1, 2])) == 3

    assert totals(passing(test)) == [0, 3, 1 + 2]  # the call of `sleep`, and two turns


def test_an_earlier_generator_is_counted_if_the_tests_own_code_uses_step_call():
    def doubled():
        for number in [1, 2, 3]:
            yield 2 * number

    def summing(numbers):
        yield step.call(sum, numbers)

    def under_another_name():
        numbers = doubled()
        yield renamed.call(sum, numbers)

    def only_in_words():
        """It says step.call, and uses another `call`."""
        numbers, _ = doubled(), mock.call
        yield from summing(numbers)

    assert not report_of(under_another_name).verdict.tests[0].uncounted
    assert report_of(only_in_words).verdict.tests[0].uncounted


def test_calls_and_reactive_steps_share_a_test():
    def test():
        value = cell(1)
        effect(computed(value.get).get)
        result = yield step.call(total, [1, 2, 3])
        yield step.action(handler(value.set), result)
        yield step.assertion(lambda: value.get() == 6)

    attempts = passing(test).attempts
    assert attempts["attempt"].tolist() == list(range(1, len(attempts) + 1))


def test_a_call_is_outside_any_transaction():
    assert failures(report_of(lambda: [step.call(cell(1).get)])) == [("step 1", "error")]


def test_each_participant_calls_for_itself():
    def test(who):
        assert (yield step.call(total, [1] * len(who))) == len(who)

    assert rows(passing(test, participants=["alice", "bob"])["step 1"], "participant", "accesses") == [
        ("alice", 5),
        ("bob", 3),
    ]


def clicked(callback):
    button = ipywidgets.Button()
    button.on_click(callback)
    return button.click


@pytest.mark.parametrize("make", [lambda fn: fn, clicked], ids=["directly", "in a swallowed callback"])
@pytest.mark.parametrize(
    ("raised", "expected", "kinds"),
    [
        (KeyError, None, ["error"]),
        (KeyError, LookupError, []),
        (None, KeyError, ["assertion"]),
        (None, None, []),
    ],
)
def test_raises(make, raised, expected, kinds):
    call = make(lambda *_: raised and fail(raised))
    assert report_of(lambda: [step.call(call, raises=expected)]).failures["kind"].tolist() == kinds


@pytest.mark.parametrize("expected", [None, NotFound])
def test_an_error_that_steers_the_framework_may_be_expected_or_not(expected):
    app = flask.Flask("shop")
    app.get("/")(lambda: flask.abort(404))
    passing(lambda: [step.call(app.test_client().get, "/", raises=expected)])


def test_a_built_in_pays_on_the_line_of_its_step():
    report = passing(lambda: [step.call(sum, [1, 2, 3])])
    assert rows(report.lines, "accesses") == [(3,)] and "step.call(sum" in report.lines["text"][0]


def test_the_yield_gives_an_expected_error():
    def test():
        error = yield step.call(fail, KeyError("pear"), raises=KeyError)
        assert error.args == ("pear",)

    passing(test)


def test_a_failed_call_ends_the_test_only_if_its_result_is_needed():
    left = []

    def test():
        with contextlib.ExitStack() as leaving:
            leaving.callback(left.append, "closed")
            yield step.call(fail, KeyError)
            _, _ = yield step.call(fail, SystemExit)
            yield step.settle()

    assert failures(report_of(test)) == [("step 1", "error"), ("step 2", "error")]
    assert left == ["closed"]


def test_a_loop_in_another_thread_takes_none_of_a_callbacks_accesses():
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def send(_):  # as a kernel's output thread is woken when a widget changes
        total([1] * 100)
        asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result()

    try:
        report = passing(lambda: [step.call(clicked(send))])
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
    assert report.attempts.query("kind == 'callback'")["accesses"].item() >= 100


def test_like_errors_of_a_callback_are_one_failure():
    click = clicked(lambda _: 1 / 0)
    [message] = report_of(lambda: [step.call(lambda: [click() for _ in range(30)])]).failures["message"]
    assert "(30 times) raised ZeroDivisionError" in message


def test_libraries_are_looked_into_only_when_asked():
    def cost(**options):
        ordered = sortedcontainers.SortedList(range(100))
        return totals(passing(lambda: [step.call(lambda: ordered.bisect(50), **options)]))[1]

    assert cost() < cost(libraries=["sortedcontainers"]) == cost(libraries=True)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: step.call(total([1])), "without calling it"),
        (lambda: step.call(handler(total)), "use `step.action`"),
        (lambda: step.call(total, [1], start=2), "kwargs="),
        (lambda: step.call(total, [1], libraries="sqlalchemy"), "libraries"),
    ],
)
def test_misuse_fails_the_test_and_names_the_remedy(make, words):
    report = report_of(lambda: [make()])
    assert not report.passed and words in str(report)


def test_an_unmeasured_call_still_fails_for_its_callbacks():
    report = report_of(lambda: [step.call(clicked(lambda _: 1 / 0))], accounting=False)
    assert failures(report) == [("step 1", "error")] and report.attempts.empty


def test_a_sweep_counts_a_call_once():
    @patterntest
    def test(n):
        yield step.call(lambda numbers: [total(numbers) for _ in numbers], [1] * n)

    result = sweep(test, n=[10, 20, 40])
    assert result.growth[["growth", "plain_work"]].values.tolist() == [["constant", False], ["quadratic", False]]
    assert totals(result.reports[10]) == totals(run(test, params={"n": 10})) == [0, 10 + 10 * 10]
