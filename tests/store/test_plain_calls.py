"""In the user's own code, `type(v)` and the calls that read a value whole give the plain answer."""

import builtins
import dataclasses
import functools
import io
import itertools
import json
import pickle
import pprint
import re
import sys
from collections import OrderedDict, namedtuple
from json import dumps as to_text
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
import pydantic
import pytest
import yaml
from pandas import DataFrame as Table

from readbudget import Runtime, cell, computed, handler, measure, snapshot, step
from readbudget.reactive.store.plain_calls.listed import NAMES
from store.store_helpers import cost, result, same_answer
from support import passing, totals

Point = namedtuple("Point", "x y")
ROWS = [{"id": n, "tags": ["x", "y"][:n]} for n in range(3)]


@dataclasses.dataclass
class Box:
    inside: Any


@attrs.define
class Bag:
    inside: Any


class Row(pydantic.BaseModel, strict=True):
    id: int
    tags: list[str]


class Index:
    """It has the name of a listed class, but is the user's."""

    def __init__(self, rows):
        self.rows = rows


def dump(rows):
    rows.append(1)


def into_a_file(v):
    json.dump(v, file := io.StringIO())
    return file.getvalue()


def by_local_import(v):
    from json import dumps

    return dumps(v)


def by_a_module_imported_locally(v):
    from store import test_plain_calls as models

    return models.Row(**v)


def by_match(v):
    match np.array(v).dtype.type:
        case np.int64 if type(v) is list:
            return json.dumps(v)


def with_annotations(v):
    def inner(array: np.array) -> json.dumps:
        return array[0]

    return inner(v), list(inner.__annotations__.values()), json.dumps is json.dumps


EXPORTERS = {"yaml": yaml.dump, "text": pprint.pformat}
LONG_TABLE = [None] * 1000 + [yaml.dump]
narrow = functools.partial(pprint.pformat, width=20)


def by_variable(v):
    return [export(v) for export in EXPORTERS.values()]


def column_of_views(v):
    frame = pd.DataFrame({"id": [0, 1, 2]})
    frame["tags"] = [row["tags"] for row in v]
    return frame.to_json()


@pytest.mark.parametrize(
    ("fn", "data"),
    [
        (lambda v: [type(x) for x in v], [{}, [], (), set(), OrderedDict(), Point(1, 2), Box(1), 1]),
        (lambda v: (list(map(type, v)), type(v[0].keys()), isinstance(v, type), type("A", (), {}).__name__), ROWS),
        (lambda v: json.dumps(v, default=lambda _: "?"), ROWS),
        (lambda v: json.dumps({"first": v[0], "rest": (v[1:],)}), ROWS),
        (lambda v: [to_text(v), *map(json.dumps, v), functools.partial(json.dumps, default=str)(v)], ROWS),
        (lambda v: (builtins.type(v), [kind for kind, _ in itertools.groupby(v, type)]), ROWS),
        (lambda v: EXPORTERS["yaml"](v), ROWS),
        (by_variable, ROWS),
        (lambda v: LONG_TABLE[-1](v), ROWS),
        (by_a_module_imported_locally, ROWS[1]),
        (lambda v: narrow(v), ROWS),
        (lambda v, export=yaml.dump: export(v), ROWS),
        (into_a_file, ROWS),
        (by_local_import, ROWS),
        (by_match, [1, 2]),
        (with_annotations, [1]),
        (lambda v: (yaml.dump(v), yaml.safe_dump(v), pickle.loads(pickle.dumps(v))), ROWS),
        (lambda v: (pprint.pformat(v, width=20), pprint.pformat(v[1].items())), ROWS),
        (lambda v: (dataclasses.asdict(v), dataclasses.asdict(Box(v))), Box([Box({"a": Box(1)})])),
        (lambda v: attrs.asdict(v), Bag([Bag({"a": Bag(1)})])),
        (lambda v: np.array(v, dtype=[("a", int), ("b", float)]).tolist(), [(1, 2.0), (3, 4.0)]),
        (lambda v: (pd.DataFrame(v).to_json(), Table(row for row in v).to_json(), pd.Series(v).to_json()), ROWS),
        (lambda v: pd.DataFrame.from_records(v).to_json() + pd.json_normalize(v).to_json(), ROWS),
        (column_of_views, ROWS),
        (lambda v: (Row(**v[2]), Row.model_validate(v[1]), pydantic.TypeAdapter(list[Row]).validate_python(v)), ROWS),
        (lambda v: (dump(Index(v).rows), v), []),
    ],
)
def test_the_plain_answer(fn, data):
    same_answer(fn, data)


def test_a_model_may_be_an_attribute_of_any_object():
    holder = Box(Row)
    same_answer(lambda v: (type(v), holder.inside(**v)), ROWS[1])


