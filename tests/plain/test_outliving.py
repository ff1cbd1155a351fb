"""Work that a call leaves for later is no pass, but an idle worker is no work."""

import asyncio
import contextlib
import dataclasses
import itertools
import logging
import multiprocessing.pool
import queue
import threading
import time
from collections import UserList
from concurrent.futures import ThreadPoolExecutor

import flask
import pytest

from readbudget import measure, measure_async
from readbudget.plain import outliving
from readbudget.plain.counting import kept_ready

BUDGET = {"read_budget": {"total": 10**6}, "libraries": False, "check": False}


def names_in(report):
    names = [each.name for each in report.measurement.tests[0].intervals[0].uncounted]
    assert report.passed == (not names), report
    return names


def scan(n=100):
    for _ in range(n):
        pass


def waits(event, begun=int):
    begun()
    event.wait()


@pytest.fixture
def exits():
    with contextlib.ExitStack() as stack:
        yield stack


def started(exits, thread):
    thread.start()
    exits.callback(getattr(thread, "cancel", int))


def called_back(exits, event):
    begun = threading.Event()
    threading.Thread(target=any, args=[map(waits, [event], [begun.set])]).start()
    begun.wait()


def queued(exits, event):
    pool = exits.enter_context(ThreadPoolExecutor(1))
    pool.submit(event.wait), pool.submit(scan)


def queued_in_a_thread_pool(exits, event, give=lambda pool: pool.apply_async(scan)):
    pool = exits.enter_context(multiprocessing.pool.ThreadPool(1))
    pool.apply_async(event.wait), give(pool)


@pytest.mark.parametrize(
    ("starts", "names"),
    [
        (lambda exits, event: started(exits, threading.Thread(target=waits, args=[event])), ["waits"]),
        (called_back, ["waits"]),
        (lambda exits, event: started(exits, threading.Timer(60, scan)), ["scan"]),
        (queued, ["scan"]),
        (queued_in_a_thread_pool, ["scan"]),
        (lambda *given: queued_in_a_thread_pool(*given, lambda pool: pool.imap(scan, [1, 2])), ["scan"]),
        (lambda *given: queued_in_a_thread_pool(*given, lambda pool: pool.imap_unordered(scan, [1, 2], 2)), ["scan"]),
        (lambda exits, event: list(exits.enter_context(multiprocessing.pool.ThreadPool(1)).imap(scan, [1, 2])), []),
        (lambda exits, event: started(exits, threading.Thread(target=event.wait)), []),
        (lambda exits, event: exits.enter_context(ThreadPoolExecutor()).submit(scan).result(), []),
    ],
)
def test_a_threads_work_is_named_if_it_outlasts_the_call(exits, starts, names, monkeypatch):
    monkeypatch.setattr(outliving, "_GRACE", 10)
    report = measure(starts, exits, event := threading.Event(), **BUDGET)
    event.set()
    assert names_in(report) == names


def test_a_thread_that_gets_the_id_of_an_earlier_one_is_named(monkeypatch):
    def start():
        first.set(), earlier.join()
        time.sleep(0.01)  # for the system to free its id
        called_back(None, second)

    monkeypatch.setattr(outliving, "_GRACE", 10)
    first, second, begun = (threading.Event() for _ in range(3))
    (earlier := threading.Thread(target=waits, args=[first, begun.set])).start()
    begun.wait()
    report = measure(start, **BUDGET)
    second.set()
    assert names_in(report) == ["waits"]


def test_a_thread_that_soon_ends_or_waits_for_a_job_is_counted(monkeypatch):
    def work():
        while n := jobs.get():
            scan(n)

    def start():
        jobs.put(1000)
        threading.Thread(target=work).start(), threading.Timer(0.01, scan, [5000]).start()

    monkeypatch.setattr(outliving, "_GRACE", 10_000)
    jobs = queue.Queue()
    report = measure(start, **BUDGET)
    jobs.put(0)
    assert not names_in(report) and 6000 < report.attempts["accesses"].sum() < 6100


async def later():
    await asyncio.sleep(60)


async def serves(jobs):
    await jobs.get()


async def cancelled():
    asyncio.create_task(later()).cancel()


async def idle():
    task = asyncio.create_task(serves(asyncio.Queue()))
    await asyncio.sleep(0)
    return task


@pytest.mark.parametrize("on_its_own_loop", [False, True])
@pytest.mark.parametrize(
    ("starts", "names"),
    [
        (lambda: asyncio.create_task(later()), ["later"]),
        (lambda: asyncio.create_task(asyncio.wait_for(later(), 60)), ["later"]),
        (lambda: asyncio.get_running_loop().call_later(60, scan), ["scan"]),
        (lambda: asyncio.get_running_loop().call_soon(scan), []),
        (lambda: asyncio.get_running_loop().call_later(60, scan).cancel(), []),
        (lambda: asyncio.create_task(asyncio.sleep(60)), []),
        (lambda: asyncio.create_task(cancelled()), []),
        (lambda: asyncio.create_task(idle()), []),
    ],
)
def test_a_task_is_named_if_it_outlasts_the_call(starts, names, on_its_own_loop):
    async def call():
        kept.append(starts())
        for _ in range(4):
            await asyncio.sleep(0)

    kept = []
    report = measure(call, **BUDGET) if on_its_own_loop else asyncio.run(measure_async(call, **BUDGET))
    assert names_in(report) == names


def test_a_task_that_an_async_generator_leaves_is_named():
    async def yields():
        yield asyncio.create_task(later()).get_name()

    assert names_in(measure(yields, **BUDGET)) == ["later"]


def numbers():
    yield from range(10)


@dataclasses.dataclass(slots=True)
class Page:
    rows: object


def begun(items, count=1):
    return list(itertools.islice(items, count)), items


@pytest.mark.parametrize(
    ("returns", "names"),
    [
        (lambda: (1, numbers()), ["numbers"]),
        (lambda: {"pages": [Page(enumerate(numbers()))]}, ["numbers"]),
        (lambda: Page(UserList([numbers()])), ["numbers"]),
        (lambda: begun(numbers()), ["numbers"]),
        (lambda: [numbers(), *([each] for each in range(20_000))], ["numbers"]),
        (lambda: [map(scan, [1])], ["scan"]),
        (lambda: [iter(scan, None)], ["scan"]),
        (lambda: [[itertools.starmap(scan, [()])], *([each] for each in range(20_000))], ["scan"]),
        (lambda: begun(numbers(), 11), []),
        (lambda: [map(str, [1]), scan, logging.getLogger()], []),
    ],
)
def test_a_generator_inside_the_result_is_named(returns, names):
    assert names_in(measure(returns, **BUDGET)) == names


@pytest.mark.parametrize("wrap", [iter, flask.stream_with_context])
def test_a_streamed_response_is_named_unless_the_client_reads_it(wrap):
    def lines():
        yield from "abc"

    app = flask.Flask(__name__)
    app.get("/")(lambda: wrap(lines()))
    assert measure(app.test_client().get, "/", kwargs={"buffered": True}, **BUDGET).passed
    unread = measure(app.test_client().get, "/", **BUDGET)
    unread.value.close()  # left to the collector, it would leave its context in the middle of another request
    assert not unread.passed


def test_a_generator_that_only_passes_through_is_not_named():
    assert not names_in(measure(list, [numbers()], **BUDGET))
    with kept_ready():
        assert not names_in(measure(list, begun(numbers()), **BUDGET))
