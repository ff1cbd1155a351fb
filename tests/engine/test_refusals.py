"""Reads that cannot be counted, and retries that cannot be right, fail the test. Their correct neighbours pass."""

import contextlib
import dataclasses
import io
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from readbudget import PatternError, cell, computed, handler, mount, shared, step
from support import failures, passing, report_of


def test_a_computed_is_not_run_on_another_thread_and_its_reader_recovers():
    def test():
        a = cell(1)
        double = computed(lambda: 2 * a.get())

        @computed
        def total():
            with ThreadPoolExecutor(2) as pool:
                return pool.submit(double.get).result()

        mount(total)
        yield step.settle()
        yield step.assertion(lambda: double.get() == 2)
        yield step.assertion(lambda: total.get() == 2)

    report = report_of(test)
    assert failures(report) == [("initialization", "error")]
    assert "`double` was read from another thread" in str(report)


def test_joined_threads_may_read_stored_data_and_a_pool_may_stay():
    def test():
        a, b = cell(1), cell(10)
        total = mount(computed(lambda: sum(pool.map(lambda each: each.get(), [a, b]))))
        yield step.action(handler(a.set), 2)
        yield step.assertion(lambda: total.get() == 2 + 10)

    with ThreadPoolExecutor(2) as pool:
        passing(test)


def swallowing(rows):
    async def load():
        with contextlib.suppress(Exception):
            sum(rows.get())

    return load


def read_late(rows):
    time.sleep(0.05)
    rows.get()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    "make",
    [
        swallowing,
        lambda rows: lambda: threading.Thread(target=read_late, args=[rows]).start(),
        lambda rows: lambda: ThreadPoolExecutor().submit(read_late, rows),
    ],
    ids=["caught", "in a thread that is not joined", "in a pool that is not waited for"],
)
def test_a_refused_read_fails_its_step_wherever_its_error_goes(make):
    def test():
        rows = cell([1])
        yield step.action(handler(make(rows)))
        yield step.settle()

    report = report_of(test)
    assert failures(report) == [("step 1", "error")]
    assert "`rows` was read outside a transaction" in str(report)


def test_so_does_a_refused_write():
    def test():
        saved = cell(False)

        async def save():
            with contextlib.suppress(Exception):
                saved.set(True)

        yield step.action(handler(save))

    assert "written outside a transaction" in str(report_of(test))


@pytest.mark.parametrize("expected", [None, PatternError])
def test_a_refused_read_that_is_not_caught_is_one_failure_and_can_be_expected(expected):
    def test():
        rows = cell([1])

        async def load():
            rows.get()

        yield step.action(handler(load), raises=expected)

    assert len(failures(report_of(test))) == (0 if expected else 1)


@dataclasses.dataclass
class Order:
    lines: list
    lock: object = dataclasses.field(default_factory=threading.Lock)


ARGUMENTS = {
    "an iterator": (lambda: iter([1, 2]), next),
    "a generator": (lambda: (each for each in [1, 2]), next),
    "a list": (lambda: [1, 2], list.pop),
    "a nested list": (lambda: {"a": ([1],)}, lambda given: given["a"][0].append(2)),
    "an object": (lambda: Order([1]), lambda given: given.lines.clear()),
    "an array": (lambda: np.zeros(3), lambda given: given.fill(1)),
    "a buffer": (lambda: io.StringIO("text"), lambda given: given.read()),
}


@pytest.mark.parametrize("case", ARGUMENTS)
def test_a_retry_is_refused_only_if_the_first_try_changed_an_argument(case):
    make, change = ARGUMENTS[case]

    def test():
        rows = cell([1])
        yield step.action(handler(change), make())
        yield step.action(handler(lambda given, view: view.append(1)), make(), rows.get(), conflicts=2)
        yield step.action(handler(lambda given: change(given)), make(), conflicts=1)

    report = report_of(test)
    assert failures(report) == [("step 3", "error")]
    assert "changed or used up an argument" in str(report)


def test_a_conflict_between_participants_checks_the_arguments_too():
    def test(_):
        numbers = shared("numbers", [])
        yield step.action(handler(lambda source: numbers.get().append(next(source))), itertools.count())

    assert "used up an argument" in str(report_of(test, participants=["ann", "bob"]))


@pytest.mark.parametrize("lines", [False, True])
def test_a_threads_read_during_a_nested_run_is_refused(lines):
    def test():
        a, b, begun, read = cell(1), cell(10), threading.Event(), threading.Event()

        def work():
            begun.wait()
            try:
                return a.get()
            finally:
                read.set()

        inner = computed(lambda: (begun.set(), read.wait(), b.get())[-1])

        @computed
        def total():
            with ThreadPoolExecutor(1) as pool:
                future = pool.submit(work)
                return inner.get() + future.result()

        mount(total)
        return []

    assert "could belong to either" in str(report_of(test, lines=lines))


def test_a_computed_may_be_read_beside_threads_and_use_threads_of_its_own():
    def test():
        a, b = cell(1), cell(10)

        @computed
        def inner():
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(b.get).result()

        @computed
        def total():
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(a.get).result() + inner.get()

        mount(total)
        yield step.action(handler(a.set), 2)
        yield step.action(handler(b.set), 20)
        yield step.assertion(lambda: total.get() == 2 + 20)

    passing(test)
