"""Each attempt has one owner and one record, and no work evades the total."""

import asyncio
import threading

import pytest

from readbudget import (
    Abort,
    NotSettled,
    PatternError,
    Runtime,
    cell,
    computed,
    edit_with_retry,
    effect,
    h,
    handler,
    mount,
    shared,
    step,
)
from support import failures, passing, recording, report_of, rows, totals


def no_negatives(numbers):
    if min(numbers) < 0:
        raise ValueError("negative")


def work(frame):
    return rows(frame.query("kind != 'descriptor'"), "action", "outcome", "retry", "accesses")


@pytest.mark.parametrize(
    ("ending", "outcome", "accesses", "fails"),
    [(None, "rejected", 6, True), (Abort, "aborted", 3, False), (KeyError, "error", 3, True)],
)
def test_a_failed_handler_has_one_record_is_undone_and_pays(ending, outcome, accesses, fails):
    def test():
        numbers, follow_up = cell([1, 2], validate=no_negatives), handler(lambda: 1 / 0)
        effect(lambda: sum(numbers.get()))

        def spoil():
            view = numbers.get()
            view.append(-sum(view))
            follow_up.send()
            if ending:
                raise ending

        yield step.action(handler(spoil, "spoil"))
        yield step.assertion(lambda: numbers.get() == [1, 2])

    report = report_of(test)
    assert work(report["step 1"]) == [("spoil", outcome, 0, accesses)]
    assert failures(report) == [("step 1", "error")] * fails
    assert ("step 1", "total") in failures(report.judge({"steps": {"total": accesses - 1}}))


def test_a_nested_computed_has_its_own_record_under_its_parent():
    def test():
        numbers = cell([1, 2, 3])
        total = computed(lambda: sum(numbers.get()), "total")
        yield step.action(handler(lambda: (numbers.get(), total.get(), numbers.get()), "outer"))

    outer, inner = passing(test)["step 1"].itertuples()
    assert (outer.accesses, inner.accesses, inner.parent) == (3, 4, outer.attempt)


def test_the_order_is_renders_verdict_effects_events_and_async_work():
    def test():
        value, order = cell(0), []
        mount(h("p", computed(lambda: order.append(f"render {value.get()}"))))
        effect(lambda: order.append(f"effect {value.get()}"))

        @handler
        async def background():
            order.append("async")

        @handler
        def first():
            order.append("handler")
            value.set(1)
            background.send()
            handler(lambda: order.append("event")).send()

        yield step.settle()
        order.clear()
        yield step.action(first, conflicts=1)
        assert order == ["handler", "render 1", "render 0", "handler", "render 1", "effect 1", "event", "async"]

    passing(test)


def test_a_retry_has_no_new_preflight():
    def test():
        value = cell(0)
        yield step.action(handler(value.set, "put", lambda new: new != value.get()), 1, conflicts=2)

    assert rows(passing(test)["step 1"], "kind", "outcome", "retry") == [
        ("preflight", "committed", 0),
        ("event", "conflict", 0),
        ("event", "conflict", 1),
        ("event", "committed", 2),
    ]


def test_a_preflight_cannot_write_and_its_error_drops_the_event():
    def test():
        value = cell(0)
        yield step.action(handler(value.set, preflight=value.set), 1)

    report = report_of(test)
    assert rows(report["step 1"], "kind", "outcome") == [("preflight", "error")]
    assert "read-only" in str(report)


@pytest.mark.parametrize(("conflicts", "last"), [(2, "committed"), (3, "conflict")])
def test_each_try_of_an_edit_is_an_attempt(conflicts, last):
    answers = []

    def test():
        numbers = cell([1, 2])

        def grow():
            numbers.get().append(3)
            return numbers.get()

        @handler
        async def load():
            answers.append(await edit_with_retry(grow, retries=2))

        yield step.action(load, conflicts=conflicts)

    report = report_of(test)
    assert rows(report["step 1"], "kind", "outcome", "retry", "accesses") == [
        ("edit", outcome, retry, 5) for retry, outcome in enumerate(["conflict", "conflict", last])
    ]
    assert report.passed == (last == "committed") == (answers == [[1, 2, 3]])


