import copy
import dataclasses
import functools
import gc
import pickle
import weakref
from collections import namedtuple
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import ClassVar, Generic, NamedTuple, TypeVar

import attrs
import pytest

from readbudget import Abort, Runtime, cell, computed, effect, snapshot
from store.store_helpers import cost, failure, result, same_answer

T = TypeVar("T")
Pair = namedtuple("Pair", "count index")


class Point(NamedTuple):
    x: int
    y: int = 0

    def far(self):
        return abs(self.x) + abs(self.y)


class Shouting(Point):
    def __str__(self):
        return f"{self.x}!"

    @property
    def twice(self):
        return 2 * super().far()


@dataclass(order=True)
class Line(Generic[T]):
    price: int
    qty: int = 1
    tags: list = field(default_factory=list, compare=False)
    TAX: ClassVar[int] = 2

    @property
    def amount(self):
        return self.price * self.qty

    @amount.setter
    def amount(self, value):
        self.qty = value // self.price

    @property
    def broken(self):
        return self.nothing

    @functools.cached_property
    def notes(self):
        return [self.price]

    @classmethod
    def free(cls):
        return cls(0)

    def doubled(self):
        return type(self)(self.price * 2)

    def alike(self, other):
        return isinstance(other, type(self)), type(self) == type(other), type(self).__name__, type(self).TAX  # noqa: E721


@dataclass
class Sale(Line):
    cut: int = 1

    @property
    def amount(self):
        return super().amount - self.cut


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    at: tuple = ()


@dataclass(eq=False)
class Vertex:
    name: str
    edges: list = field(default_factory=list)


@attrs.define
class Account:
    owner: str
    balance: int = attrs.field(validator=attrs.validators.ge(0))


@attrs.frozen
class Coin:
    value: int


@dataclass
class Playlist(Sequence):
    songs: list

    def __getitem__(self, index):
        return self.songs[index]

    def __len__(self):
        return len(self.songs)


@dataclass
class Lenient:
    known: int

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return name.upper()

    def __setattr__(self, name, value):
        super().__setattr__(name, value + 1)


STRUCTS = [
    *(Pair(1, [2]), Point(1, 2), Shouting(3), Line(2, 3, ["a"]), Sale(2), Key("k", (1, 2))),
    *(Account("ann", 3), Coin(5), Playlist([1]), SimpleNamespace(keys=1, items=[2])),
]


def shape(value):
    match value:
        case Point(x, y=2):
            return "point", x
        case Line(price, qty):
            return "line", price, qty
        case Account(owner=owner):
            return "account", owner
        case [first, *_]:
            return "sequence", first
        case SimpleNamespace(keys=keys):
            return "namespace", keys


@pytest.mark.parametrize("struct", STRUCTS, ids=lambda struct: type(struct).__name__)
def test_a_struct_passes_for_the_original(struct):
    kind, plain = type(struct), copy.deepcopy(struct)
    same_answer(lambda v: (repr(v), str(v), f"{v}", shape(v), bool(v), isinstance(v, kind), v.__class__), struct)
    same_answer(lambda v: (v == plain, plain == v, v != plain, v == 1, v in [plain], {kind: 1}[type(v)]), struct)
    copies = same_answer(lambda v: [copy.copy(v), copy.deepcopy(v), pickle.loads(pickle.dumps(v)), snapshot(v)], struct)
    assert [type(each) for each in copies] == [kind] * 4
    assert cost(lambda v: v == v, struct) == 0


@pytest.mark.parametrize(
    ("fn", "struct", "accesses"),
    [
        (lambda v: (v.count, v.index[0]), Pair(1, [2]), 2 + 1),  # two fields and an element
        (lambda v: (v.far(), v._fields, v._field_defaults), Point(1, 2), 2),
        (lambda v: (v._asdict(), v._replace(x=5), v._make([7, 8]), v[:1]), Point(1, 2), 2 + 2 + 0 + 1),
        (lambda v: (v.twice, hash(v) == hash((3, 0))), Shouting(3), 2 + 2),
        (lambda v: (v.amount, v.TAX, v.free(), v.doubled()), Line(2, 3), 2 + 0 + 0 + 1),
        (lambda v: v.amount, Sale(2, 3), 2 + 1),  # a line's amount, and the cut
        (lambda v: v.alike(Line(1)), Line(2), 0),
        (lambda v: (v < Line(3), dataclasses.is_dataclass(v), len(dataclasses.fields(v))), Line(2), 2),
        (lambda v: v == Line(9, 3), Line(2, 3), 1),
        (
            dataclasses.asdict,
            Line(2, 3, [Point(1, 2), {"a": (1,)}]),
            3 + 2 + 2 + 1 + 1,
        ),  # the fields, the tags, and their parts
        (dataclasses.astuple, Key("k", (1,)), 2 + 1),
        (lambda v: dataclasses.replace(v, name="n"), Key("k"), 1),
        (lambda v: (hasattr(v, "nothing"), getattr(v, "nothing", 0)), Line(2), 2),
        (lambda v: (hasattr(v, "nothing"), hasattr(v, "__dict__")), Key("k"), 1),
        (lambda v: (attrs.asdict(v), attrs.evolve(v, balance=1)), Account("ann", 3), 2 + 1),
        (lambda v: (v.known, v.other), Lenient(1), 2),
        (lambda v: (list(v), 2 in v), Playlist([1, 2]), 1 + 3 * 2 + 2 * 2),  # the length, 3 indexings, then 2 more
        (lambda v: (v.keys, dict(vars(v).items()), "keys" in dir(v)), SimpleNamespace(keys=1), 1 + 1 + 1),
    ],
)
def test_methods_and_helpers_run_against_the_view(fn, struct, accesses):
    plain = copy.deepcopy(struct)
    assert result(fn, struct) == fn(plain)
    assert cost(fn, struct) == accesses