def test_a_view_is_found_among_the_attributes_of_an_object():
    class Holder:
        def __init__(self, rows):
            self.rows = rows

    same_answer(lambda v: json.dumps(vars(holder := Holder(v))) + type(holder).__name__, ROWS)


def test_the_price_is_a_snapshot_of_the_views_alone():
    whole = 3 + 3 * 2 + (0 + 1 + 2)  # the rows, their fields, and the tags
    assert cost(lambda v: pd.DataFrame(v), ROWS) == cost(lambda v: json.dumps(v), ROWS) == cost(snapshot, ROWS) == whole
    assert cost(lambda v: (type(v), json.dumps(ROWS)), ROWS) == 0
    array = np.ones(3)
    assert result(lambda: np.asarray(array) is array)


def kind_of(value):
    return type(value)


def decorated(fn):
    return lambda value: fn(value)


class Helper:
    def method(self, value):
        return kind_of(value)

    @staticmethod
    def static(value):
        return kind_of(value)


TABLE, HELPER, CACHED = {"kind": [kind_of]}, Helper(), functools.cache(lambda: kind_of)
MANY = dict.fromkeys(range(1000), kind_of)
RULES = [(n, len if n < 500 else lambda v: type(v)) for n in range(1000)]
MANY_ROWS = [{"helper": Helper()} for _ in range(1000)]


@pytest.mark.parametrize(
    "fn",
    [
        lambda v: kind_of(v),
        decorated(kind_of),
        functools.partial(kind_of),
        Helper().method,
        lambda v: HELPER.method(v),
        lambda v: Helper.static(v),
        lambda v: TABLE["kind"][0](v),
        lambda v: MANY[999](v),
        lambda v: RULES[600][1](v),
        lambda v: MANY_ROWS[999]["helper"].method(v),
        lambda v: globals()["kind" + "_of"](v),
        lambda v: CACHED()(v),
        lambda v, helper=kind_of: helper(v),
    ],
)
def test_the_call_is_found_however_it_is_reached_and_the_code_is_put_back(fn):
    before = kind_of.__code__
    assert result(fn, {}) is dict
    assert kind_of.__code__ is before


def test_it_works_in_a_test_and_its_operators_and_stays_reactive():
    def test():
        rows = cell(ROWS)
        texts, whole = rows.map(json.dumps), computed(lambda: json.dumps(rows.get()))
        assert type(rows.get()) is list and whole.get() == json.dumps(ROWS)
        yield step.action(handler(lambda: rows.get()[0]["tags"].append("z")))
        yield step.assertion(lambda: texts.get()[0] == '{"id": 0, "tags": ["z"]}' and texts.get()[0] in whole.get())

    passing(test)


def test_plain_code_that_a_test_calls_is_counted_as_it_would_be_alone():
    def encode(values):
        values.copy().sort(key=abs)
        values.copy().sort(reverse=True)
        named = dict(a=values)  # noqa: C408
        named.update(**{str(n): n for n in values})
        frame = pd.DataFrame({"a": values}).sort_values(by="a")
        return json.dumps(values), np.array(values), type(values), "{a}".format(**named), frame

    def test():
        yield step.call(encode, list(range(100)))

    assert totals(passing(test))[1] == totals(measure(encode, list(range(100)), libraries=False))[0] >= 2 * 100


def test_a_handler_made_earlier_still_gets_plain_answers():
    seen = []
    with Runtime() as runtime:
        rows = runtime.transact(lambda: cell([]))
        look = runtime.transact(lambda: handler(lambda: seen.append(type(rows.get()))))
        runtime.send(look)
        runtime.settled()
    assert seen == [list]


def test_code_with_no_source_runs():
    code = compile("lambda v: (type(v).__name__, len(v))", "typed at a prompt", "eval")
    assert result(eval(code), [1]) == ("list", 1)


def test_a_helper_that_is_imported_late_gets_plain_answers(tmp_path, monkeypatch):
    (tmp_path / "late_helper.py").write_text("def kind(value):\n    return type(value)\n")
    monkeypatch.syspath_prepend(tmp_path)

    def ask(v):
        import late_helper

        return late_helper.kind(v)

    try:
        assert result(ask, []) is result(ask, []) is list
    finally:
        sys.modules.pop("late_helper", None)


def test_a_function_that_names_no_such_call_is_not_rewritten():
    def innocent(v):
        return innocent.__code__

    assert result(innocent, []) is innocent.__code__


def test_a_notebook_may_define_a_model_after_the_function_that_makes_it(tmp_path):
    (path := tmp_path / "cell.py").write_text("def parse(v):\n    return Later(**v)\n")
    exec(compile(path.read_text(), str(path), "exec"), notebook := {"__name__": "__main__"})
    result(len, [])
    notebook["Later"] = Row
    assert result(notebook["parse"], ROWS[1]) == Row(**ROWS[1])


def test_the_manual_lists_each_call():
    page = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(\w+)`", page.partition("| library | calls |")[2].partition("\n\n")[0])) == NAMES
