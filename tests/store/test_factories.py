"""A computed's defaultdict is the same as its last only if its factory gives the same."""

from collections import defaultdict

import pytest

from readbudget import Runtime, cell, computed

FACTORIES = {
    "closure": lambda value: lambda: value,
    "default": lambda value: lambda held=value: held,
    "keyword-only default": lambda value: lambda *, held=value: held,
}


@pytest.mark.parametrize("name", FACTORIES)
def test_a_factory_that_holds_a_new_value_is_a_new_result(name):
    with Runtime() as runtime:
        price = runtime.transact(lambda: cell(1))
        prices = runtime.transact(lambda: computed(lambda: defaultdict(FACTORIES[name](price.get()))))
        assert runtime.transact(lambda: prices.get()["tea"]) == 1
        runtime.transact(lambda: price.set(2))
        assert runtime.transact(lambda: prices.get()["tea"]) == 2
