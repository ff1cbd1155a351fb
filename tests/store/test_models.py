"""pydantic models in cells."""

import copy
import functools
import pickle
from typing import Generic, TypeVar

import pydantic
import pytest
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, RootModel, computed_field, model_validator

from readbudget import Abort, Runtime, cell, effect, snapshot
from store.store_helpers import cost, failure, result, same_answer

T = TypeVar("T")


class Line(BaseModel):
    price: int
    qty: int = 1
    tags: list[str] = Field(default_factory=list, serialization_alias="labels")
    _seen: int = PrivateAttr(0)

    @computed_field
    @property
    def amount(self) -> int:
        return self.price * self.qty

    @functools.cached_property
    def double(self):
        return 2 * self.price

    def restock(self, more):
        self.qty += more
        self._seen += 1


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")
    lines: list[Line]

    def model_dump(self, **options):
        return super().model_dump(**options) | {"version": 2}


class Span(BaseModel):
    model_config = ConfigDict(validate_assignment=True)
    start: int
    stop: int

    @model_validator(mode="after")
    def in_order(self):
        assert self.start <= self.stop
        return self


class Coin(BaseModel, frozen=True):
    value: int


class Boxed(BaseModel, Generic[T]):
    item: T


Numbers = RootModel[list[int]]
MODELS = [
    Line(price=2, tags=["a"]),
    Order(lines=[Line(price=1)], note="x"),
    Coin(value=1),
    Numbers([1]),
    Boxed[int](item=1),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_model_passes_for_the_original(model):
    kind = type(model)
    same_answer(lambda v: (v.model_dump(), v.model_dump(exclude_unset=True), v.model_dump_json(by_alias=True)), model)
    same_answer(lambda v: (repr(v), str(v), dict(v), vars(v), sorted(v.model_fields_set), v.model_extra), model)
    same_answer(lambda v: (v == model, model == v, v != model, v == v, v == 1, isinstance(v, kind)), model)
    same_answer(lambda v: (hasattr(v, "nothing"), v.model_config, v.model_validate(v.model_dump())), model)
    copies = result(lambda v: [snapshot(v), v.model_copy(), copy.deepcopy(v), pickle.loads(pickle.dumps(v))], model)
    assert [(type(each), each) for each in copies] == [(kind, model)] * 4


def test_pydantics_own_values_are_leaves():
    class Account(BaseModel):
        site: pydantic.HttpUrl
        password: pydantic.SecretStr

    same_answer(lambda v: (v.site.host, v.password.get_secret_value()), Account(site="http://a.test", password="x"))


def test_field_reads_count():
    line = Line(price=2, tags=["a"])
    assert cost(lambda v: (v.amount, v.tags[0]), line) == 2 + 2
    assert cost(lambda v: v.model_dump(), line) == cost(snapshot, line) == 3 + 1 + 1  # fields, `_seen`, and the tag
    assert cost(lambda v: setattr(v, "qty", 5), line) == 0


def test_writes_go_through_pydantic():
    def edit(line, order, span):
        line.restock(2)
        line.tags.append("new")
        order.lines = [line]
        order.extra_note = "hi"
        del order.note
        span.stop = "7"
        return line._seen, line.double, order.model_dump(exclude_unset=True), order.model_extra, span

    same_answer(edit, Line(price=2), Order(lines=[], note="x"), Span(start=1, stop=2))


@pytest.mark.parametrize(
    ("model", "name", "error"),
    [
        (Coin(value=1), "value", pydantic.ValidationError),
        (Span(start=1, stop=2), "stop", pydantic.ValidationError),
        (Line(price=1), "other", ValueError),
        (Line(price=1), "amount", AttributeError),
    ],
)
def test_writes_that_the_model_refuses_are_refused(model, name, error):
    with pytest.raises(error):
        result(lambda v: setattr(v, name, -1), model)


def test_a_change_to_a_copy_of_its_state_is_not_lost_silently():
    assert "would be lost" in failure(lambda v: v.model_extra.update(a=1), Order(lines=[]))


def test_each_field_is_a_dependency_and_is_undone():
    seen, original = [], Line(price=2)
    with Runtime() as runtime:
        line = runtime.transact(lambda: cell(original).get())
        runtime.transact(lambda: effect(lambda: seen.append(line.price)))

        def aborted():
            line.price = line.qty = 9
            raise Abort

        runtime.transact(aborted)
        assert runtime.transact(lambda: line.model_dump(exclude_unset=True)) == {"price": 2, "amount": 2}
        runtime.transact(lambda: line.restock(1))
        runtime.transact(lambda: setattr(line, "price", 3))
    assert (seen, original) == ([2, 3], Line(price=2))
