"""DataFrames, Series and arrays in cells."""

import datetime

import numpy as np
import pandas as pd
import pytest

from readbudget import Abort, PatternError, Runtime, cell, computed, effect, handler, opaque, shared, snapshot, step
from readbudget.reactive.store import tables
from store.store_helpers import cost, failure, result
from support import passing, recording, report_of


def frame():
    return pd.DataFrame(
        {
            "int": [1, 2],
            "float": np.array([0.5, np.nan], "float32"),
            "nullable": pd.array([1, None], "Int64"),
            "text": ["a", None],
            "category": pd.Categorical(["x", "y"]),
            "when": pd.to_datetime(["2020-01-01", None], utc=True),
            "bin": pd.cut([1, 1], [0, 2]),
            "sparse": pd.arrays.SparseArray([np.nan, 1.0]),
            "tags": [["a"], {"b": np.ones(2)}],
        },
        index=pd.MultiIndex.from_tuples([(7, "p"), (8, "q")], names=["id", None]),
    )


TABLES = {
    "frame": frame,
    "repeated columns": lambda: pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]),
    "series": lambda: pd.Series([1.0, np.nan], pd.date_range("2020", periods=2), name="s"),
    "index": lambda: pd.Index(["a", "b"], name="n"),
    "extension array": lambda: pd.array([1, None]),
    "array": lambda: np.asfortranarray(np.eye(2)),
    "text array": lambda: np.array(["a", "bc"]),
    "structured": lambda: np.array([(1, [2]), (3, None)], [("n", int), ("x", object)]),
    "masked": lambda: np.ma.array([1, 2], mask=[True, False]),
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_a_read_gives_the_real_thing_for_its_rows_and_an_equal_one_is_no_change(make):
    seen = []
    with recording() as (runtime, records):
        table = runtime.transact(lambda: cell(make()))
        runtime.transact(lambda: effect(lambda: seen.append(table.get())))
        runtime.transact(lambda: table.set(make()))
        runtime.transact(lambda: table.set(table.get()))
    [read] = seen
    assert (type(read), repr(read)) == (type(make()), repr(make()))
    assert [(r.accesses, r.dependencies) for r in records if r.kind == "effect"] == [(1 + 2, 1)]  # the cell, two rows


def with_attrs(table):
    table.attrs["unit"] = "kg"
    return table


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (frame(), frame().assign(int=[1, 3])),
        (frame(), frame().assign(int=[1.0, 2.0])),
        (frame(), frame().assign(text=["a", "b"])),
        (frame(), frame().assign(tags=[["a"], {"b": np.zeros(2)}])),
        (frame(), frame().assign(category=pd.Categorical(["x", "y"], ["y", "x"]))),
        (frame(), frame().rename(columns={"int": "n"})),
        (frame(), frame().rename_axis(["id", "part"])),
        (frame(), frame().reset_index(drop=True)),
        (frame(), with_attrs(frame())),
        (pd.Series([1]), pd.Series([1], name="n")),
        (pd.Series([1], dtype=object), pd.Series([True], dtype=object)),
        (pd.Series([1]), pd.DataFrame([1])),
        (np.array([0.0]), np.array([-0.0])),
        (np.zeros((2, 3)), np.zeros((3, 2))),
        (np.ma.array([1, 2], mask=[0, 1], fill_value=2), np.ma.array([1, 2], mask=[0, 0])),
    ],
)
def test_any_difference_is_a_change(old, new):
    runs = []
    with Runtime() as runtime:
        table = runtime.transact(lambda: cell(old))
        passed_on = runtime.transact(lambda: computed(table.get))
        runtime.transact(lambda: effect(lambda: runs.append(repr(passed_on.get()))))
        runtime.transact(lambda: table.set(new))
    assert runs == [repr(old), repr(new)]


@pytest.mark.parametrize(
    "make",
    [
        np.array,
        lambda values: np.array(values, "float16"),
        lambda values: np.ma.array(values, mask=[True, False, False, False]),
        lambda values: pd.array(values, "Float64"),
        pd.arrays.SparseArray,
    ],
)
def test_floats_that_differ_are_not_compared_one_by_one(make, monkeypatch):
    compared, usual = [], tables._same
    monkeypatch.setattr(tables, "_same", lambda a, b: compared.append(a) or usual(a, b))
    with np.errstate(all="raise"):
        for last in (0.0, np.inf):
            assert not tables.same_table(make([2.0, np.nan, 7.0, 1.0]), make([2.0, np.nan, 7.0, last]))
        assert not any(isinstance(each, float | np.floating) for each in compared)
        assert tables.same_table(make([2.0, np.nan, 7.0, 1.0]), make([2.0, -np.nan, 7.0, 1.0]))
        assert not tables.same_table(make([2.0, np.nan, 7.0, 1.0]), make([2.0, 3.0, 7.0, 1.0]))


