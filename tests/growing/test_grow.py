"""`grow`, through a real worker. No test here depends on a time, beyond that a square outgrows a line."""

import asyncio
import dataclasses
import functools
import hashlib
import os
import random
import re
import subprocess
import sys
import time

import pytest

from readbudget import GrowthExceeded, UsageError, grow
from readbudget.growing import counting, timing
from readbudget.growing.calls import Caller
from readbudget.growing.funnel import Search
from readbudget.growing.regression import test_for as source_of_test
from readbudget.growing.shapes import example_of, shapes_of
from readbudget.growing.worker import Worker

IDS = [3, 1, 3]


def hurry():
    """In the worker: smaller budgets, which are plenty for these examples."""
    timing._LONG_ENOUGH, timing._LONG, timing._LONGEST = 0.03, 0.2, 0.2
    counting._FIRST_OVERRUN, counting._ENOUGH_EFFORT = 0.5, 30_000


@pytest.fixture(scope="module")
def worker():
    with Worker() as made:
        yield made


@pytest.fixture
def search(worker):
    """As `grow`, but all share one worker, and it may try only the `first` few shapes `with_words`."""

    def search(fn, *example, first=None, with_words="", **options):
        example = example_of(fn, example, {})
        worker.keep(lambda: None)
        worker.ask(lambda _: hurry())
        shapes = first and [each for each in shapes_of(example) if with_words in each.words][:first]
        return Search(example, worker, shapes, **options).run()

    return search


@dataclasses.dataclass
class Key:
    number: int

    def __eq__(self, other):
        return self.number == other.number


def two_mistakes(keys):
    seen = []
    for key in keys:
        if key not in seen:
            seen.append(key)
    numbers = [key.number for key in keys]
    return sum(numbers.count(number) for number in numbers)


def test_each_loop_is_one_finding_on_the_line_to_change(search):
    result = search(two_mistakes, [Key(1), Key(2)], first=1)
    assert set(result.findings["code"]) == {
        "if key not in seen:",
        "return sum(numbers.count(number) for number in numbers)",
    }
    assert list(result.findings["growth"]) == ["quadratic"] * 2 and list(result.findings["by"]) == ["counts"] * 2
    assert re.fullmatch(r"[\d.,]+ m?s at [\d,]+ items", result.findings["time"][0])
    with pytest.raises(GrowthExceeded, match="if key not in seen"):
        result.check()


def dedupe(ids, key):
    kept = []
    for each in ids:
        if all(key(each) != key(other) for other in kept):
            kept.append(each)


def test_a_lambda_that_is_called_too_often_is_not_blamed(search):
    [row] = search(functools.partial(dedupe, key=lambda each: each.real), IDS, first=1).findings.itertuples()
    assert row.code.startswith("if all(")


def dear_items(ids):
    """As with `pd.concat`, each item costs so much that the square is lost in the time."""
    kept = []
    for each in ids:
        hashlib.pbkdf2_hmac("sha1", b"", b"", 200)
        kept = [*kept, each]


def depths(tree):
    return len(list(descendants(tree))) + sum(depths(kid) for kid in tree["kids"])


def descendants(tree):
    while tree["kids"]:
        yield (tree := tree["kids"][0])


KNOWN = {}


def remembered(ids):
    if (key := tuple(ids)) not in KNOWN:
        KNOWN[key] = sum(ids.count(each) for each in ids)
    return KNOWN[key]


@pytest.mark.parametrize(("fn", "example"), [(dear_items, IDS), (remembered, IDS), (depths, {"kids": [{"kids": []}]})])
def test_a_square_is_found_though_its_time_can_look_linear(search, fn, example):
    result = search(fn, example, first=1, with_words="nesting" if fn is depths else "")
    assert result.findings["growth"].tolist() == ["quadratic"], result.text()


def ways(steps):
    return 1 if steps < 2 else ways(steps - 1) + ways(steps - 2)


def is_a_list(text):
    return re.fullmatch(r"(\w+,?)*", text)


@pytest.mark.parametrize(("fn", "example", "by"), [(ways, 5, "counts"), (is_a_list, "a,b", "time")])
def test_work_that_explodes_is_stopped_and_found(search, fn, example, by):
    [row] = search(fn, example, first=1, with_words="belong" if by == "time" else "").findings.itertuples()
    assert (row.function, row.growth, row.by) == (fn.__name__, "exponential", by)


def merge_sort(ids):
    if len(ids) < 2:
        return ids
    left, right, merged = merge_sort(ids[::2])[::-1], merge_sort(ids[1::2])[::-1], []
    while left and right:
        merged.append((left if left[-1] < right[-1] else right).pop())
    return merged + left[::-1] + right[::-1]


def not_seen_lately(ids):
    return [each for at, each in enumerate(ids) if each not in ids[max(0, at - 100) : at]]


def fill_a_table(ids):
    ids[:] = [[a == b for a in ids] for b in ids]


@functools.cache
def cached_ways(steps):
    return 1 if steps < 2 else (cached_ways(steps - 1) + cached_ways(steps - 2)) % 1000


