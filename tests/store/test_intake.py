import copy
import datetime
import enum
import re
from collections import OrderedDict, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from readbudget import PatternError, Runtime, cell, computed, effect, opaque, snapshot
from readbudget.errors import UnstorableError
from readbudget.reactive.store import intake, is_node, preview, trees
from readbudget.reactive.tracking import Meter, Place
from store.store_helpers import cost, failure, result, same_answer
from support import examples

Colour = enum.Enum("Colour", "RED GREEN")
Pair = namedtuple("Pair", "a b")


class Thing:
    pass


class Bag(dict):
    pass


def test_immutable_values_and_functions_are_leaves():
    leaves = [None, 1j, b"x", datetime.date.min, datetime.timedelta(1), Decimal(1), Fraction(1, 2), Colour.RED]
    leaves += [UUID(int=1), Path("a"), range(3), re.compile("a"), len, str.lower, Thing, lambda: 1]
    assert result(lambda v: [a is b for a, b in zip(v, leaves, strict=True)], leaves) == [True] * len(leaves)


HOLDER = Thing()
HOLDER.tags = [1]
ODD_PARTS = st.sampled_from([Decimal(1), Colour.RED, (1, [2]), {3}, np.float64(1), Thing(), len])
TREES = st.recursive(
    st.integers(0, 3) | st.sampled_from([[], {}, [{"n": 1}]]),  # these same containers may come again
    lambda parts: (
        st.lists(parts, max_size=4)
        | st.lists(st.dictionaries(st.sampled_from("ab"), parts), max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", 1, (2,), np.str_("c")]), parts)
        | st.lists(parts | ODD_PARTS, max_size=2)
        | st.lists(parts, max_size=3).map(deque)
    ),
)


@examples(150)
@given(st.lists(TREES, max_size=4))
@example([twice := [1], [twice]])
@example([{np.str_("c"): 1}])
@example([vars(HOLDER)])
def test_storing_in_bulk_gives_what_storing_each_part_does(data):
    def layout(value, met):
        if not is_node(value):
            return type(value), value
        if id(value) in met:
            return met.index(id(value))
        met.append(id(value))
        parts = value._data_.items() if isinstance(value._data_, dict) else enumerate(value._data_)
        return type(value), value._place_.label, [(type(key), key, layout(part, met)) for key, part in parts]

    def stored(many):
        with pytest.MonkeyPatch.context() as patch:
            for module, name in (intake, "MANY_KEYS"), (intake, "MANY_ELEMENTS"), (trees, "MANY_ELEMENTS"):
                patch.setattr(module, name, many)
            try:
                return layout(intake.store(Meter(), Place("v", writable=True), data), [])
            except UnstorableError as error:
                return str(error)

    before = repr(data)
    assert stored(many=1) == stored(many=100)
    assert repr(data) == before


@pytest.mark.parametrize("rows", [2, 50])
def test_shared_and_cyclic_references_keep_their_shape(rows):
    row = {"n": 1}
    loop = ([],)
    loop[0].append(loop)
    data = {"rows": [row] + [{"n": 2} for _ in range(rows)], "twice": [row] * rows, "loop": loop}
    data["self"] = data

    def shape(v):
        return v["rows"][0] is v["twice"][0] is v["twice"][1], v["self"] is v, v["loop"][0][0] is v["loop"]

    assert result(shape, data) == (True,) * 3
    assert shape(result(snapshot, data)) == (True,) * 3
    assert shape(result(copy.deepcopy, data)) == (True,) * 3
    same_answer(repr, data)


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: (x,), lambda x: {"in": x}, lambda x: SimpleNamespace(x=x)])
def test_nesting_has_no_limit(wrap):
    data = 0
    for _ in range(20_000):
        data = wrap(data)
    assert cost(lambda v: bool(snapshot(v)), data) == 20_000


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"a b": [0, SimpleNamespace(p=Pair(1, Thing()))]}, ["['a b'][1].p.b", "Thing", "opaque(obj)"]),
        ([Bag()], ["Bag", "dict(obj)"]),
        ([iter([])], ["list(obj)"]),
        ([{"ok": 1}] * 9 + [{"no": bytearray()}], ["[9]['no']", "bytes(obj)"]),
        ({"seen": {(1, Thing())}}, ["['seen']", "key or member of type Thing"]),
        (SimpleNamespace(_data_=1), ["_data_", "Rename"]),
    ],
)
def test_what_cannot_be_counted_is_refused_by_path(value, words):
    message = failure(len, value)
    assert [word for word in words if word not in message] == []


def test_the_parts_of_a_dict_are_copied_out_as_lists():
    expected = [[[1]], [("a", [1])], ["a"]]
    assert result(lambda v: [v.values(), v.items(), dict(v).keys()], {"a": [1]}) == expected
    assert cost(lambda v: snapshot(v.values()), {"a": [1]}) == 1 + 1  # the value, and its element


def test_a_refused_write_changes_nothing():
    def write(rows):
        row = {"a": [Thing()]}
        with pytest.raises(UnstorableError):
            rows.append(row)
        row["a"] = 1
        rows.append(row)
        return rows

    assert result(write, []) == [{"a": 1}]


