"""`measure_async` on the caller's loop, and `measure` beside a loop that stands still."""

import asyncio
import contextvars
import random
import sys
import threading
import time

import pytest

from readbudget import BudgetExceeded, UsageError, measure, measure_async
from readbudget.interpreter import deadlocks
from support import SEED


def scan(n):
    for _ in range(n):
        pass


async def scans(*sizes):
    for n in sizes:
        await asyncio.sleep(0)
        scan(n)


def scanned(report):
    """What `scan` was charged."""
    [interval] = report.measurement.tests[0].intervals
    assert not interval.uncounted
    return sum(line.accesses for line in interval.shares[0].lines if line.function == "scan")


async def doubled(queue):
    return 2 * await queue.get()


def test_it_runs_on_the_callers_loop():
    async def main():
        asyncio.get_running_loop().call_later(0.01, (queue := asyncio.Queue()).put_nowait, 21)
        return await measure_async(doubled, queue)

    assert asyncio.run(main()).value == 42


async def yields(n):
    yield scan(n)


async def in_other_contexts(n):
    async def parent():
        await asyncio.create_task(scans(n))

    await asyncio.create_task(parent(), context=contextvars.Context())


async def in_a_callback(n):
    asyncio.get_running_loop().call_soon(scan, n)
    await asyncio.sleep(0.001)


@pytest.mark.parametrize(
    "fn", [scan, scans, yields, in_other_contexts, in_a_callback, lambda n: asyncio.gather(scans(n))]
)
def test_all_that_descends_from_the_call_is_counted(fn):
    assert scanned(asyncio.run(measure_async(fn, 100, warmup=True))) == 100


def test_it_fails_as_measure_does():
    with pytest.raises(BudgetExceeded):
        asyncio.run(measure_async(scans, 100, read_budget={"total": 99}))
    with pytest.raises(TypeError):
        asyncio.run(measure_async(scans, "many"))
    assert not asyncio.run(measure_async(scans, "many", check=False)).passed


def test_tasks_that_take_turns_are_each_charged_for_their_own_work():
    chance = random.Random(SEED)
    plans = [[chance.randrange(300) for _ in range(chance.randrange(1, 8))] for _ in range(6)]

    async def main():
        before = asyncio.create_task(scans(*[7] * 20))
        return (await asyncio.gather(*(measure_async(scans, *plan) for plan in plans), before))[:-1]

    unpatched = asyncio.Handle._run, asyncio.BaseEventLoop.create_task
    assert list(map(scanned, asyncio.run(main()))) == list(map(sum, plans))
    assert (asyncio.Handle._run, asyncio.BaseEventLoop.create_task) == unpatched


def test_a_measurement_inside_another_counts_for_both():
    async def outer():
        scan(1)
        return await asyncio.create_task(measure_async(scans, 10, libraries=False))

    report = asyncio.run(measure_async(outer))
    assert (scanned(report), scanned(report.value)) == (11, 10)


def test_two_at_once_must_look_into_the_same_code():
    async def main():
        await asyncio.gather(measure_async(scans, 1, 1), measure_async(scans, 1, libraries=False))

    with pytest.raises(UsageError, match="await them in turn"):
        asyncio.run(main())


@pytest.mark.parametrize(("strangers", "own"), [(0, 100), (5000, 1), (5100, 2)])
def test_a_threads_work_is_not_lost_in_the_turn_of_another_task(strangers, own):
    may_start, is_done = threading.Event(), threading.Event()

    def job():
        may_start.wait()
        scan(own)
        is_done.set()

    def stranger():
        for _ in range(strangers):
            pass
        may_start.set()
        is_done.wait()

    async def main():
        asyncio.get_running_loop().call_soon(stranger)
        return await measure_async(asyncio.to_thread, job)

    assert scanned(asyncio.run(main())) == own


def test_an_earlier_coroutine_that_the_call_itself_awaits_is_named():
    async def main():
        async def awaits():
            await earlier

        earlier = scans(5)
        return await measure_async(awaits)

    assert "scans" in str(asyncio.run(main())).partition("uncounted")[2]


def inside_a_loop(fn, *args):
    async def main():
        return measure(fn, *args)

    return asyncio.run(main())


def test_measure_does_not_wait_for_ever_for_the_loop_that_it_holds_up(monkeypatch):
    async def after_a_job(queue):
        await asyncio.to_thread(scan, 1)
        await doubled(queue)

    monkeypatch.setattr(deadlocks, "PATIENCE", 0.02)
    with pytest.raises(UsageError, match=r"waits at `return 2 \* await queue.get\(\)`.*measure_async"):
        inside_a_loop(after_a_job, asyncio.Queue())


async def for_a_thread():
    loop, event = asyncio.get_running_loop(), asyncio.Event()
    threading.Timer(0.3, loop.call_soon_threadsafe, [event.set]).start()
    await event.wait()


async def for_a_process():
    await (await asyncio.create_subprocess_exec(sys.executable, "-Sc", "import time; time.sleep(0.3)")).wait()


@pytest.mark.parametrize(
    "fn", [lambda: asyncio.sleep(0.3), lambda: asyncio.to_thread(time.sleep, 0.3), for_a_thread, for_a_process]
)
def test_a_long_wait_for_something_of_its_own_is_no_deadlock(monkeypatch, fn):
    monkeypatch.setattr(deadlocks, "PATIENCE", 0.1)
    assert inside_a_loop(fn).passed
