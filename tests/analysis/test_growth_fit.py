import functools
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget.analysis.growth.fit import fit, sizes_between
from readbudget.analysis.growth.shapes import LINEAR
from support import examples

quick = examples(40)

SHAPES = {"constant": lambda n: 0, "linear": lambda n: n, "quadratic": lambda n: n * n, "worse": lambda n: n**3}
LADDERS = [(10, 100, 1000), (10, 30, 100), (100, 200, 400), (74, 296, 1184), (8, 16, 32, 64), range(100, 1001, 100)]
USUAL = [(100, 200, 400), (100, 300, 1000), (100, 1000, 10_000)]

any_sizes = st.sets(st.integers(1, 5000), min_size=3, max_size=7).map(sorted).filter(lambda s: s[-1] >= 2 * s[0])
spread_sizes = st.builds(
    lambda first, factors: [first * math.prod(factors[:count]) for count in range(len(factors) + 1)],
    st.integers(10, 200),
    st.lists(st.integers(2, 10), min_size=2, max_size=4),
)
offsets = st.sampled_from([0, 1, 7, 1000, 10**6])


def fitted(sizes, cost):
    """As a sweep does it."""
    counts = {n: int(cost(n)) for n in sizes}
    found = fit(counts)
    return fit(counts, {n: int(cost(n)) for n in sizes_between(list(sizes))}) if found.close_call else found


def classes_over_seeds(sizes, cost, seeds):
    """Both with new data at each size, and with a fixed seed, so that each size's data extends the last."""
    fresh = {fitted(sizes, functools.partial(cost, rng=np.random.default_rng(seed))).growth for seed in range(seeds)}
    grown = {fitted(sizes, lambda n, seed=seed: cost(n, np.random.default_rng(seed))).growth for seed in range(seeds)}
    return fresh | grown


def orders(n, rng):
    paid, lines = rng.random((n, 2)).T
    return 2 * n + ((paid < 0.5) * (1 + 2 * np.ceil(5 * lines))).sum()


def sorting(n, rng):
    compared = []
    sorted(rng.random(n).tolist(), key=functools.cmp_to_key(lambda a, b: compared.append(a) or a - b))
    return n + 2 * len(compared)


@quick
@given(any_sizes, st.sampled_from(list(SHAPES)), offsets, st.integers(1, 50))
def test_exact_powers_are_named_at_any_sizes(sizes, name, offset, factor):
    found = fit({n: offset + factor * SHAPES[name](n) for n in sizes})
    assert (found.growth, found.exact, found.close_call) == (name, True, False)
    assert found.exponent == pytest.approx(list(SHAPES).index(name), abs=0.02)


@quick
@given(spread_sizes, offsets, st.integers(2, 20), st.integers(0, 30), st.sampled_from([int, round, math.ceil]))
def test_n_log_n_beside_a_linear_term_is_never_linear(sizes, offset, factor, linear, whole):
    assert fitted(sizes, lambda n: offset + whole(factor * n * math.log2(n)) + factor * linear * n).growth == "n log n"


@quick
@given(spread_sizes, offsets, st.integers(1, 6), st.integers(0, 100_000))
def test_reads_of_pairs_show_beside_any_linear_term(sizes, offset, per_pair, linear):
    assert fitted(sizes, lambda n: offset + linear * n + per_pair * n * (n - 1) // 2).growth == "quadratic"


@quick
@given(spread_sizes, offsets, st.floats(1.2, 4))
def test_no_higher_power_is_linear(sizes, offset, power):
    assert fitted(sizes, lambda n: offset + round(3 * n**power)).rank > LINEAR


def test_a_cost_for_each_item_that_doubles_is_not_linear_even_with_no_further_sizes():
    assert fit({100: 200, 200: 600, 400: 1600}).growth == "n log n"
    for seed in range(500):
        rng = random.Random(seed)
        scale = rng.randint(1, 50)
        assert (
            fit({n: scale * count + rng.randint(-10, 10) for n, count in [(100, 200), (200, 600), (400, 1600)]}).rank
            > LINEAR
        )


@pytest.mark.parametrize("sizes", USUAL)
@pytest.mark.parametrize(
    "cost",
    [
        lambda n, rng: 2 * n + (rng.random(n) < 0.5).sum(),
        lambda n, rng: rng.exponential(20, n).astype(int).sum(),
        lambda n, rng: rng.integers(0, 10, n - 5).sum(),
        orders,
    ],
)
def test_linear_work_on_random_data_is_linear(sizes, cost):
    assert classes_over_seeds(sizes, cost, seeds=100) == {"linear"}


@pytest.mark.parametrize("sizes", [(10, 100, 1000), (100, 200, 400)])
@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("n log n", sorting),
        ("quadratic", lambda n, rng: n + (rng.random(n) * np.arange(n)).astype(int).sum()),
        ("quadratic", lambda n, rng: 40 * n + (rng.random(n) * np.arange(n)).astype(int).sum()),
    ],
)
def test_more_than_linear_work_on_random_data_keeps_its_class(sizes, name, cost):
    assert classes_over_seeds(sizes, cost, seeds=15) == {name}