def test_an_opaque_object_is_handed_over_itself_and_can_be_moved():
    thing, hidden = Thing(), [1, 2]

    def move(v):
        v["moved"] = [v.pop("thing")]
        return v["moved"][0] is thing, v["list"] is hidden, snapshot(v)["list"] is hidden, sum(v["list"])

    data = {"thing": opaque(thing), "list": opaque(hidden)}
    assert result(move, data) == (True, True, True, 3)
    assert cost(lambda v: sum(v["list"]), data) == 1


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (dict, lambda r: r.update(x=1)),
        (lambda: {"a": ([],)}, lambda r: r["a"][0].append(1)),
        (lambda: [1], lambda r: r.__setitem__(0, True)),
        (set, lambda r: r.add(1)),
        (deque, lambda r: r.append(1)),
        (lambda: OrderedDict(a=1, b=1), lambda r: r.move_to_end("a")),
        (SimpleNamespace, lambda r: setattr(r, "x", 1)),
        (lambda: [{"n": n} for n in range(20)], lambda r: r[7].clear()),
    ],
)
def test_changing_what_was_written_is_an_error(make, change):
    def write(rows):
        row = make()
        rows.append(row)
        change(row)

    assert "write through the view" in failure(write, [])


def test_common_idioms_lose_nothing():
    def idioms(d, dd, rows):
        d.setdefault("k", []).append(1)
        d.setdefault("k", []).append(2)
        d["k"] += [3]
        dd["a"]["b"].append(1)
        rows[0], rows[1] = rows[1], rows[0]
        d["x"] = d["y"] = {}
        d["x"]["same"] = True
        rows.sort(key=len)
        return d, dict(dd["a"]), rows

    same_answer(idioms, {}, defaultdict(lambda: defaultdict(list)), [[1], [2, 3]])


def test_a_reader_gets_a_default_without_inserting_it():
    with Runtime() as runtime:
        groups = runtime.transact(lambda: cell(defaultdict(list)).get())
        size = runtime.transact(lambda: computed(lambda: len(groups["a"])))
        lost = runtime.transact(lambda: computed(lambda: groups["b"].append(1)))
        assert runtime.transact(lambda: (size.get(), len(groups))) == (0, 0)
        runtime.transact(lambda: groups["a"].append(1))
        assert runtime.transact(size.get) == 1
        with pytest.raises(PatternError, match="read-only"):
            runtime.transact(lost.get)


def test_a_view_of_another_runtime_is_refused():
    with Runtime() as first, Runtime() as second:
        view = first.transact(lambda: cell([1]).get())
        with pytest.raises(UnstorableError, match="snapshot"):
            second.transact(lambda: cell({"a": view}))


@pytest.mark.parametrize("value", [[1], (1,), {"a": 1}, {1}, deque([1]), Pair(1, 2), SimpleNamespace(a=1)])
@pytest.mark.parametrize("read", [repr, snapshot, lambda v: v.a if hasattr(v, "a") else len(v)])
def test_no_read_is_possible_outside_a_transaction(value, read):
    with Runtime() as runtime:
        view = runtime.transact(lambda: cell(value).get())
        with pytest.raises(PatternError, match="outside a transaction"):
            read(view)


@pytest.mark.parametrize("value", [[1, 2, 3], {1: 1, 2: 2, 3: 3}, {1, 2, 3}])
def test_an_iterator_is_charged_to_the_attempt_that_advances_it(value):
    records, seen = [], []
    with Runtime() as runtime:
        view = runtime.transact(lambda: cell(value).get())
        items = runtime.transact(lambda: iter(view))
        runtime.transact(lambda: next(items))
        runtime.subscribe(records.append)
        runtime.transact(lambda: effect(lambda: seen.append(next(items))))
    (record,) = [record for record in records if record.kind == "effect"]
    assert (seen, record.accesses, record.dependencies) == ([2], 1, 1)


@pytest.mark.parametrize(
    ("old", "new", "reruns"),
    [
        ({(1, 2): 0}, {(1, 2): 0}, 0),
        ({(1, 2): 0}, {(1.0, 2): 0}, 1),
        ({frozenset([1]): 0}, {frozenset([1]): 0}, 0),
        ({frozenset([1]): 0}, {frozenset([True]): 0}, 1),
        ({Pair(1, 2)}, {Pair(1, 2)}, 0),
        ({Pair(1, 2)}, {(1, 2)}, 1),
        (deque([1]), deque([1], 2), 1),
        (defaultdict(list), defaultdict(set), 1),
        (SimpleNamespace(a=[1]), SimpleNamespace(a=[1]), 0),
    ],
)
def test_a_result_is_the_same_only_if_nothing_tells_it_apart(old, new, reruns):
    runs = []
    with Runtime() as runtime:
        switch = runtime.transact(lambda: cell(False))
        chosen = runtime.transact(lambda: computed(lambda: new if switch.get() else old))
        runtime.transact(lambda: effect(lambda: runs.append(chosen.get())))
        runtime.transact(lambda: switch.set(True))
    assert len(runs) == 1 + reruns


def test_a_preview_is_short_free_and_has_no_addresses():
    loop = []
    loop.append(loop)
    values = [list(range(10**4)), {"b", "a"}, Pair(1, (2,)), [opaque(Thing()), len], "x" * 999, loop]
    with Runtime() as runtime:
        stored = runtime.transact(lambda: [cell(value).get() for value in values])
    assert list(map(preview, stored)) == [
        "[0, 1, 2, 3, 4, 5, ... 9994 more]",
        "{'a', 'b'}",
        "Pair(a=1, b=(2,))",
        "[<opaque Thing>, <builtin_function_or_method len>]",
        repr("x" * 60) + "...",
        "[[[[...]]]]",
    ]
