"""A call that a test made, with the calls that built its objects, as an example whose plain values can be grown."""

from __future__ import annotations

import pickle
from typing import NamedTuple

from readbudget.growing.shapes import Example, variable_for
from readbudget.growing.writing import Names, call_source


class Value(NamedTuple):
    """An argument, as it was before the call."""

    label: str
    pickled: bytes


class Call(NamedTuple):
    subject: Recipe
    attribute: str  # the subject's method or property; empty if the subject itself is called
    args: tuple[Recipe, ...] | None  # None for a property
    kwargs: dict[str, Recipe]
    is_change: bool = False  # a method that returned None. The recipe then stands for the changed subject

    @property
    def arguments(self) -> list[Recipe]:
        return [*(self.args or ()), *self.kwargs.values()]

    @property
    def outline(self) -> tuple[object, ...]:
        """Equal for calls that differ only in their values."""
        parts = (self.subject, *self.arguments)
        return self.attribute, *self.kwargs, *(each.outline if type(each) is Call else each[0] for each in parts)

    @property
    def length(self) -> int:
        return 1 + sum(each.length for each in (self.subject, *self.arguments) if type(each) is Call)


Recipe = Value | Call


def example_from(title: str, call: Call) -> Example:
    writer = _Writer()
    return Example(title, writer.source(call), writer.values, writer.names)


class _Writer:
    def __init__(self) -> None:
        self.names = Names()
        self.values: dict[str, object] = {}
        self._changed = 0

    def source(self, recipe: Recipe) -> str:
        if isinstance(recipe, Value):
            label, value = recipe.label, pickle.loads(recipe.pickled)
            return variable_for(label, value, self.values, self.names) if label else self.names.name(value)
        if not recipe.is_change:
            return _called(self.source(recipe.subject), recipe, list(map(self.source, recipe.arguments)))
        # Changes of one kind become a list to loop over, so that the number of calls can grow too.
        alike = [recipe]
        is_plain = bool(recipe.arguments) and all(type(each) is Value for each in recipe.arguments)
        while is_plain and type(before := alike[0].subject) is Call and _is_like(before, recipe):
            alike.insert(0, before)
        subject = self.source(alike[0].subject)
        self._changed += 1
        changed = f"object{self._changed}"
        if not is_plain:
            change = _called(changed, recipe, list(map(self.source, recipe.arguments)))
            return f"({changed} := {subject}, {change})[0]"
        rows = [tuple(pickle.loads(each[1]) for each in call.arguments) for call in alike]  # type: ignore[arg-type]
        parts = [f"item[{at}]" for at in range(len(rows[0]))] if rows[0][1:] else ["item"]
        label = f"{recipe.attribute.strip('_')}_calls"
        calls = variable_for(label, [row if row[1:] else row[0] for row in rows], self.values, self.names)
        return f"({changed} := {subject}, [{_called(changed, recipe, parts)} for item in {calls}])[0]"


def _is_like(one: Call, other: Call) -> bool:
    return one.is_change and one._replace(subject=other.subject).outline == other.outline


def _called(subject: str, call: Call, arguments: list[str]) -> str:
    callee = f"{subject}.{call.attribute}" if call.attribute else subject
    if call.args is None:
        return callee
    return call_source(callee, arguments[: len(call.args)], zip(call.kwargs, arguments[len(call.args) :], strict=True))