@pytest.mark.parametrize(
    ("fn", "example"),
    [
        (merge_sort, IDS),
        (not_seen_lately, IDS),
        (lambda ids: [(a, b) for a in ids for b in ids], IDS),
        (fill_a_table, IDS),
        (lambda quantities: sum(1 for qty in quantities for _ in range(qty)), IDS),
        (cached_ways, 5),
    ],
    ids=["n log n", "levels off", "large result", "result in place", "integers are quantities", "cached"],
)
def test_it_is_quiet_about_good_code(search, fn, example):
    result = search(fn, example, first=3)
    result.check()
    assert re.match(r".*: nothing found in \d+ shapes?$", result.headline) and result.findings.empty


def by_chance(tags):
    return [tag for tag in tags if random.random() < 0.5 and hash(tag) % 2 and tag[0]]


def test_the_same_example_gives_the_same_shapes_and_counts(worker):
    def counts(worker):
        example = example_of(by_chance, [{"a", "b"}], {})
        shapes = shapes_of(example)[:3]
        worker.keep(Caller, example)
        return {shape: worker.ask(counting.screen, shape) for shape in shapes}

    with Worker() as other:
        assert (first := counts(worker)) == counts(other) and all(each.effort for each in first.values())


def only_the_example(ids):
    assert ids == IDS, "too long"


@pytest.mark.parametrize(
    ("fn", "example", "why"),
    [
        (lambda: 1, [], "Nothing in the example can be grown"),
        (lambda ids: 1 / 0, [IDS], "the example itself raised ZeroDivisionError"),
        (lambda ids: sys.exit(), [IDS], "the example itself raised SystemExit"),
        (lambda ids: bytearray(2**33), [IDS], "the example itself ran out of memory"),
        (only_the_example, [IDS], "Every grown call raised an error or was left out. The first raised Assertion"),
        (lambda n: n > 5 and os._exit(3), [5], "ended, with status 3"),
        (lambda n: n > 20 and all(True for _ in iter(int, 1)), [5], "stopped before its growth could be told"),
        (eval("lambda ids: [each for each in ids]"), [IDS], "ran uncounted"),
    ],
)
def test_a_search_that_could_not_be_made_is_no_pass(search, fn, example, why):
    with pytest.raises(GrowthExceeded, match=why):
        search(fn, *example).check()


def test_running_out_of_time_is_no_pass(search):
    assert "ran out of time" in search(lambda ids: time.sleep(0.01), IDS, seconds=0).problems[0]


def test_bad_input():
    with pytest.raises(UsageError, match=r"grow\(fn, x\)"):
        grow(sorted(IDS))
    with pytest.raises(UsageError, match="cannot be copied to another process"):
        grow(list, (each for each in IDS))


class Shelf:
    def __init__(self, titles):
        self.titles = titles

    async def repeated(self, *, least):
        await asyncio.sleep(0)
        return sum(self.titles.count(title) >= least for title in self.titles)


def test_a_method_is_grown_through_its_object_which_stays_as_it_was(search):
    shelf = Shelf([1, 2])
    result = search(functools.partial(shelf.repeated, least=2.0), first=1)
    assert result.findings["shape"][0].startswith("self.titles: items") and shelf.titles == [1, 2]


def test_a_test_holds_its_local_data_but_no_copy_of_the_code_under_test():
    class Local:
        pass

    def under_test(ids, other):
        pass

    example, namespace = example_of(under_test, [IDS, Local()], {}), {}
    source = source_of_test(example, shapes_of(example)[0], {10: 0.01, 100: 1.0}, None, raises=False)
    exec(source, namespace)
    assert type(namespace["make"](5)[1]).__name__ == "Local" and "under_test" not in namespace


SLOW = """\
import re

def unique(ids, *, check):
    seen = []
    for each in ids:
        if each not in seen:
            seen.append(each)
            yield each
    check(len(seen))

def at_most_ten(count):
    if count > 10:
        raise ValueError(count)

def trimmed(text):
    return re.sub(r" +$", "", text)
"""
FIXED = SLOW.replace("[]", "set()").replace("append", "add").replace('re.sub(r" +$", "", text)', "text.rstrip()")
FINDING = """\
import pathlib, shop
from readbudget.growing.funnel import Search
from readbudget.growing.shapes import example_of, shapes_of
from readbudget.growing.worker import Worker
examples = {
    "counted": (example_of(lambda ids: list(shop.unique(ids, check=bool)), [[3, 1, 3]], {}), "differ"),
    "raising": (example_of(shop.unique, [[3, 1, 3]], {"check": shop.at_most_ten}), "differ"),
    "timed": (example_of(shop.trimmed, ["a b"], {}), "' ' repeated, and then"),
}
with Worker() as worker:
    for name, (example, words) in examples.items():
        shapes = [each for each in shapes_of(example) if words in each.words][:1]
        [finding] = Search(example, worker, shapes).run().found
        pathlib.Path(f"test_{name}.py").write_text(finding.test)
"""


def test_the_test_of_a_finding_fails_until_the_fix(tmp_path):
    def python(*words):
        env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run([sys.executable, "-B", *words], cwd=tmp_path, env=env, capture_output=True, text=True)

    (tmp_path / "shop.py").write_text(SLOW)
    (tmp_path / "finding.py").write_text(FINDING)
    assert python("finding.py").stderr == ""
    assert all("sweep(" in (tmp_path / f"test_{name}.py").read_text() for name in ("counted", "raising"))
    before = python("-m", "pytest", "-q").stdout
    assert "3 failed" in before and before.count("is quadratic, which is above n log n") >= 2
    (tmp_path / "shop.py").write_text(FIXED)
    assert "3 passed" in python("-m", "pytest", "-q").stdout