def test_a_table_costs_its_rows_wherever_it_is_stored():
    data = {"sales": pd.DataFrame({"qty": range(50)})}
    assert cost(lambda v: v["sales"]["qty"].sum() + len(v["sales"]), data) == 2 * (1 + 50)
    assert cost(snapshot, data) == 1 + 50
    assert cost(len, data) == 0
    assert result(lambda v: v["sales"] is v["sales"], data)


def test_operators_work_on_a_list_of_arrays_but_not_on_a_table():
    def test():
        arrays = cell([np.ones(3), np.arange(3)])
        assert arrays.sum().get().tolist() == [1, 2, 3]
        assert arrays.map(lambda array: array * 2).max(np.max).get().tolist() == [0, 2, 4]
        yield step.render(cell(frame()).filter(bool))
        yield step.render(cell(np.ones(1)).sum())

    first, second = report_of(test).failures["message"]
    assert 'df.to_dict("records")' in first and "tolist()" in second


def assign_element(table):
    table.iloc[0, 0] = 9


CHANGES = {
    "an element": assign_element,
    "a new column": lambda table: table.insert(0, "new", 1),
    "a column less": lambda table: table.__delitem__("float"),
    "a label": lambda table: setattr(table.index, "names", ["a", "b"]),
    "a list inside": lambda table: table["tags"].iloc[0].append("z"),
    "an array inside": lambda table: table["tags"].iloc[1]["b"].fill(0),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_in_place_is_an_error_unless_it_is_set(change):
    original, changed = frame(), frame()
    change(changed)

    def change_and_set(table, abort):
        change(table)
        state.set(table)
        if abort:
            raise Abort

    with Runtime() as runtime:
        state = runtime.transact(lambda: cell(original))
        kept = runtime.transact(state.get)
        for lost in (
            lambda: change(kept),
            lambda: change(state.get()),
            lambda: computed(lambda: change(state.get())).get(),
            lambda: cell(0).set(change(table := state.get()) or table),
            lambda: (state.set(table := frame()), change(table)),
            lambda: (cell(table := frame()), change(table)),
        ):
            with pytest.raises(PatternError, match=r"`\.set`"):
                runtime.transact(lost)
        runtime.transact(lambda: (change(state.get().copy().map(snapshot)), change(snapshot(state.get()))))
        runtime.transact(lambda: change_and_set(state.get(), abort=True))
        assert repr(runtime.transact(state.get)) == repr(original) == repr(frame())
        kept = runtime.transact(state.get)
        runtime.transact(lambda: change_and_set(kept, abort=False))
        assert repr(runtime.transact(state.get)) == repr(changed)


def test_a_changed_copy_may_be_stored_in_another_form():
    def add_and_sort(row):
        table = row["table"]
        table.loc[len(table)] = 0
        row["table"] = table.sort_values("n")

    with Runtime() as runtime:
        rows = runtime.transact(lambda: cell([{"table": pd.DataFrame({"n": [1]})} for _ in range(2)]).get())
        runtime.transact(lambda: add_and_sort(rows[0]))
        assert runtime.transact(lambda: rows[0]["table"]["n"].tolist()) == [0, 1]
        with pytest.raises(PatternError, match="would be lost"):
            runtime.transact(lambda: (add_and_sort(rows[0]), rows[1]["table"].pop("n")))


def test_a_validator_cannot_change_a_table():
    assert "`.set`" in failure(lambda: cell(np.ones(2), validate=lambda array: array.fill(0) or True))


def test_reading_in_the_usual_ways_changes_nothing():
    def use(table):
        table["text"].str.upper(), table.groupby("category", observed=True)["int"].sum(), table.values, table.T
        return table.loc[7].shape, table["int"].describe().shape, table.sort_index().dtypes.size

    assert result(use, frame()) == use(frame())


def test_a_table_can_be_shared_and_an_opaque_one_is_free():
    def test(me):
        table = shared("table", pd.Series([1, 2]))
        yield step.action(handler(lambda: table.set(table.get() + 1)))
        yield step.assertion(lambda: table.get().tolist() == [1 + 2, 2 + 2])

    passing(test, participants=["ann", "bob"])
    assert cost(lambda v: v[0].sum(), [opaque(np.ones(99))]) == 1


def test_what_could_not_be_copied_is_refused():
    assert "bytearray" in failure(len, {"jobs": pd.DataFrame({"buffer": [bytearray(1)]})})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.datetime64("2020-01-01"), datetime.date(2020, 1, 1)),
        (np.datetime64("2020-01-01", "ns"), pd.Timestamp("2020-01-01")),
        (np.array([(1, 2.0)], [("n", int), ("x", float)])[0], {"n": 1, "x": 2.0}),
        ([np.array(3), np.True_, np.longdouble(1)], [3, True, 1.0]),
        ({np.int64(1): {(np.float64(2),)}}, {1: {(2.0,)}}),
    ],
)
def test_numpy_scalars_become_pythons_own(value, expected):
    assert repr(result(snapshot, value)) == repr(expected)
