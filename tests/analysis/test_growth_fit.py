import functools
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readbudget.analysis.growth.fit import LINEAR, fit

quick = settings(derandomize=True, deadline=None, database=None, max_examples=300)

SHAPES = {
    "constant": lambda n: 0,
    "linear": lambda n: n,
    "quadratic": lambda n: n * n,
    "worse": lambda n: n**3,
}
LADDERS = [
    (10, 100, 1000),
    (10, 30, 100),
    (100, 200, 400),
    (74, 296, 1184),
    (8, 16, 32, 64, 128),
    range(100, 1001, 100),
]
WIDE = [(10, 100, 1000), (74, 296, 1184), (10, 100, 1000, 10_000)]

any_sizes = st.sets(st.integers(1, 5000), min_size=3, max_size=7).map(sorted).filter(lambda s: s[-1] >= 2 * s[0])
spread_sizes = st.builds(
    lambda first, factors: [first * math.prod(factors[:count]) for count in range(len(factors) + 1)],
    st.integers(10, 200),
    st.lists(st.integers(2, 10), min_size=2, max_size=4),
)
offsets = st.sampled_from([0, 1, 7, 1000, 10**6])


def growth(sizes, cost):
    return fit(list(sizes), [cost(n) for n in sizes]).growth


def sorting(n, rng):
    compared = []
    key = functools.cmp_to_key(lambda a, b: compared.append(a) or a - b)
    sorted((rng.random() for _ in range(n)), key=key)
    return n + 2 * len(compared)


@quick
@given(any_sizes, st.sampled_from(list(SHAPES)), offsets, st.integers(1, 50))
def test_exact_powers_are_named_at_any_sizes(sizes, name, offset, factor):
    found = fit(sizes, [offset + factor * SHAPES[name](n) for n in sizes])
    assert (found.growth, found.exact) == (name, True)
    assert found.exponent == pytest.approx(list(SHAPES).index(name), abs=0.02)


@quick
@given(spread_sizes, offsets, st.integers(1, 20), st.integers(0, 30), st.sampled_from([int, round, math.ceil]))
def test_n_log_n_beside_a_linear_term_is_never_linear(sizes, offset, factor, linear, whole):
    counts = [offset + whole(factor * n * math.log2(n)) + factor * linear * n // 6 for n in sizes]
    assert fit(sizes, counts).growth == "n log n"


@quick
@given(spread_sizes, offsets, st.integers(1, 6), st.integers(0, 100_000))
def test_reads_of_pairs_show_beside_any_linear_term(sizes, offset, per_pair, linear):
    assert growth(sizes, lambda n: offset + linear * n + per_pair * n * (n - 1) // 2) == "quadratic"


@quick
@given(spread_sizes, offsets, st.floats(1.2, 4))
def test_no_higher_power_is_linear(sizes, offset, power):
    assert fit(sizes, [offset + round(3 * n**power) for n in sizes]).rank > LINEAR


@pytest.mark.parametrize("sizes", WIDE)
@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("linear", lambda n, rng: 2 * n + sum(rng.random() < 0.5 for _ in range(n))),
        ("linear", lambda n, rng: round((7 * n + 20) * rng.uniform(0.98, 1.02))),
        ("n log n", sorting),
        ("n log n", lambda n, rng: round(n * math.log2(n) * rng.uniform(0.98, 1.02))),
        ("quadratic", lambda n, rng: sum(rng.randint(0, i) + 1 for i in range(n))),
        ("logarithmic", lambda n, rng: round(6 * math.log2(n)) + rng.randint(-1, 1)),
    ],
)
def test_random_data_keeps_its_class(sizes, name, cost):
    assert {growth(sizes, functools.partial(cost, rng=random.Random(seed))) for seed in range(5)} == {name}


@pytest.mark.parametrize("sizes", LADDERS)
@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("logarithmic", lambda n: 5 + 3 * n.bit_length()),
        ("linear", lambda n: n // 7),
        ("linear", lambda n: 3 + 64 * math.ceil(n / 64)),
        ("linear", lambda n: int(50 * n**0.5)),
        ("n log n", lambda n: n * (2 + math.ceil(math.log2(n)))),
        ("worse", lambda n: math.comb(n, 3)),
    ],
)
def test_steps_and_shapes_between_classes(sizes, name, cost):
    assert growth(sizes, cost) == name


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
    assert fit([10, 100, 1000, 10_000][: len(counts)], counts).growth == name


@quick
@given(any_sizes, st.data())
def test_any_counts_get_a_class_and_a_real_rise_is_not_constant(sizes, data):
    counts = [data.draw(st.integers(0, 10**9)) for _ in sizes]
    found = fit(sizes, counts)
    assert math.isfinite(found.exponent)
    assert found.rank or counts[-1] <= 2 * max(counts[:-1]) + 2
