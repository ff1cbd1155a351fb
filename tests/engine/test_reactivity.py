import contextlib
import functools
import sys
from decimal import Decimal

import pytest

from readbudget import (
    Abort,
    CycleError,
    PatternError,
    Runtime,
    cell,
    computed,
    effect,
    h,
    handler,
    mount,
    opaque,
    step,
    untracked,
)
from support import failures, live_reactions, passing, recording, report_of, rows, totals


def runs_of(report, kind):
    return [int((frame["kind"] == kind).sum()) for frame in report.frames.values()]


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        (float("nan"), float("nan"), False),
        (10**20, 10**20 + 0, False),
        (1, 1.0, True),
        (1, True, True),
        (0.0, -0.0, True),
        (Decimal("1.0"), Decimal("1.00"), True),
        (Decimal("1.0"), Decimal("1.0"), False),
        ([], [], True),
    ],
)
def test_what_changes_a_cell(before, after, changed):
    def test():
        value = cell(before)
        effect(value.get)
        yield step.action(handler(value.set), after)

    assert runs_of(passing(test), "effect") == [1, changed]


def test_a_result_of_the_same_structure_reruns_nothing_but_another_link_does():
    def test():
        people, chosen, noise = cell([{"n": 1}, {"n": 1}]), cell(0), cell(0)
        picked = computed(lambda: (noise.get(), {"who": [people.get()[chosen.get()]]})[1])
        effect(picked.get)
        yield step.action(handler(noise.set), 1)
        yield step.action(handler(chosen.set), 1)

    report = passing(test)
    assert runs_of(report, "effect") == [1, 0, 1]
    assert rows(report.attempts.query("kind == 'computed'"), "cause", "changed") == [
        ("first run", True),
        ("noise", False),
        ("chosen", True),
    ]


def test_each_call_of_opaque_is_a_new_value_and_a_read_gives_the_object():
    buffer = bytearray(3)

    def test():
        held = cell(opaque(buffer))
        effect(held.get)
        yield step.action(handler(lambda: held.set(opaque(buffer))))
        yield step.assertion(lambda: held.get() is buffer)

    assert runs_of(passing(test), "effect") == [1, 1, 0]


def test_an_error_is_cached_and_fails_nothing_until_it_escapes():
    def test():
        divisor = cell(0)
        ratio = computed(lambda: 1 / divisor.get())

        def guarded():
            with pytest.raises(ZeroDivisionError):
                ratio.get()

        yield step.assertion(guarded)
        yield step.assertion(lambda: ratio.get() == 1)
        yield step.action(handler(divisor.set), 1)
        yield step.assertion(lambda: ratio.get() == 1)

    report = report_of(test)
    assert failures(report) == [("step 2", "error")]
    assert runs_of(report, "computed") == [0, 1, 0, 0, 1]


def test_a_cycle_names_its_members_and_ends_with_its_cause():
    with Runtime() as runtime:

        def build():
            closed = cell(False)
            a = computed(lambda: c.get() if closed.get() else 0, "a")
            b = computed(lambda: a.get() + 1, "b")
            c = computed(lambda: b.get() + 1, "c")
            return closed, c

        closed, c = runtime.transact(build)
        assert runtime.transact(c.get) == 2
        runtime.transact(lambda: closed.set(True))
        with pytest.raises(CycleError, match="c -> b -> a -> c"):
            runtime.transact(c.get)
        runtime.transact(lambda: closed.set(False))
        assert runtime.transact(c.get) == 2


def chain(length):
    def test():
        first = last = cell(0)
        for _ in range(length):
            last = computed(lambda before=last: before.get() + 1)
        effect(last.get)
        yield step.action(handler(first.set), 1)
        yield step.assertion(lambda: last.get() == length + 1)

    return test


def test_computeds_nest_a_thousand_deep_and_no_deeper():
    limit = sys.getrecursionlimit()
    assert totals(passing(chain(1000))) == [1001, 1001, 1]
    assert "nested more than 1,000 deep" in str(report_of(chain(1001)))
    assert sys.getrecursionlimit() == limit


def test_a_warm_chain_has_no_depth_limit():
    def test():
        first = last = cell(0)
        for _ in range(5000):
            last = computed(lambda before=last: before.get() + 1)
            last.get()
        yield step.action(handler(first.set), 1)
        yield step.assertion(lambda: last.get() == 5001)

    assert totals(passing(test))[-1] == 5001


