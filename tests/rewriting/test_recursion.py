"""Hooks take none of the user's room to recurse, and the room that they are given crashes nothing."""

import functools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from readbudget import measure
from readbudget.interpreter.memory import no_collections


class Deeper:
    depth = 0

    def __add__(self, other):
        self.depth += 1
        return self + other

    def __eq__(self, other):
        self.depth += 1
        return self == other

    def __getitem__(self, key):
        self.depth += 1
        return self[key]

    def __contains__(self, item):
        self.depth += 1
        return item in self

    def by_max(self, item):
        self.depth += 1
        return max([item], key=self.by_max)

    def by_sum(self, item):
        self.depth += 1
        return sum(self.by_sum(each) for each in [item])

    @functools.cache  # noqa: B019
    def by_cache(self, item):
        self.depth += 1
        return self.by_cache(item + 1)

    __hash__ = object.__hash__


def depth_of(method, starts_before):
    for _ in range(starts_before):  # the longer a count has run, the less often it looks at the stack
        (lambda: None)()
    deeper = Deeper()
    # At the very bottom, a finalizer of another test's garbage would fail, and so would pytest's report of that.
    with no_collections(), pytest.raises(RecursionError):
        method(deeper, 1.5)
    return deeper.depth


@pytest.mark.parametrize(("limit", "starts_before"), [(1000, 0), (1000, 100_000), (3000, 0)])
@pytest.mark.parametrize("name", ["__add__", "__eq__", "__getitem__", "__contains__", "by_max", "by_sum", "by_cache"])
def test_recursion_through_an_operator_or_a_builtin_goes_as_deep(name, limit, starts_before):
    method, usual = getattr(Deeper, name), sys.getrecursionlimit()
    try:
        sys.setrecursionlimit(limit)
        counted, uncounted = measure(depth_of, method, starts_before, libraries=False).value, depth_of(method, 0)
    finally:
        sys.setrecursionlimit(usual)
    assert counted >= uncounted - 10  # where Python limits calls of C, those of `measure` are among them


def test_a_thread_has_its_own_depth_back_after_a_count():
    with ThreadPoolExecutor(1) as pool:

        def depth():
            return pool.submit(depth_of, Deeper.by_max, 0).result()

        before = depth()
        assert measure(depth).value >= before == depth()


ENDLESS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from readbudget import measure

def by_sorted(item):
    sorted([item], key=by_sorted)

def by_sort(item):
    [item].sort(key=by_sort)

class Light:
    def __add__(self, depth):
        return self + (depth - 1) if depth else by_sorted(0)

exec(compile("def in_a_library(item): sorted([item], key=in_a_library)", "<frozen library>", "exec"))

def in_a_thread(item):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(by_sorted, item).result()

def ends(recursion):
    try:
        recursion(0)
    except RecursionError:
        return True

for limit in map(int, sys.argv[1:]):
    sys.setrecursionlimit(limit)
    for recursion in by_sorted, by_sort, in_a_library, in_a_thread, lambda item: Light() + 700:
        assert ends(recursion) and measure(ends, recursion).value
"""


def test_a_recursion_without_end_raises_wherever_it_would_uncounted(tmp_path):
    (script := tmp_path / "endless.py").write_text(ENDLESS)
    highest = "3000" if sys.version_info < (3, 12) else "1400"  # not much above that, Python crashes by itself
    subprocess.run([sys.executable, script, "1000", highest], check=True)
