"""A shape is source. It must build what it says, from any example."""

import dataclasses
import datetime
import decimal
import enum
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget.growing.curves import extrapolated
from readbudget.growing.item_shapes import fresh_rows
from readbudget.growing.shapes import MOST_SHAPES, example_of, shapes_of
from support import examples

Point = namedtuple("Point", "x y")
Colour = enum.Enum("Colour", "RED")


@dataclasses.dataclass(frozen=True)
class Order:
    id: int
    day: datetime.date
    price: decimal.Decimal
    colour: Colour


class Plain:
    def __init__(self, name):
        self.name, self._secret = name, 7


def built(example, source, n):
    return eval(source, example.names.objects | {"n": n})


def grown(value, n=5):
    example = example_of(lambda value: None, [value], {})
    return [built(example, shape.source, n)[0] for shape in shapes_of(example)]


TEXTS = st.text("a1 {}'\"\\\n(é", max_size=5)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS | st.binary(max_size=3)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


@examples(20)
@given(VALUES)
def test_any_plain_value_is_copied_exactly_and_every_shape_builds(value):
    example = example_of(lambda value: None, [value], {})
    assert repr(built(example, example.source, 0)) == repr((value,))
    shapes = shapes_of(example)
    assert len(shapes) <= MOST_SHAPES
    for shape in shapes:
        [small], [large] = built(example, shape.source, 2), built(example, shape.source, 12)
        assert type(large) is type(value)
        assert len(repr(large)) > len(repr(small)) or shape.unit == "keys"  # equal keys merge


@pytest.mark.parametrize(
    "value",
    [
        (1, 2),
        {1, 2},
        frozenset({1.5}),
        deque([1]),
        OrderedDict(a=1),
        Counter([1]),
        defaultdict(list, {1: [2]}),
        np.array([[1, 2]], dtype="int32"),
        pd.Series([1.5], index=["a"], name="price"),
        pd.DataFrame({"id": [1], "day": [pd.Timestamp("2024-01-01")], "kind": pd.Categorical(["a"])}).set_index("id"),
        pl.DataFrame({"id": [1], "name": ["a"]}),
        pl.Series("id", [1]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_collection_keeps_its_kind(value):
    example = example_of(lambda value: None, [value], {})
    [larger] = built(example, shapes_of(example)[0].source, 5)
    assert type(larger) is type(value) and len(larger) == len(value) + 5
    for name in ("default_factory", "dtype", "name", "columns"):
        assert repr(getattr(larger, name, None)) == repr(getattr(value, name, None))


def test_new_objects_are_modelled_on_the_examples():
    order = Order(1, datetime.date(2024, 2, 28), decimal.Decimal("1.50"), Colour.RED)
    assert grown([order], 2)[0][-1] == Order(11, datetime.date(2024, 3, 1), decimal.Decimal("3.50"), Colour.RED)
    assert grown([Point(1, "2024-01-31")], 1)[0] == [Point(1, "2024-01-31"), Point(10, "2024-02-01")]
    assert [vars(each) for each in grown([Plain("a@b.c")], 1)[0]][1] == {"name": "a0@b.c", "_secret": 7}


def test_a_large_table_is_cut_down():
    assert len(example_of(len, [pd.DataFrame({"id": range(100_000)})], {}).values["obj"]) == 20


def test_edges_make_a_star_and_a_chain():
    shapes = grown([(1, 2)], 3)
    assert [(1, 2), (1, 10), (1, 11), (1, 12)] in shapes and [(1, 2), (10, 11), (11, 12), (12, 13)] in shapes


def test_text_is_repeated_in_place_and_nested():
    assert {"f(a,b,b,b)", "f(a,b0,b1,b2)", "f(((a,b)))", "f(a,(a,(a,b)))"} <= set(grown("f(a,b)", 3))
    assert "<b><b>x</b></b>" in grown("<b>x</b>", 2)


def test_a_tree_is_made_deeper():
    assert {"kids": [{"kids": [{"kids": []}]}]} in grown({"kids": [{"kids": []}]}, 2)


def test_fresh_rows_keep_the_values_that_repeat():
    rows = fresh_rows([{"id": 1, "option": "tea"}, {"id": 2, "option": "tea"}], 5)
    assert len({row["id"] for row in rows} - {1, 2}) == 5 and {row["option"] for row in rows} == {"tea"}


@pytest.mark.parametrize("linear_part", [0, 1e-4, 1e-2])
def test_an_estimate_allows_for_a_linear_part(linear_part):
    def seconds(n):
        return linear_part * n + 1e-7 * n * n

    measured = {n: seconds(n) for n in (500, 1000, 2000, 4000)}
    assert extrapolated(measured, 10**6, "quadratic") == pytest.approx(seconds(10**6), rel=0.01)
