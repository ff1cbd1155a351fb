import asyncio
import threading
import time
import types

import pytest

from readbudget import Abort, Runtime, cell, computed, edit_with_retry, effect, h, handler, mount, resource, step
from readbudget.reactive.engine import background
from support import failures, passing, report_of, rows, totals


def after(work):
    """A test whose first step runs `work(read)`, where `await read()` costs 4."""

    def test():
        numbers = cell([1, 2, 3])

        @handler
        async def start():
            await work(lambda: edit_with_retry(lambda: sum(numbers.get())))

        return [step.action(start), step.settle()]

    return test


async def in_a_task(read):
    asyncio.get_running_loop().create_task(read())


async def in_a_bare_task(read):
    asyncio.Task(read())


async def on_a_timer(read):
    asyncio.get_running_loop().call_later(0.02, lambda: asyncio.ensure_future(read()))


async def after_a_thread(read):
    await asyncio.to_thread(threading.Event().wait, 0.02)
    await read()


async def in_a_group(read):
    async with asyncio.TaskGroup() as group:
        group.create_task(asyncio.wait_for(read(), 60))


@pytest.mark.parametrize("in_a_loop", [False, True])
@pytest.mark.parametrize("work", [in_a_task, in_a_bare_task, on_a_timer, after_a_thread, in_a_group])
def test_late_work_is_its_own_steps(work, in_a_loop):
    async def in_a_kernel():
        report = passing(after(work))
        await asyncio.sleep(0)
        assert len(asyncio.all_tasks()) == 1
        return report

    threads = threading.active_count()
    assert totals(asyncio.run(in_a_kernel()) if in_a_loop else passing(after(work))) == [0, 4, 0]
    assert threading.active_count() == threads


async def explode():
    raise KeyError("lost")


async def unawaited_error(read):
    asyncio.get_running_loop().create_task(explode())


async def callback_error(read):
    asyncio.get_running_loop().call_soon({}.pop, "lost")


async def edit_error(read):
    await edit_with_retry(lambda: {}["lost"])


KEPT = []


async def gathered_error(read):
    KEPT.append(asyncio.gather(explode()))


async def thread_error(read):
    asyncio.get_running_loop().run_in_executor(None, {}.pop, "lost")


@pytest.mark.parametrize("work", [unawaited_error, callback_error, edit_error, gathered_error, thread_error])
def test_an_error_that_nothing_handles_fails_its_step(work):
    report = report_of(after(work))
    assert failures(report) == [("step 1", "error")]
    assert "KeyError: 'lost'" in str(report)


def test_a_handled_error_and_an_abort_fail_nothing():
    def abort():
        raise Abort

    async def work(read):
        await asyncio.gather(explode(), return_exceptions=True)
        assert await edit_with_retry(abort) is None
        await read()

    assert rows(passing(after(work))["step 1"], "outcome", "accesses") == [("aborted", 0), ("committed", 4)]


@pytest.mark.parametrize("spinning", [False, True])
def test_hung_work_is_cancelled_and_keeps_its_costs(spinning):
    cleaned = []

    async def work(read):
        await read()
        try:
            while spinning:
                await asyncio.sleep(0)
            await asyncio.Event().wait()
        finally:
            cleaned.append(True)

    report = report_of(after(work), timeout=0.05)
    assert (failures(report), totals(report), cleaned) == ([("step 1", "incomplete")], [0, 4], [True])
    assert "start`" in str(report)


def test_the_timeout_bounds_all_of_an_intervals_waiting():
    async def poll(read):
        while True:
            await asyncio.sleep(0.01)
            await read()

    assert failures(report_of(after(poll), timeout=0.1)) == [("step 1", "incomplete")]


def test_each_interval_has_the_whole_timeout(monkeypatch):
    late = 0
    monkeypatch.setattr(background, "time", types.SimpleNamespace(monotonic=lambda: time.monotonic() + late))

    async def take_40_seconds():
        nonlocal late
        late += 40

    passing(lambda: [step.action(handler(take_40_seconds)) for _ in range(3)], timeout=60)


def test_an_error_in_a_task_that_was_built_directly_fails_its_step_unless_it_is_awaited():
    kept = []

    async def bad():
        raise ValueError("lost")

    async def start(awaited):
        kept.append(asyncio.Task(bad()))
        if awaited:
            with pytest.raises(ValueError):
                await kept[-1]

    report = report_of(lambda: [step.action(handler(start), True), step.action(handler(start), False)])
    assert failures(report) == [("step 2", "error")]