def test_a_validator_runs_for_what_it_read_and_for_nothing_else():
    def test():
        most, other = cell(5), cell(0)
        cell({"n": 1, "note": ""}, validate=lambda row: row["n"] <= most.get())
        yield step.action(handler(other.set), 1)
        yield step.action(handler(most.set), 5)
        yield step.action(handler(most.set), 0, raises=ValueError)
        yield step.action(handler(other.set), 2)

    report = passing(test)
    assert totals(report) == [2, 0, 2, 2, 0]
    assert report.attempts["body_accesses"].sum() == 0


def test_a_rejection_leaves_the_validator_watching_the_accepted_state():
    def test():
        numbers = cell([1], validate=no_negatives)
        yield step.action(handler(numbers.set), [-1], raises=ValueError)
        yield step.action(handler(lambda: numbers.get().append(-1)), raises=ValueError)
        yield step.assertion(lambda: numbers.get() == [1])

    passing(test)


def test_a_validator_sees_through_computeds():
    def test():
        numbers = cell([1])
        total = computed(lambda: sum(numbers.get()))
        cell(3, validate=lambda most: total.get() <= most)
        add = handler(lambda n: numbers.get().append(n))
        return [step.action(add, 5, raises=ValueError), step.action(add, 2), step.action(add, 1, raises=ValueError)]

    passing(test)


@pytest.mark.parametrize(("value", "outcome"), [(1, "committed"), (-1, "rejected")])
def test_a_cell_that_a_reaction_creates_is_validated_outside_its_body(value, outcome):
    def test():
        effect(lambda: cell([value, 2], validate=no_negatives))
        return []

    report = report_of(test)
    assert rows(report.attempts.query("kind == 'effect'"), "outcome", "accesses", "body_accesses") == [(outcome, 2, 0)]
    assert report.passed == (value > 0)


def test_failed_render_and_settle_steps_publish_their_costs():
    def test():
        numbers = cell([1, 2, 3])
        broken = computed(lambda: sum(numbers.get()) / 0)
        yield step.render(h("p", broken))
        effect(lambda: sum(numbers.get()) / 0)
        yield step.settle()

    report = report_of(test, {"steps": {"total": 3}})
    assert totals(report) == [0, 5, 4]
    assert sorted(failures(report)) == [(f"step {n}", kind) for n in (1, 2) for kind in ("error", "total")]


def test_fan_out_runs_are_limited_one_by_one_and_summed():
    def test():
        table = cell([[1] * size for size in (2, 9, 2)])
        yield step.render(table.map(sum))

    report = passing(test)
    assert report.intervals[["total", "max_run"]].values.tolist()[1] == [13 + 4 + 4, 9]
    assert report.judge({"steps": {"total": 21, "per_run": 9}}).passed
    assert failures(report.judge({"steps": {"per_run": 8}})) == [("step 1", "per_run")]
    assert failures(report.judge({"steps": {"total": 20}})) == [("step 1", "total")]


def test_a_row_that_is_removed_keeps_its_cost_in_the_interval():
    def test():
        table = cell([])
        mount(table.map(sum, name="row sum"))
        drop = handler(lambda: table.get().clear())
        yield step.action(handler(lambda: (table.get().append([1] * 7), drop.send())))

    assert rows(passing(test)["step 1"].query("kind == 'row'"), "action", "accesses") == [("row sum", 7)]


def test_accounting_is_captured_when_an_attempt_begins():
    with recording() as (runtime, records):
        value = runtime.transact(lambda: cell(1))

        def switch(on, name):
            def body():
                value.get()
                runtime.accounting = on
                computed(value.get, f"inside {name}").get()

            runtime.send(handler(body, name))
            runtime.settled()

        records.clear()
        switch(False, "began on")
        switch(True, "began off")
    assert [(record.action, record.accesses) for record in records] == [("began on", 2), ("inside began off", 1)]


def counting_runtime(size, pause=lambda: None):
    with recording() as (runtime, records):
        numbers = runtime.transact(lambda: cell([1] * size))
        for _ in range(20):
            runtime.transact(lambda: [pause() for _ in zip(numbers.get(), range(size + 1), strict=False)][:0])
            yield [record.accesses for record in records[1:]]


def test_two_runtimes_interleaved_keep_their_own_records():
    *_, (small, large) = zip(counting_runtime(3), counting_runtime(8), strict=True)
    assert (small, large) == ([4] * 20, [9] * 20)


def test_a_runtime_inside_another_is_not_charged_to_it():
    *_, outer = counting_runtime(2, pause=lambda: list(counting_runtime(50)))
    assert outer == [3] * 20


