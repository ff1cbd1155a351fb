"""Work that is done out of sight, or that a warm-up has used up, is no pass."""

import copy
import dataclasses
import functools
import io
import itertools
import multiprocessing
import multiprocessing.pool
import operator
import os
import pickle
import pkgutil
import queue
import re
import signal
import socket
import sqlite3
import threading
import zoneinfo
from collections import deque
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from unittest import mock

import cloudpickle
import pandas as pd
import pytest

from readbudget import UsageError, measure, step, sweep
from support import report_of, uncounted

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


def repeats(ids=()):
    return [each for each in ids if ids.count(each) > 1]


@functools.cache
def cached(n):
    return n


@dataclasses.dataclass
class Row:
    size: int = 0

    def grown(self):
        return self.size + 1


@dataclasses.dataclass
class Record:
    size: int = 0


class Model:
    def __init__(self):
        self.weights = []

    @property
    def size(self):
        return len(self.weights)


class Copy:
    def __init__(self, other=None):
        self.rows = list(other.rows) if other else []


class Worker(FORK.Process):
    def run(self):
        pass


@pytest.fixture(scope="module")
def pool():
    with FORK.Pool(1) as made:
        yield made


@pytest.fixture(scope="module")
def executor():
    with ProcessPoolExecutor(1, FORK) as made:
        yield made


def run_process(process):
    process.start()
    process.join()


SENDS = [
    (lambda pool, _: pool.apply(repeats, ([1],)), ["repeats"]),
    (lambda pool, _: pool.map(func=repeats, iterable=[[1]]), ["repeats"]),
    (lambda pool, _: list(pool.imap_unordered(functools.partial(repeats), [[1]])), ["repeats"]),
    (lambda pool, _: pool.map(operator.call, [repeats]), ["repeats"]),
    (lambda pool, _: pool.apply(Row().grown), ["Row.grown"]),
    (lambda _, executor: executor.submit(len, pickle.dumps(repeats)).result(), ["repeats"]),  # as Dask does
    (lambda _, executor: executor.submit(cached, 1).result(), ["cached"]),
    (lambda _, executor: list(executor.map(repeats, [[1]])), ["repeats"]),
    (lambda *_: run_process(FORK.Process(target=repeats)), ["repeats"]),
    (lambda *_: run_process(Worker()), ["Worker.run"]),
    (lambda *_: FORK.Pool(1, initializer=repeats).terminate(), ["repeats"]),
    (lambda pool, _: pool.map(repr, [Row()]), ["Row.grown"]),
    (lambda _, executor: executor.submit(str, Model()).result(), ["Model.__init__", "Model.size"]),
    (lambda pool, _: pool.apply(len, [[Copy(), Copy]]), ["Copy.__init__"]),
    (lambda pool, _: pool.map(repr, [Record()]), []),
    (lambda pool, _: pool.map(operator.call, [Model]), ["Model.__init__", "Model.size"]),  # as joblib sends a class
    (lambda pool, _: pool.map(os.system, ["true"]), []),
    (lambda pool, _: pool.apply_async(list, ([1],), callback=repeats).get(), []),
    (lambda *_: multiprocessing.pool.ThreadPool(1).map(repeats, [[1]]), []),
    (lambda *_: ThreadPoolExecutor(1).submit(repeats, [1]).result(), []),
    (lambda _, executor: sweep(repeats, args=lambda n: ([0] * n,), n=[1, 2], executor=executor), []),
]


@pytest.mark.parametrize(("sends", "names"), SENDS)
def test_a_function_of_the_users_is_named_if_it_goes_to_another_process(pool, executor, sends, names):
    assert uncounted(sends, pool, executor) == names
    assert not hasattr(multiprocessing.reduction.ForkingPickler, "reducer_override")


def sent_down_a_socket(value, pickler=pickle):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"header" + pickle.dumps({"job": pickler.dumps(value)}))


def in_a_fork(job):
    if not (child := os.fork()):
        job()
        os._exit(0)
    os.waitpid(child, 0)


LEAVES = [
    (lambda: sent_down_a_socket([Record(), functools.partial(repeats)]), ["repeats"]),
    (lambda: sent_down_a_socket([Row(), len]), ["Row.grown"]),
    (lambda: sent_down_a_socket(Row().__sizeof__), ["Row.grown"]),
    (lambda: sent_down_a_socket([Row(), operator.methodcaller("grown")]), ["Row.grown"]),
    (lambda: sent_down_a_socket(lambda: 0, cloudpickle), ["<lambda>.<lambda>"]),
    (
        lambda: sent_down_a_socket(
            [Row(), "repeats", {"grown": {1}}, re.compile("a"), signal.SIGINT, type(None)], cloudpickle
        ),
        [],
    ),
    (lambda: sent_down_a_socket([Row(), zoneinfo.ZoneInfo("UTC")]), []),  # a method of its class makes it
    (lambda: sent_down_a_socket(hash(cloudpickle.dumps([repeats, lambda: 0]))), []),
    (lambda: copy.deepcopy(pickle.loads(pickle.dumps(repeats))), []),
    (lambda: in_a_fork(repeats), ["in_a_fork"]),
    (lambda: run_process(FORK.Process(target=operator.methodcaller("grown"), args=[Row()])), ["Row.grown"]),
    (lambda: run_process(FORK.Process(target=repr, args=[[1]])), []),
]


@pytest.mark.parametrize(("leaves", "names"), LEAVES)
def test_code_is_named_if_a_pickle_or_a_fork_takes_it_away(leaves, names):
    assert uncounted(leaves) == names


