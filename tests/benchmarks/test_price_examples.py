"""The benchmark of the price table leaves no listing out, and reads prices rightly."""

import itertools

import pytest

from readbudget.plain.prices.table import PRICE_LIST, covered


@pytest.fixture
def benchmark_module(monkeypatch, request):
    monkeypatch.syspath_prepend(request.path.parent)
    import price_table

    return price_table


def test_each_listing_has_an_example(benchmark_module):
    def label(owner, name):
        return f"{getattr(owner, '__name__', owner)}.{name}".removeprefix("builtins.").removesuffix(".")

    listings = itertools.chain.from_iterable(PRICE_LIST.values())
    labels = [[label(*pair) for pair in covered(listing)] for listing in listings]
    assert [each[0] for each in labels if benchmark_module.EXAMPLES.keys().isdisjoint(each)] == []


def test_a_loop_gives_the_price_of_its_statement(benchmark_module):
    loop = benchmark_module.Loop("last in v")
    assert [loop.price(loop.operands(n)) for n in (5, 50)] == [5, 50]