def test_an_owner_reruns_first_and_ends_what_it_owned():
    def test():
        people, seen = cell({"a": {"age": 1}}), []

        @effect
        def owner():
            for name in people.get():
                effect(lambda name=name: seen.append(people.get()[name]["age"]))

        yield step.action(handler(lambda: people.get().pop("a")))
        assert seen == [1]

    assert runs_of(passing(test), "effect") == [2, 1]


def test_ui_that_an_effect_mounted_waits_for_that_effect():
    def test():
        names = cell({"a": 1})
        effect(lambda: [mount(h("p", computed(lambda name=name: names.get()[name]))) for name in names.get()])
        yield step.action(handler(lambda: names.get().pop("a")), conflicts=1)

    assert passing(test)["step 1"]["kind"].tolist() == ["event", "event", "effect"]


def test_what_an_undone_handler_created_ends():
    def test():
        value, seen = cell(0), []

        @handler
        def start(abort):
            effect(lambda: seen.append(value.get()))
            mount(h("p", value))
            if abort:
                raise Abort

        yield step.action(start, True)
        yield step.action(start, False, conflicts=2)
        yield step.action(handler(value.set), 1)
        assert seen == [0, 1]

    assert runs_of(passing(test), "render")[-1] == 1


def test_a_computed_that_has_ended_is_an_error_and_never_stale():
    with Runtime() as runtime:

        def build():
            value = cell(0)
            return value, computed(lambda: (value.get(), computed(value.get, "inner"))[1])

        value, owner = runtime.transact(build)
        inner = runtime.transact(owner.get)
        assert runtime.transact(inner.get) == 0
        runtime.transact(lambda: value.set(1))
        with pytest.raises(PatternError, match="`inner` has ended"):
            runtime.transact(inner.get)


def test_replaced_runs_leave_nothing_behind():
    with Runtime() as runtime:

        def build():
            turn, items = cell(0), cell([1, 2, 3])
            index = items.group_by(lambda item: item)
            mount(computed(lambda: h("p", items.map(str), index.lookup(turn.get()).count(), computed(turn.get))))
            return turn, items

        turn, items = runtime.transact(build)
        sizes = []
        for number in range(1, 200):
            runtime.transact(lambda number=number: (turn.set(number), items.get().__setitem__(0, -number)))
            if number in (20, 199):
                sizes.append(live_reactions())
        assert sizes[1] <= sizes[0]


def test_an_iterator_charges_the_attempt_that_advances_it():
    def test():
        numbers = cell([1, 2, 3])
        items = iter(numbers.get())
        yield step.assertion(lambda: next(items) == 1)
        yield step.assertion(lambda: list(items) == [2, 3])

    assert totals(passing(test)) == [1, 1, 2]


def test_a_generator_left_in_an_untracked_block_does_not_disturb_the_run_that_closes_it():
    left, seen = [], []

    def pause():
        with untracked():
            yield

    def look():
        if first.get():
            left.append(pause())
            next(left[0])
        else:
            left.clear()
            seen.append(number.get())

    with Runtime() as runtime:
        first, number = runtime.transact(lambda: (cell(True), cell(0)))
        runtime.transact(lambda: effect(look))
        runtime.transact(lambda: first.set(False))
        runtime.transact(lambda: number.set(5))
    assert seen == [0, 5]