@pytest.mark.parametrize("options", [{}, {"autospec": True}])
@pytest.mark.parametrize("name", ["subprocess.Popen", "socket.socket", "threading.Thread.start"])
def test_a_mock_of_a_way_out_is_left_alone(name, options):
    with mock.patch(name, **options) as fake:
        assert measure(pkgutil.resolve_name, name, libraries=False).value is fake
    assert uncounted(sent_down_a_socket, repeats) == ["repeats"]


def test_handing_over_a_job_costs_what_any_other_call_does(executor):
    report = measure(lambda ids: executor.submit(sum, ids).result(), [1] * 100)
    assert 100 < report.attempts["accesses"].sum() < 110


def numbers(closed):
    try:
        for each in range(10):  # noqa: UP028
            yield each
    finally:
        closed.append(True)


@pytest.mark.parametrize("started", [False, True])
@pytest.mark.parametrize("wrap", [itertools.chain, lambda items: itertools.islice(items, 3), enumerate])
def test_an_earlier_generator_is_named_inside_another_iterator_if_it_runs(wrap, started):
    def held(closed):
        wrapped = wrap(numbers(closed))
        if started:
            next(wrapped)
        return [wrapped]

    assert uncounted(lambda box: list(box.pop()), held([])) == ["numbers"]

    def drops(box):
        box.clear()
        assert bool(closed) == started

    assert uncounted(drops, held(closed := [])) == []


def test_a_function_that_another_thread_was_running_is_named_in_a_note():
    def poll():
        begun.set()
        stop.wait()

    begun, stop = threading.Event(), threading.Event()
    (thread := threading.Thread(target=poll)).start()
    begun.wait()
    report = measure(repeats, [1], read_budget={"total": 10})
    as_a_step = report_of(lambda: [step.call(repeats, [1])])
    stop.set()
    thread.join()
    for each in report, as_a_step:
        assert each.passed and ".poll (test_elsewhere.py:" in str(each).partition("already running")[2]
    assert ".poll" not in str(measure(repeats, [1]))


def cursor(query=""):
    return sqlite3.connect(":memory:").execute(query)


@pytest.mark.parametrize(
    "make", [lambda: iter("ab"), lambda: numbers([]), lambda: io.StringIO("a\nb"), lambda: cursor("values (1), (2)")]
)
def test_a_warm_up_is_refused_an_iterator_and_leaves_it_whole(make):
    items = make()
    with pytest.raises(UsageError, match="would use up argument 1"):
        measure(list, items, warmup=True, check=False)
    with pytest.raises(UsageError, match="would use up the argument `ids`"):
        measure(functools.partial(repeats, ids=items), warmup=True)
    assert list(items) == list(make())


@pytest.mark.parametrize(("kind", "left"), [(list, 0), (deque, 0), (set, 0), (list, 1)])
def test_a_warm_up_that_empties_an_argument_is_refused(kind, left):
    def drain(items):
        while len(items) > left:
            items.pop()

    with pytest.raises(UsageError, match=f"left {left} of 10 items"):
        measure(drain, kind(range(10)), warmup=True, libraries=False)


def test_a_warm_up_that_empties_a_series_is_refused():
    with pytest.raises(UsageError, match="left 0 of 3 items"):
        measure(lambda jobs: list(map(jobs.pop, jobs.index)), pd.Series([1, 2, 3]), warmup=True)


def test_a_warm_up_that_empties_a_queue_is_refused():
    (jobs := queue.Queue()).put(1)
    with pytest.raises(UsageError, match="left 0 of 1 items"):
        measure(lambda jobs: [jobs.get() for _ in range(jobs.qsize())], jobs, warmup=True)


class Inbox:
    def __init__(self, jobs):
        self.jobs, self.done, self.errors = jobs, [], ["stale"] * 5

    def drain(self):
        while self.jobs:
            self.done.append(self.jobs.pop())

    def flush(self):
        jobs, self.jobs = self.jobs, []
        self.done.extend(jobs)

    def read(self):
        self.errors.clear()
        return sum(self.jobs)


JOBS = []


def closure(jobs):
    return lambda: Inbox(jobs).drain()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda jobs: [Inbox(jobs).drain], "`self.jobs`"),
        (lambda jobs: [Inbox(jobs).flush], "`self.jobs`"),
        (lambda jobs: [Inbox(iter(jobs)).read], "`self.jobs`"),
        (lambda jobs: [Inbox(each for each in jobs).read], "`self.jobs`"),
        (lambda jobs: [Inbox.drain, Inbox(jobs)], "`jobs` in argument 1"),
        (lambda jobs: [lambda state: Inbox(state["todo"]).drain(), {"todo": jobs}], "`['todo']` in argument 1"),
        (lambda jobs: [lambda boxes: boxes[0].drain(), [Inbox(jobs)]], "`[...].jobs` in argument 1"),
        (lambda jobs: [functools.partial(Inbox(jobs).drain)], "`self.jobs`"),
        (lambda jobs: [closure(jobs)], "`jobs`"),
        (lambda jobs: JOBS.extend(jobs) or [lambda: Inbox(JOBS).drain()], "`JOBS`"),
    ],
)
def test_a_warm_up_that_empties_what_the_call_holds_is_refused(call, name):
    with pytest.raises(UsageError, match=re.escape(f"used up {name}: it left 0 of")):
        measure(*call(list(range(10))), warmup=True, libraries=False)


def test_a_warm_up_may_empty_what_was_no_input():
    assert measure(Inbox([1, 2]).read, warmup=True).value == 3


def test_a_warm_up_takes_what_it_cannot_use_up():
    def work(items, out, ids, rows, fake, empty):
        out.write(str(items.pop() + next(ids)))
        return rows.execute("select 1").fetchall()

    arguments = [1, 2, 3], io.StringIO(), itertools.count(), cursor(), mock.MagicMock(), []
    assert measure(work, *arguments, warmup=True).value == [(1,)]