def test_writes_go_through_the_class():
    def edit(line, account, lenient):
        line.amount = 10
        line.extra = [1]
        line.extra.append(2)
        line.TAX = 5
        line.notes.append(9)
        line.doubled = lambda: "mine"
        account.balance += 1
        lenient.known = 5
        return line, line.extra, line.TAX, line.notes, line.doubled(), account, lenient.known

    same_answer(edit, Line(2), Account("ann", 3), Lenient(1))
    same_answer(lambda line: (line.TAX, line.doubled()), Line(2))


@pytest.mark.parametrize(
    ("struct", "name", "error"),
    [
        (Key("k"), "name", dataclasses.FrozenInstanceError),
        (Coin(1), "value", attrs.exceptions.FrozenInstanceError),
        (Account("ann", 3), "balance", ValueError),
        (Account("ann", 3), "other", AttributeError),
        (Point(1), "x", AttributeError),
        (Sale(1), "amount", AttributeError),
    ],
)
def test_writes_that_the_class_refuses_are_refused(struct, name, error):
    with pytest.raises(error):
        result(lambda v: setattr(v, name, -1), struct)


def test_a_failing_property_tells_its_own_error():
    assert "no attribute 'nothing'" in failure(lambda v: v.broken, Line(1))


def test_frozen_structs_are_keys():
    same_answer(
        lambda keys, table: [table[key] for key in keys], [Key("a", (1,)), Coin(1)], {Key("a", (1,)): 1, Coin(1): 2}
    )
    same_answer(lambda keys, seen: (seen.update(keys), Key("a", (1,)) in seen), [Key("a", (1,))], set())


def test_a_graph_of_structs_keeps_its_identities():
    a, b = Vertex("a"), Vertex("b")
    a.edges += [b, a]
    b.edges.append(a)

    def depths(start):
        found = {start: 0}
        for vertex in (queue := [start]):
            for other in vertex.edges:
                if other not in found:
                    found[other] = found[vertex] + 1
                    queue.append(other)
        return found

    assert {vertex.name: depth for vertex, depth in result(depths, a).items()} == {"a": 0, "b": 1}
    assert "key or member of type Vertex" in failure(len, {a: 1})


def test_each_field_is_a_dependency_and_is_undone():
    seen = []
    with Runtime() as runtime:

        def build():
            line = cell(Line(2)).get()
            effect(lambda: seen.append((line.price, line.TAX, getattr(line, "later", None))))
            return line

        line = runtime.transact(build)

        def aborted():
            line.price = line.later = 9
            raise Abort

        runtime.transact(aborted)
        for name in ("qty", "price", "TAX", "later"):
            runtime.transact(functools.partial(setattr, line, name, 7))
    assert seen == [(2, 2, None), (7, 2, None), (7, 7, None), (7, 7, 7)]


def test_a_cached_property_is_never_stale_in_a_computed():
    with Runtime() as runtime:
        line = runtime.transact(lambda: cell(Line(2)).get())
        first = runtime.transact(lambda: computed(lambda: line.notes[0]))
        assert runtime.transact(first.get) == 2
        runtime.transact(lambda: setattr(line, "price", 3))
        assert runtime.transact(first.get) == 3


def test_a_class_is_left_alone_and_not_kept_alive():
    @dataclass
    class Local:
        x: int

    assert result(lambda v: (v.x, v.__class__.__subclasses__()), Local(1)) == (1, [])
    alive = weakref.ref(Local)
    del Local
    gc.collect()
    gc.collect()
    assert alive() is None