def test_run_in_executor_takes_keywords():
    async def work(read):
        assert await asyncio.get_running_loop().run_in_executor(executor=None, func=lambda: 7) == 7

    passing(after(work))


def test_polling_does_what_is_ready_and_never_waits():
    with Runtime() as runtime:
        done, cluster = runtime.transact(lambda: cell(0)), runtime._cluster
        go = []

        async def work():
            await edit_with_retry(lambda: done.set(1))
            go.append(asyncio.Event())
            await go[0].wait()
            await edit_with_retry(lambda: done.set(2))

        runtime.send(handler(work))
        with cluster.active():
            while not go:
                assert cluster.poll()
            assert cluster.poll()
            go[0].set()
            assert not all(cluster.poll() for _ in range(100))
        assert runtime.transact(done.get) == 2


def test_a_sync_handler_cannot_reach_the_callers_loop():
    def test():
        return [step.action(handler(asyncio.get_running_loop))]

    async def in_a_kernel():
        return report_of(test)

    assert failures(asyncio.run(in_a_kernel())) == failures(report_of(test)) == [("step 1", "error")]


def test_a_resource_loads_on_demand_at_a_fixed_cost():
    loads = []

    def test():
        query = cell({"n": 1})

        async def load(argument):
            loads.append(argument)
            return [argument["n"]]

        found = resource(query.get, load)
        yield step.settle()
        yield step.render(h("p", computed(lambda: found.get().pending)))
        yield step.action(handler(query.set), {"n": 1})
        yield step.assertion(lambda: found.get().result == [1])

    report = passing(test)
    assert loads == [{"n": 1}]
    assert rows(report.attempts.query("action == 'found'"), "interval", "kind", "accesses") == [
        ("step 2", "coordinator", 2),
        ("step 2", "edit", 0),
        ("step 4", "coordinator", 2),
    ]


def test_a_stale_answer_is_dropped_with_one_record():
    def test():
        query, seen = cell("slow"), []
        newer = asyncio.Event()

        async def load(word):
            if word == "slow":
                await edit_with_retry(lambda: query.set("quick"))
                await newer.wait()
            newer.set()
            return word

        found = resource(query, load)
        effect(lambda: seen.append(found.get().result))
        yield step.assertion(lambda: seen == [None, "quick"])

    answers = passing(test).attempts.query("action == 'found' and kind == 'edit'")
    assert answers["outcome"].tolist() == ["committed", "aborted"]


def test_a_loaders_error_is_a_value_unless_it_broke_a_rule():
    def test():
        value = cell(1)

        async def peek(_):
            return value.get()

        failing, peeking = resource(lambda: 0, lambda _: explode()), resource(lambda: 0, peek)
        mount(computed(lambda: failing.get().pending))
        yield step.assertion(lambda: isinstance(failing.get().error, KeyError))
        yield step.render(computed(lambda: peeking.get().pending))

    assert failures(report_of(test)) == [("step 2", "error")]


@pytest.mark.parametrize("on_purpose", [True, False])
def test_a_handler_may_be_cancelled_but_not_die_of_anothers_cancellation(on_purpose):
    async def work(read):
        waiting = asyncio.ensure_future(asyncio.Event().wait())
        (asyncio.current_task() if on_purpose else waiting).cancel()
        await waiting

    assert report_of(after(work)).passed == on_purpose


def test_a_resource_loads_nothing_for_an_undone_argument_and_stops_with_its_owner():
    loads = []

    def test():
        query, shown = cell("a"), cell(False)

        async def load(word):
            loads.append(word)
            if word == "endless":
                await edit_with_retry(lambda: shown.set(False))
                await asyncio.Event().wait()

        found = resource(query, load)
        effect(lambda: shown.get() and effect(resource(lambda: "endless", load).get))

        @handler
        def ask(abort):
            query.set("b")
            found.get()
            if abort:
                raise Abort

        yield step.action(ask, True)
        assert loads == []
        yield step.action(ask, False)
        yield step.action(handler(shown.set), True)

    passing(test)
    assert loads == ["b", "endless"]


def test_a_rejected_answer_leaves_the_resource_pending():
    def test():
        query = cell(1)
        found = resource(query, lambda number: asyncio.sleep(0, number))
        cell(None, validate=lambda _: found.get().result != 2)
        yield step.action(handler(query.set), 2)
        yield step.assertion(lambda: found.get().pending)

    assert failures(report_of(test)) == [("step 1", "error")]


def test_an_edit_that_is_not_awaited_fails_its_step():
    async def work(read):
        read()

    report = report_of(after(work))
    assert failures(report) == [("step 1", "error")]
    assert "Put `await` before" in str(report)