def test_two_runtimes_in_two_threads_keep_their_own_records():
    results, barrier = {}, threading.Barrier(2, timeout=30)

    def work(name):
        *_, results[name] = counting_runtime(5, pause=barrier.wait)

    threads = [threading.Thread(target=work, args=(name,)) for name in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {"a": [6] * 20, "b": [6] * 20}


def test_a_subscriber_that_raises_hides_no_failure_and_starves_no_other():
    with Runtime() as runtime:
        records = []
        stop = runtime.subscribe(lambda record: 1 / 0)
        runtime.subscribe(records.append)
        with pytest.raises(ExceptionGroup) as caught:
            runtime.transact(lambda: {}["missing"])
        assert [type(error) for error in caught.value.exceptions] == [KeyError, ZeroDivisionError]
        stop()
        assert runtime.transact(lambda: 5) == 5
    assert [record.outcome for record in records] == ["error", "committed"]


def test_a_cap_on_rounds_raises_and_loses_no_work():
    with recording() as (runtime, records):

        @handler
        def count_down(left):
            if left:
                count_down.send(left - 1)

        runtime.send(count_down, 9)
        with pytest.raises(NotSettled, match="4 rounds"):
            runtime.settled(max_rounds=4)
        assert len(records) == 4
        runtime.settled(max_rounds=6)
        assert len(records) == 10


def test_an_interrupt_propagates_leaves_a_record_and_closes_the_runtime():
    def interrupt():
        raise KeyboardInterrupt

    with recording() as (runtime, records):
        with pytest.raises(KeyboardInterrupt):
            runtime.transact(lambda: computed(interrupt).get())
        assert [(record.kind, record.outcome) for record in records] == [("computed", "error"), ("edit", "error")]
        with pytest.raises(PatternError, match="closed"):
            runtime.settled()


@pytest.mark.parametrize("accounting", [True, False])
@pytest.mark.parametrize("loop", ["effect", "inside a handler", "flood", "tasks"])
def test_an_endless_loop_is_incomplete_and_named(loop, accounting):
    def test():
        value = cell(0)
        double = computed(lambda: value.get() * 2, "again")

        def inside():
            while True:
                value.set(double.get() + 1)

        async def respawn():
            await asyncio.sleep(0)
            again.send()

        bodies = {
            "effect": lambda: effect(lambda: handler(value.set, "again").send(value.get() + 1)),
            "inside a handler": inside,
            "flood": lambda: [again.send() for _ in range(100)],
            "tasks": respawn,
        }
        again = handler(bodies[loop], "again")
        return [step.action(again), step.settle()]

    report = report_of(test, max_attempts=500, accounting=accounting)
    assert failures(report) == [("step 1", "incomplete")]
    assert "`again`" in str(report)
    assert len(report.attempts.query("interval == 'step 1'")) <= 500


def test_exactly_max_attempts_is_allowed():
    def test():
        value = cell(0)
        for _ in range(9):
            effect(value.get)
        return []

    assert report_of(test, max_attempts=10).passed
    assert not report_of(test, max_attempts=9).passed


def test_the_validator_of_a_removed_row_guards_only_its_own_cell():
    def test():
        items, most = cell([9]), cell(10)
        drafts = items.map(lambda item: cell(item, validate=lambda value: value <= most.get()))
        effect(drafts.get)
        draft = drafts.get()[0]
        yield step.action(handler(most.set), 5, raises=ValueError)
        yield step.action(handler(items.set), [])
        yield step.action(handler(most.set), 5)
        yield step.action(handler(draft.set), 6, raises=ValueError)

    assert totals(passing(test))[3] == 0


def test_no_later_commit_pays_for_a_rejection_or_a_remote_write():
    def test(me):
        numbers, other = shared("numbers", [1]), cell(0)
        total = computed(lambda: sum(numbers.get()))
        if me == "strict":
            cell(3, validate=lambda most: total.get() <= most)
        add = handler(lambda: numbers.get().append(9))
        yield step.action(add, by="strict", raises=ValueError)
        yield step.action(handler(other.set), 1, label="unrelated")
        yield step.action(add, by="lax")
        yield step.action(handler(other.set), 2, label="unrelated")

    report = passing(test, participants=["strict", "lax"])
    assert report.intervals.query("label == 'unrelated'")["total"].tolist() == [0] * 4
