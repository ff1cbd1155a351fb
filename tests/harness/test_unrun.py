"""Steps that would never run fail the test, and the nearest correct programs do not."""

import contextlib
import functools
import inspect
import itertools
from types import FunctionType

import pytest

from readbudget import PatternError, step
from support import passing, report_of


def checks():
    yield step.assertion(lambda: True)


def more_checks():
    return checks()


def careless():
    yield step.settle()
    checks()


def returning():
    yield step.settle()
    return checks()


def listed():
    return [step.assertion(lambda: True)]


def logged(fn):
    @functools.wraps(fn)
    def wrapper():
        return fn()

    return wrapper


@logged
def decorated():
    yield step.settle()


class Page:
    def log_in(self):
        yield step.settle()

    def visit(self):
        checks()
        yield step.settle()


class GuestPage(Page):
    def log_in(self):
        yield from super().log_in()


def into_an_annotated_variable():
    unused: object = checks()  # noqa: F841
    yield step.settle()


def a_global_helper():
    checks()
    yield step.settle()


def a_nested_helper_after_the_last_step():
    yield step.settle()

    def helper():
        yield from checks()

    helper()


def a_helper_in_a_test_with_no_steps():
    def helper():
        yield step.settle()

    helper()
    return []


def inside_a_method():
    yield from Page().visit()


def inside_a_helper():
    yield from careless()


def through_a_plain_function():
    more_checks()
    yield step.settle()


def through_a_decorator():
    decorated()
    yield step.settle()


def in_a_comprehension():
    [checks() for _ in range(2)]
    yield step.settle()


def into_an_unused_variable():
    unused = checks()  # noqa: F841
    yield step.settle()


def returned_by_a_helper():
    yield from returning()


def returned_in_a_variable():
    rest = checks()
    yield step.settle()
    return rest


@pytest.mark.parametrize(
    "test",
    [
        a_global_helper,
        a_nested_helper_after_the_last_step,
        a_helper_in_a_test_with_no_steps,
        into_an_annotated_variable,
        inside_a_method,
        inside_a_helper,
        through_a_plain_function,
        through_a_decorator,
        in_a_comprehension,
        into_an_unused_variable,
        returning,
        returned_by_a_helper,
        returned_in_a_variable,
    ],
)
def test_a_dropped_generator_of_steps_is_an_error(test):
    [message] = report_of(test).failures["message"]
    assert "Write `yield from " in message


def test_the_helpers_of_another_module_are_searched_too():
    namespace = {"step": step, "more_checks": more_checks}
    assert "`checks` at" in str(report_of(FunctionType(through_a_plain_function.__code__, namespace)))


def test_the_message_names_the_helper_and_its_line():
    line = a_global_helper.__code__.co_firstlineno + 1
    assert f"`checks` at test_unrun.py:{line} never ran" in str(report_of(a_global_helper))


def kept_by_a_generator():
    listed()
    yield step.settle()


def with_yield_forgotten():
    step.assertion(lambda: True)
    yield step.settle()


def returned_by_a_generator():
    yield step.settle()
    return listed()


def left_out_of_a_list():
    listed()
    return [step.settle()]


def left_out_of_an_iterator():
    return itertools.islice([step.settle(), *listed()], 1)


@pytest.mark.parametrize(
    "test",
    [with_yield_forgotten, kept_by_a_generator, returned_by_a_generator, left_out_of_a_list, left_out_of_an_iterator],
)
def test_a_dropped_step_is_an_error(test):
    assert "never yielded or returned: <step.assertion assertion> at test_unrun.py:" in str(report_of(test))


def test_a_step_as_a_statement_raises_even_outside_a_run():
    with pytest.raises(PatternError, match="would never run"):
        step.settle()


def run_at_once(fn):
    return functools.wraps(fn)(lambda: list(fn()))


@run_at_once
def fill_cache():
    yield "an app's own generator"


@contextlib.contextmanager
def resource():
    yield


def every_way_of_running_a_helper(flag=False):
    yield from checks()
    for each in checks():  # noqa: UP028
        yield each
    later = checks()
    yield from later
    rest = yield from returning()
    yield from rest
    yield from more_checks()
    yield from GuestPage().log_in()
    yield from [*Page().log_in(), *listed()]
    if flag:
        yield from checks()
    fill_cache()
    with resource():
        yield from decorated()
    for helper in (lambda: None, checks):
        if inspect.isgeneratorfunction(helper):
            yield from helper()
        else:
            helper()


def a_name_that_shadows_a_helper(checks=lambda: None):
    checks()
    return more_checks()


def a_step_given_twice():
    return listed() * 2


@pytest.mark.parametrize(
    "test", [every_way_of_running_a_helper, a_name_that_shadows_a_helper, a_step_given_twice, more_checks]
)
def test_helpers_that_do_run_raise_no_alarm(test):
    passing(test)


def test_each_participant_may_make_a_step_that_another_takes():
    assert report_of(lambda who: [step.settle(by="alice")], participants=["alice", "bob"]).passed
