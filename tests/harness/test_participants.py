import asyncio

import pytest

from readbudget import cell, computed, edit_with_retry, effect, handler, opaque, shared, step
from support import failures, passing, report_of, rows

PAIR = ["alice", "bob"]


def outcomes(report, interval="step 1"):
    return rows(report[interval].query("kind in ('event', 'edit')"), "participant", "outcome")


def concurrently(edit, expected):
    def test(me):
        data = shared("data", {"rows": [{"n": 0}, {"n": 0}], "table": {}})
        total = computed(lambda: data.get()["rows"]).sum(lambda row: row["n"])
        yield step.action(handler(lambda: edit(data.get(), PAIR.index(me), total)))
        yield step.assertion(lambda: expected(data.get()))

    return [outcome for _, outcome in outcomes(passing(test, participants=PAIR))].count("conflict")


def test_different_rows_and_different_keys_do_not_conflict():
    assert not concurrently(lambda data, at, _: data["rows"][at].update(n=1), lambda d: d["rows"] == [{"n": 1}] * 2)
    assert not concurrently(lambda data, at, _: data["table"].update({at: 1}), lambda d: list(d["table"]) == [0, 1])


def test_a_read_through_an_operator_conflicts():
    def edit(data, at, total):
        data["rows"][at]["n"] = total.get() + 1

    assert concurrently(edit, lambda data: data["rows"] == [{"n": 1}, {"n": 2}]) == 1


def test_a_write_that_changes_nothing_locally_is_not_lost():
    assert concurrently(lambda data, at, _: data["rows"][0].update(n=1 - at), lambda d: d["rows"][0]["n"] == 0) == 1


@pytest.mark.parametrize("operator", ["map", "filter", "sort_by", "group_by", "sum"])
def test_a_remote_edit_costs_what_a_local_one_does(operator):
    def test(me):
        items = shared("items", [{"n": 1} for _ in range(50)])
        effect(getattr(items, operator)(lambda row: row["n"]).get)
        yield step.action(handler(lambda: items.get()[7].update(n=0)), by="alice")
        yield step.action(handler(lambda: items.get().insert(3, {"n": 2})), by="bob")

    reactive = passing(test, participants=PAIR).attempts.query("kind in ('coordinator', 'row', 'effect')")
    alice, bob = (rows(own, "interval", "kind", "accesses", "cause") for _, own in reactive.groupby("participant"))
    assert alice == bob


def test_retries_run_out_under_enough_contention():
    def test(me):
        count = shared("count", 0)
        yield step.action(handler(lambda: count.set(count.get() + 1)))
        yield step.assertion(lambda: count.get() == 6)

    report = report_of(test, participants=list("abcdefg"))
    assert rows(report.failures, "participant", "interval", "kind") == [("g", "step 1", "error")]


def test_async_edits_conflict_and_retry():
    def test(me):
        count = shared("count", 0)

        @handler
        async def add():
            await asyncio.sleep(0)
            await edit_with_retry(lambda: count.set(count.get() + 1))

        yield step.action(add)
        yield step.assertion(lambda: count.get() == 2)

    assert outcomes(passing(test, participants=PAIR)) == [
        ("alice", "committed"),
        ("bob", "conflict"),
        ("bob", "committed"),
    ]


def test_instantiation_may_write_and_a_local_cell_may_link_to_a_shared_row():
    def test(me):
        people = shared("people", [])
        people.get().append({"name": me, "seen": False})
        first = cell(people.get()[0])
        yield step.action(handler(lambda: first.get().update(seen=True)), by="bob")
        yield step.assertion(lambda: first.get()["seen"] and len(people.get()) == 2)

    passing(test, participants=PAIR)


@pytest.mark.parametrize(
    ("script", "kind", "words"),
    [
        (lambda me: [step.settle()] * (me == "bob"), "declaration", "alice has no such step"),
        (lambda me: [step.settle() if me == "bob" else step.assertion(bool)], "declaration", "its kind is"),
        (lambda me: [step.settle(by=me)], "declaration", "its by is"),
        (lambda me: [step.settle(skip=me == "bob")], "declaration", "its skip is"),
        (lambda me: [step.settle(by="bbo")], "declaration", "Did you mean 'bob'?"),
        (lambda me: [shared("name", [me])][:0], "error", "different initial values"),
        (lambda me: [shared("rows", []).get().append(cell([{}]).get()[0])][:0], "error", "shared"),
        (lambda me: [shared("code", print)][:0], "error", "shared"),
        (lambda me: [shared("code", 0).set(opaque(object()))][:0], "error", "shared"),
        (lambda me: [shared("code", 0).set([cell(1)])][:0], "error", "shared"),
    ],
)
def test_misuse_gets_a_clear_error(script, kind, words):
    report = report_of(script, participants=PAIR)
    assert {kind for _, kind in failures(report)} == {kind}
    assert words in str(report)
