"""Counting calls no mock of the user's, and takes none of their room to recurse."""

import functools
import sys
from unittest import mock

import pytest

from readbudget import measure


def test_the_users_mocks_are_not_called(tmp_path):
    (path := tmp_path / "shop.py").write_text("def first(rows):\n    return rows[0]\n")
    exec(compile(path.read_text(), str(path), "exec"), shop := {})
    names = "os.stat", "builtins.open", "io.open", "os.path.basename", "os.path.exists", "time.perf_counter"
    patches = [mock.patch(name, side_effect=AssertionError(name)) for name in names]
    try:
        mocks = [patch.start() for patch in patches]
        report = measure(shop["first"], [1], read_budget={"total": 0}, check=False)
    finally:
        mock.patch.stopall()
    assert not any(each.called for each in mocks) and "return rows[0]" in str(report)


def through_a_cache(reached):
    @functools.cache
    def deeper(depth):
        reached.append(depth)
        return deeper(depth + 1)

    deeper(0)


def through_a_generator(reached):
    reached.append(0)
    return sum(through_a_generator(reached) for _ in [0])


def depth_of(recursion):
    with pytest.raises(RecursionError):
        recursion(reached := [])
    return len(reached)


@pytest.mark.skipif(sys.version_info[:2] == (3, 12), reason="its early releases have a low, fixed limit on C calls")
@pytest.mark.parametrize("recursion", [through_a_cache, through_a_generator])
def test_counted_code_recurses_at_least_as_deep(recursion):
    assert measure(depth_of, recursion).value >= depth_of(recursion)


def test_the_limit_that_counted_code_gets_and_sets_is_its_own():
    def raise_it():
        sys.setrecursionlimit(sys.getrecursionlimit() + 7)
        with pytest.raises(ValueError):
            sys.setrecursionlimit(0)
        return sys.getrecursionlimit()

    limit = sys.getrecursionlimit()
    try:
        assert measure(raise_it).value == limit + 7 == sys.getrecursionlimit()
    finally:
        sys.setrecursionlimit(limit)
