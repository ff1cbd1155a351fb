"""A validator or preflight says no with a falsy answer, and yes with any other answer or with none."""

import contextlib
import cProfile
import functools
import gc
import re
import sys

import pytest

from readbudget import cell, handler, patterntest, step, sweep
from readbudget.reactive.engine.answers import NO_ANSWER, answer_of
from support import passing, report_of


def raises_or_says_nothing(value):
    if value is None:
        raise ValueError


def only_says_no(value):
    if value is None:
        return False


def leaves_early(value):
    if value:
        return
    return re.fullmatch("[a-z]+", value)


def matches_or_falls_off(value):
    if value.isdigit():
        return re.fullmatch("[a-z]+", value)


def looks_up_or_falls_off(value):
    if value.isdigit():
        return {value: None}[value]


def spells_out_none(value):
    if value.isdigit():
        return None


def recovers(value):
    try:
        return raises_or_says_nothing(None)
    except ValueError:
        pass


def decorated(fn):
    @functools.wraps(fn)
    def wrapper(*args):
        return fn(*args)

    return wrapper


def timed(fn):
    def wrapper(*args):
        result = fn(*args)
        raises_or_says_nothing("afterwards")
        return result

    return wrapper


def in_a_block(check):
    def checked(value):
        with contextlib.nullcontext():
            return check(value)

    return checked


def none_in_a_block(value):
    with contextlib.nullcontext():
        if value.isdigit():
            return None


def none_on_a_branch(value):
    return True if value.isalpha() else None


def keeps_a_none(value):
    found = True if value.isdigit() else None
    raises_or_says_nothing([found])


def logs_first(value):
    match = re.compile("[a-z]+").fullmatch(value)
    raises_or_says_nothing(value)
    return match


def asks_for_the_type(value):
    if type(value) is not str:
        raise TypeError


class Checker:
    def __call__(self, value):
        raises_or_says_nothing(value)


SILENT = {
    "raises or says nothing": raises_or_says_nothing,
    "only says no": only_says_no,
    "a bare return": leaves_early,
    "a path with no return": matches_or_falls_off,
    "another": looks_up_or_falls_off,
    "ends in four letters": spells_out_none,
    "after an error": recovers,
    "handed on by a lambda": lambda value: raises_or_says_nothing(value),
    "handed on after other calls": lambda value: len(value) and matches_or_falls_off(value.strip()),
    "decorated twice": decorated(decorated(only_says_no)),
    "a partial": functools.partial(only_says_no),
    "an object": Checker(),
    "through a variable": timed(only_says_no),
    "out of a block": in_a_block(raises_or_says_nothing),
    "past a return in a block": none_in_a_block,
    "with a None that is not returned": keeps_a_none,
    "on one branch": lambda value: raises_or_says_nothing(value) if value else False,
    "rewritten": lambda value: asks_for_the_type(value),
}
NO = {
    "a match that fails": lambda value: re.fullmatch("[a-z]+", value),
    "a builtin": re.compile("[a-z]+").fullmatch,
    "a path with a return": matches_or_falls_off,
    "another": looks_up_or_falls_off,
    "None spelt out": spells_out_none,
    "decorated": decorated(matches_or_falls_off),
    "cut short": lambda value: {}.get(value) and raises_or_says_nothing(value),
    "a search": lambda value: next((letter for letter in value if letter.isalpha()), None),
    "through a variable": timed(matches_or_falls_off),
    "out of a block": in_a_block(re.compile("[a-z]+").fullmatch),
    "None on a branch": none_on_a_branch,
    "None in a block": none_in_a_block,
    "after a call that says nothing": logs_first,
    "zero": lambda value: sum(map(str.isalpha, value)),
    "empty": lambda value: value.strip("123"),
}


@pytest.mark.parametrize("case", SILENT)
def test_what_is_no_answer(case):
    assert answer_of(SILENT[case], "abc") is NO_ANSWER


@pytest.mark.parametrize("case", NO)
def test_what_is_a_no(case):
    assert not answer_of(NO[case], "123")


@pytest.mark.parametrize("calls", [False, True])
def test_the_answers_are_the_same_while_functions_are_rewritten(calls):
    seen = []

    def ask():
        for _ in range(2):  # the first call of each goes through a stub
            seen.extend(case for case, check in SILENT.items() if answer_of(check, "abc") is not NO_ANSWER)
            seen.extend(f"no: {case}" for case, check in NO.items() if answer_of(check, "123"))

    def swept(n=1):
        yield step.action(handler(ask))

    def calling():
        yield step.call(len, [])
        yield step.action(handler(ask))

    passing(calling) if calls else sweep(patterntest(swept), n=[1, 2, 4]).check()
    assert seen == []


def test_a_watcher_of_the_garbage_collector_is_not_taken_for_the_answer():
    thresholds = gc.get_threshold()
    gc.callbacks.append(says_nothing := lambda phase, info: raises_or_says_nothing("abc"))
    try:
        gc.set_threshold(1)
        wrong = [case for case, check in NO.items() if answer_of(check, "123")]
        wrong += [case for case, check in SILENT.items() if answer_of(check, "abc") is not NO_ANSWER]
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(says_nothing)
    assert wrong == []


def test_a_validator_that_forgot_its_return_is_an_error():
    def positive(value):
        value > 0  # noqa: B015

    def test():
        yield step.action(handler(cell(1, validate=positive).set), -1)

    assert "`positive` discards a comparison" in str(report_of(test))


def test_the_users_profiler_goes_on():
    def after():
        pass

    with cProfile.Profile() as profile:
        assert answer_of(SILENT["decorated twice"], "abc") is NO_ANSWER
        after()
    assert after.__code__ in {entry.code for entry in profile.getstats()}
    assert sys.getprofile() is None


@pytest.mark.parametrize("check", [NO["a match that fails"], matches_or_falls_off, NO["zero"]])
def test_validators_and_preflights_go_by_the_answer(check):
    def test():
        name, free = cell("a", validate=check), cell("a")
        for value in ("b", "123"):
            yield step.action(handler(free.set, preflight=check), value)
            yield step.action(handler(name.set), value, raises=ValueError if value == "123" else None)
        yield step.assertion(lambda: (name.get(), free.get()) == ("b", "b"))

    passing(test)