def test_untracked_reads_count_as_accesses_and_documents_but_not_as_dependencies():
    with recording() as (runtime, records):

        def build():
            tracked, other = cell(0), cell([1, 2])

            @effect
            def peek():
                with untracked():
                    tracked.get(), sum(other.get())
                tracked.get()

            return tracked, other

        tracked, other = runtime.transact(build)
        runtime.transact(lambda: other.get().append(3))
        runtime.transact(lambda: tracked.set(1))
    effects = [record for record in records if record.kind == "effect"]
    assert [(each.accesses, each.documents, each.dependencies) for each in effects] == [(5, 2, 1), (6, 2, 1)]


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda value, add: computed(lambda: value.set([])).get(), "read-only"),
        (lambda value, add: effect(lambda: value.get().append(1)), "read-only"),
        (lambda value, add: computed(lambda: [1]).get().append(2), "built by a computed"),
        (lambda value, add: computed(add.send).get(), "may not"),
        (lambda value, add: bool(value), ".get()"),
        (lambda value, add: value == 3, ".get()"),
        (lambda value, add: f"{value}", ".get()"),
        (lambda value, add: list(value), ".get()"),
        (lambda value, add: len(value), ".get()"),
        (lambda value, add: h("p", value.get), "cannot be a function"),
        (lambda value, add: h("p", {"title": value}), "as keywords"),
        (lambda value, add: (value.set((kept := value.filter(bool)).get()), kept.get()), "list(v)"),
        (lambda value, add: add(), ".send("),
        (lambda value, add: computed(value), "lambda: value.get()"),
        (lambda value, add: effect(lambda: (item for item in value.get())), "generator"),
        (lambda value, add: handler(lambda: (item for item in value.get())).send(), "generator"),
        (lambda value, add: sys.exit(0), "SystemExit"),
    ],
)
def test_misuse_fails_with_the_remedy_and_without_our_frames(misuse, words):
    def test():
        misuse(cell([1]), handler(lambda: None))
        return []

    report = report_of(test)
    assert failures(report) == [("initialization", "error")]
    assert words in str(report)
    assert "graph.py" not in str(report)


def test_nothing_is_read_or_created_outside_a_transaction():
    with Runtime() as runtime:
        value = runtime.transact(lambda: cell({"rows": [1]}))
        view, inner = runtime.transact(lambda: (value.get(), value.get()["rows"]))
        for outside in (value.get, lambda: view["rows"], lambda: len(inner), lambda: value.set(1), lambda: cell(1)):
            with pytest.raises(PatternError, match="outside a transaction"):
                outside()


def test_an_idempotency_check_changes_no_record_and_accepts_fresh_ui():
    def test():
        items = cell([1, 2])
        mount(computed(lambda: h("ul", items.map(lambda item: h("li", item, onclick=lambda: item)), len(items.get()))))
        yield step.action(handler(lambda: items.get().append(3)))

    checked, unchecked = (passing(test, check_idempotency=on, lines=True) for on in (True, False))
    assert checked.attempts.drop(columns="seconds").equals(unchecked.attempts.drop(columns="seconds"))
    assert checked.lines.equals(unchecked.lines)


def test_an_idempotency_check_covers_row_callbacks():
    def test():
        ticks = iter(range(99))
        mount(cell([1]).map(lambda item: next(ticks)))
        return []

    assert "is not idempotent" in str(report_of(test, check_idempotency=True))


def test_a_reader_that_met_a_cycle_recovers_even_if_the_value_stays_the_same():
    def test():
        closed = cell(True)

        @computed
        def outer():
            with contextlib.suppress(CycleError):
                closed.get() and inner.get()
            return 5

        inner = computed(lambda: outer.get())
        effect(outer.get)
        yield step.action(handler(closed.set), False)
        yield step.assertion(lambda: inner.get() == 5)

    passing(test)


def test_a_chain_that_was_too_deep_can_be_read_from_its_start():
    def test():
        links = [cell(0)]
        for _ in range(1200):
            links.append(computed(lambda before=links[-1]: before.get() + 1))
        yield step.action(handler(links[-1].get), raises=PatternError)
        yield step.assertion(lambda: [link.get() for link in links] == list(range(1201)))

    passing(test)


@pytest.mark.parametrize(
    ("body", "idempotent"),
    [
        (lambda items, ticks: items.filter(bool).get(), True),
        (lambda items, ticks: {"on": functools.partial(handler(items.set).send, items.get())}, True),
        (lambda items, ticks: h("p", items, key=object()), True),
        (lambda items, ticks: h("p", id=next(ticks)), False),
        (lambda items, ticks: h("p", h("b", Decimal(next(ticks)))), False),
    ],
)
def test_an_idempotency_check_goes_by_what_results_are_made_of(body, idempotent):
    def test():
        items, ticks = cell([0, 1]), iter(range(9))
        effect(computed(lambda: body(items, ticks)).get)
        return []

    assert report_of(test, check_idempotency=True).passed == idempotent


def test_a_computed_made_from_a_lambda_takes_the_name_of_its_variable():
    def build():
        def defined():
            return 0

        total = computed(lambda: 1)
        given, by_def = computed(lambda: 2, "chosen"), computed(defined)
        return [each.name.rpartition(".")[2] for each in (total, given, by_def, computed(lambda: 3))]

    with Runtime() as runtime:
        assert runtime.transact(build) == ["total", "chosen", "defined", "<lambda>"]
