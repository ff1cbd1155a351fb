"""A subclass of a number or of text is a leaf, and its own attributes are a part of its value."""

import ipaddress
from decimal import Decimal
from pathlib import PurePath

import pytest

from readbudget import Runtime, cell, computed


class Money(Decimal):
    pass


class Word(str):
    __slots__ = ("unit",)


def made(kind, unit):
    value = kind("5")
    value.unit = unit
    return value


def reruns(first, second):
    """What a reader of a cell saw as it held `first`, and then `second`."""
    seen = []
    with Runtime() as runtime:
        held = runtime.transact(lambda: cell(first))
        reader = runtime.transact(lambda: computed(lambda: seen.append(held.get())))
        for action in (reader.get, lambda: held.set(second), reader.get):
            runtime.transact(action)
    return seen


@pytest.mark.parametrize("kind", [Money, Word])
def test_an_attribute_tells_equal_values_apart(kind):
    assert [each.unit for each in reruns(made(kind, "EUR"), made(kind, "USD"))] == ["EUR", "USD"]
    assert len(reruns(made(kind, "EUR"), made(kind, "EUR"))) == 1


def test_what_a_known_class_has_cached_is_no_change():
    path, network = PurePath("a/b"), ipaddress.ip_network("10.0.0.0/8")
    assert path.parts and network.hostmask
    assert len(reruns(path, PurePath("a/b"))) == len(reruns(network, ipaddress.ip_network("10.0.0.0/8"))) == 1