def test_a_full_window_is_linear_but_a_widely_scattered_curve_does_not_pass_for_one():
    def quicksort(n, rng):
        return n * (2 * math.log(n) - 2.8 + rng.normal(0, 0.65))

    for sizes in (10, 100, 1000), (100, 1000, 10_000):
        assert fitted(sizes, lambda n: sum(min(at, 200) for at in range(n))).growth == "linear"
        assert "linear" not in {
            fitted(sizes, functools.partial(quicksort, rng=np.random.default_rng(seed))).growth for seed in range(30)
        }


def test_a_noisy_logarithm():
    def cost(n, rng):
        return round(6 * math.log2(n)) + rng.integers(-1, 2)

    assert classes_over_seeds((10, 100, 1000), cost, seeds=15) == {"logarithmic"}


@pytest.mark.parametrize("sizes", LADDERS)
@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("logarithmic", lambda n: 5 + 3 * n.bit_length()),
        ("linear", lambda n: n // 7),
        ("linear", lambda n: 3 + 16 * math.ceil(n / 16)),
        ("linear", lambda n: int(50 * n**0.6)),
        ("n log n", lambda n: n * (2 + math.ceil(math.log2(n)))),
        ("n log n", lambda n: n + sum(i.bit_length() for i in range(n))),
        ("worse", lambda n: math.comb(n, 3)),
    ],
)
def test_steps_and_shapes_between_classes(sizes, name, cost):
    assert fitted(sizes, cost).growth == name


@pytest.mark.parametrize(
    ("counts", "name"),
    [
        ([0, 0, 0], "constant"),
        ([5, 5, 6], "constant"),
        ([1000, 996, 1004], "constant"),
        ([900, 90, 9], "constant"),
        ([10, 50, 50, 50], "constant"),
        ([1010, 1100, 2000], "linear"),
        ([0, 0, 5000], "worse"),
    ],
)
def test_wobbles_ceilings_and_cliffs(counts, name):
    assert fit(dict(zip([10, 100, 1000, 10_000], counts, strict=False))).growth == name


@quick
@given(spread_sizes, st.integers(0, 5000), st.floats(1, 3.5), st.integers(0, 1000))
def test_the_exponent_agrees_with_the_class(sizes, linear, power, start):
    found = fitted(sizes, lambda n: 1000 + linear * n + 3 * max(0, n - start) ** power)
    least, most = {"quadratic": (1.35, 2.7), "worse": (2.2, 20), "n log n": (0.9, 1.7)}.get(found.growth, (0, 20))
    assert least <= found.exponent <= most


@quick
@given(any_sizes, st.data())
def test_any_counts_get_a_class_and_a_real_rise_is_not_constant(sizes, data):
    counts = {n: data.draw(st.integers(0, 10**9)) for n in sizes}
    found = fit(counts, {n: data.draw(st.integers(0, 10**9)) for n in sizes_between(sizes)})
    *smaller, largest = counts.values()
    assert math.isfinite(found.exponent)
    assert found.rank or largest <= 2 * max(smaller) + 2


@quick
@given(any_sizes)
def test_further_sizes_are_whole_and_lie_between_those_given(sizes):
    between = sizes_between(sizes)
    assert all(type(n) is int and sizes[0] < n < sizes[-1] for n in between)
    assert len({*sizes, *between}) == min(13, sizes[-1] - sizes[0] + 1)
