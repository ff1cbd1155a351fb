import datetime

import numpy as np
import pandas as pd
import pytest

from readbudget import snapshot
from store.store_helpers import cost, failure, result


def stored(value):
    return result(lambda v: [snapshot(v)], value)[0]


@pytest.mark.parametrize("repeats", [1, 10])
def test_a_dataframe_is_rows_of_python_values(repeats):
    frame = pd.DataFrame(
        {
            "int": [1, 2],
            "float": np.array([0.5, np.nan], "float32"),
            "nullable": pd.array([1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "text": pd.array(["a", None], "string"),
            "category": pd.Categorical([3, 4]),
            "when": pd.to_datetime(["2020-01-01", None], utc=True),
            "bin": pd.cut([1, 1], [0, 2]),
            "mixed": [np.float64(1), np.str_("s")],
        }
    )
    first = {"int": 1, "float": 0.5, "nullable": 1, "flag": True, "text": "a", "category": 3}
    first |= {"when": pd.Timestamp("2020-01-01", tz="UTC"), "bin": pd.Interval(0, 2), "mixed": 1.0}
    second = {"int": 2, "float": float("nan"), "nullable": pd.NA, "flag": pd.NA, "text": pd.NA, "category": 4}
    second |= {"when": pd.NaT, "bin": pd.Interval(0, 2), "mixed": "s"}
    assert repr(stored(pd.concat([frame] * repeats))) == repr([first, second] * repeats)


def test_containers_in_cells_are_stored_too():
    frame = pd.DataFrame({"tags": [["a", "b"]] * 10})
    assert cost(lambda rows: [list(row["tags"]) for row in rows], frame) == 40


FRAME = pd.DataFrame({"a": [1], "b": [2], "c": [3]})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (FRAME.set_index("b"), [{"b": 2, "a": 1, "c": 3}]),
        (FRAME.set_index(["c", "b"]), [{"c": 3, "b": 2, "a": 1}]),
        (FRAME.set_index("a", drop=False), [{"a": 1, "b": 2, "c": 3}]),
        (FRAME.set_axis(["unnamed"]), [{"a": 1, "b": 2, "c": 3}]),
        (FRAME[[]], [{}]),
        (FRAME[:0], []),
        (FRAME["a"], [1]),
        (FRAME.columns, ["a", "b", "c"]),
        (pd.array([1, None]), [1, pd.NA]),
        (np.eye(2, dtype=int), [[1, 0], [0, 1]]),
        (np.array([(1, 2.0)], [("n", int), ("x", float)]), [{"n": 1, "x": 2.0}]),
        (np.array(["2020-01-01"], "datetime64[ns]"), [pd.Timestamp("2020-01-01")]),
        (np.datetime64("2020-01-01"), datetime.date(2020, 1, 1)),
        ([np.array(3), np.True_, np.longdouble(1)], [3, True, 1.0]),
        ({np.int64(1): {(np.float64(2),)}}, {1: {(2.0,)}}),
    ],
)
def test_what_each_becomes(value, expected):
    assert repr(stored(value)) == repr(expected)


@pytest.mark.parametrize("frame", [FRAME.set_axis(["a", "a", "c"], axis=1), FRAME.rename_axis("a")])
def test_duplicate_columns_are_refused(frame):
    assert "duplicate column names ('a')" in failure(len, {"sales": frame})


@pytest.mark.parametrize("fn", [lambda v: v.groupby("a"), lambda v: v["a"], lambda v: v.__setitem__("a", 1)])
def test_using_the_rows_as_a_dataframe_is_explained(fn):
    assert "A DataFrame is stored as a list of row dicts" in failure(fn, FRAME)


@pytest.mark.parametrize(
    "fn", [lambda v: v.mean(), lambda v: 2 * v, lambda v: v + v, lambda v: v == 1, lambda v: v[0, 0]]
)
def test_array_arithmetic_does_not_become_list_arithmetic(fn):
    assert "A Series or array is stored as a list" in failure(fn, np.arange(3))


@pytest.mark.parametrize("make", [FRAME.copy, lambda: np.zeros((1, 1))])
def test_changing_a_table_after_writing_it_is_an_error(make):
    def write(rows):
        table = make()
        rows.append(table)
        table[0] = 1

    assert result(lambda rows: rows.append(make()), []) is None
    assert "would be lost" in failure(write, [])


@pytest.mark.parametrize(
    "fn",
    [
        lambda v: "a" in v,
        lambda v: "a" not in v,
    ],
)
def test_what_only_a_dataframe_could_mean_is_explained(fn):
    message = failure(fn, FRAME)
    assert "A DataFrame is stored as a list of row dicts" in message and "View" not in message


def test_honest_list_use_is_left_alone():
    def use(v):
        v.insert(0, v.pop())
        v.append(v[0])
        return v[0] in v, "z" in v[0] if isinstance(v[0], dict) else "z" in v, v.count(v[0]), v.index(v[0]), v.copy()

    for value in (FRAME, pd.Series(["a", "b"])):
        assert result(use, value) == result(use, stored(value))
        assert cost(use, value) == cost(use, stored(value))
    with pytest.raises(TypeError, match="unsupported operand"):
        result(lambda v: v.sort(key=lambda row: row + 1), FRAME)
