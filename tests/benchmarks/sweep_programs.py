"""Ordinary programs whose growth is known. Each takes the arguments that the function in its decorator builds."""

import bisect
import collections
import copy
import csv
import difflib
import functools
import heapq
import io
import itertools
import json
import operator
import random
import re
import sqlite3
import statistics
import struct
from array import array
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pandas as pd

QUADRATIC, LINEAR, CONSTANT = {}, {}, {}


def given(programs, *makers):
    def register(fn):
        programs[fn.__name__] = fn, lambda n: tuple(make(n) for make in makers)
        return fn

    return register


quadratic, linear, constant = (functools.partial(given, each) for each in (QUADRATIC, LINEAR, CONSTANT))


def numbers(n):
    return random.Random(n).sample(range(10 * n), n)


def keys(n):
    return random.Random(n).choices(range(100_000), k=n)


def words(n):
    return [f"word{each}" for each in numbers(n)]


def text(n):
    return " ".join(words(n))


def rows(n):
    return [{"id": each, "group": each % 7, "name": f"row {each}"} for each in numbers(n)]


def by_id(n):
    return {each: each for each in range(n)}


def table(n):
    db = sqlite3.connect(":memory:")
    db.execute("create table item(id integer primary key, code, price)")
    db.executemany("insert into item values (?, ?, ?)", ((at, at * 7, at % 90) for at in range(n)))
    return db


def tree(n):
    root = ElementTree.Element("items")
    root.extend(ElementTree.Element("item", id=str(at)) for at in range(n))
    return root


def graph(n):
    rng = random.Random(n)
    return {node: [(node + 1) % n, rng.randrange(n), rng.randrange(n)] for node in range(n)}


def vector(n):
    return np.random.default_rng(n).random(n)


def frame(n):
    return pd.DataFrame({"id": np.arange(n), "group": np.arange(n) % 7, "price": vector(n)})


# Quadratic in Python's own containers


@quadratic(numbers)
def unique_by_list(values):
    seen = []
    for each in values:
        if each not in seen:
            seen.append(each)


@quadratic(numbers)
def count_each(values):
    return [values.count(each) for each in values]


@quadratic(numbers)
def index_each(values):
    return [values.index(each) for each in values]


@quadratic(numbers)
def remove_each(values):
    for each in sorted(values):
        values.remove(each)


@quadratic(numbers)
def pop_the_front(values):
    while values:
        values.pop(0)


@quadratic(numbers)
def insert_at_the_front(values):
    result = []
    for each in values:
        result.insert(0, each)


@quadratic(numbers)
def add_lists(values):
    return sum(([each] for each in values), [])  # noqa: RUF017


@quadratic(numbers)
def reduce_lists(values):
    return functools.reduce(operator.add, [[each] for each in values])


@quadratic(numbers)
def grow_a_tuple(values):
    result = ()
    for each in values:
        result += (each,)


@quadratic(numbers)
def slice_the_rest(values):
    while values:
        values = values[1:]


@quadratic(numbers)
def running_totals(values):
    return [sum(values[:at]) for at in range(len(values))]


@quadratic(numbers)
def select_the_least(values):
    while values:
        values.remove(min(values))


@quadratic(numbers)
def sort_after_each(values):
    result = []
    for each in values:
        result.append(each)
        result.sort()


@quadratic(numbers)
def insort_each(values):
    result = []
    for each in values:
        bisect.insort(result, each)


@quadratic(numbers)
def heapify_after_each(values):
    heap = []
    for each in values:
        heap.append(each)
        heapq.heapify(heap)


@quadratic(numbers)
def merge_dicts(values):
    result = {}
    for each in values:
        result = {**result, each: 1}


@quadratic(numbers)
def unite_sets(values):
    result = set()
    for each in values:
        result = result | {each}


@quadratic(numbers)
def add_counters(values):
    return sum((collections.Counter([each]) for each in values[::4]), collections.Counter())


@quadratic(by_id)
def search_the_values(prices):
    return [each for each in prices if each in prices.values()]


@quadratic(by_id)
def pop_the_first_key(prices):
    while prices:
        del prices[next(iter(prices))]


@quadratic(by_id)
def nth_key(prices):
    return [next(itertools.islice(prices, at, None)) for at in range(len(prices))]


@quadratic(numbers)
def index_a_deque(values):
    queue = collections.deque(values)
    return [queue.index(each) for each in values]


@quadratic(rows)
def join_by_scanning(records):
    return [next(other for other in records if other["id"] == each["id"]) for each in records[::10]]


@quadratic(numbers)
def snapshot_after_each(values):
    state = []
    for each in values:
        state.append(each)
        copy.copy(state)


# Quadratic in text


@quadratic(words)
def prepend_text(parts):
    result = ""
    for each in parts:
        result = each + result


@quadratic(words)
def add_bytes(parts):
    result = b""
    for each in parts:
        result += each.encode()


@quadratic(text)
def split_off_each_word(line):
    while line:
        _, _, line = line.partition(" ")


@quadratic(text)
def replace_each_word(line):
    for each in line.split():
        line = line.replace(each, "x")


@quadratic(text)
def column_of_each_word(line):
    return [line.count(" ", 0, match.start()) for match in re.finditer(r"\w+", line)]


@quadratic(rows)
def dump_after_each(records):
    return [len(json.dumps(records[:at])) for at in range(0, len(records), 20)]


@quadratic(words)
def read_the_buffer_back(parts):
    out = io.StringIO()
    for each in parts:
        out.write(each)
        out.getvalue()


@quadratic(lambda n: "x" + " " * n + "y")
def strip_by_pattern(line):
    return re.sub(r"\s+$", "", line)


@quadratic(lambda n: "a" * n)
def find_an_address(line):
    return re.search(r"\w+@\w+", line)


@quadratic(lambda n: "<a " * n)
def strip_tags(page):
    return re.sub(r"<[^>]*>", "", page)


@quadratic(words)
def match_any_word(parts):
    pattern = re.compile("|".join(parts))
    return [pattern.fullmatch(each) for each in parts]


@quadratic(words)
def starts_with_any(parts):
    prefixes = tuple(parts)
    return [each.startswith(prefixes) for each in parts]


@quadratic(lambda n: [0] * (n // 10))
def diff_equal_items(values):
    return difflib.SequenceMatcher(None, values, values[1:], autojunk=False).ratio()


# Quadratic inside other C code


@quadratic(table, int)
def page_by_offset(db, n):
    return [db.execute("select id from item limit 1 offset ?", (at,)).fetchone() for at in range(n)]


@quadratic(table, int)
def look_up_with_no_index(db, n):
    return [db.execute("select id from item where code = ?", (at,)).fetchall() for at in range(0, n, 5)]


@quadratic(table)
def rank_by_subquery(db):
    return db.execute("select (select count(*) from item b where b.code < a.code) from item a where id % 5").fetchall()


@quadratic(tree)
def remove_elements(root):
    for each in reversed(list(root)):
        root.remove(each)


@quadratic(tree)
def find_each_element(root):
    return [root.find("missing") for _ in root]


@quadratic(numbers)
def multiply_up(values):
    product = 1
    for each in values:
        product *= each + 1


@quadratic(numbers)
def add_fractions(values):
    return sum(Fraction(1, each + 1) for each in values)


@quadratic(numbers)
def search_an_array(values):
    packed = array("q", values)
    return [packed.index(each) for each in values]


@quadratic(lambda n: bytes(8 * n))
def unpack_the_front(data):
    while data:
        struct.unpack("q", data[:8])
        data = data[8:]


@quadratic(vector)
def append_to_an_array(values):
    result = np.empty(0)
    for each in values:
        result = np.append(result, each)


@quadratic(vector)
def rank_by_comparing(values):
    return [(values < each).sum() for each in values]


@quadratic(vector)
def convolve_with_itself(values):
    return np.convolve(values, values)


@quadratic(frame)
def filter_for_each_row(items):
    return [items[items["id"] == each] for each in items["id"][::10]]


# Linear


@linear(numbers)
def total(values):
    return sum(values)


@linear(numbers)
def squares(values):
    return [each * each for each in values]


@linear(numbers)
def unique_by_set(values):
    return list(dict.fromkeys(values)), set(values)


@linear(keys)
def tally(values):
    counts = {}
    for each in values:
        counts[each] = counts[each] + 1 if each in counts else 1


@linear(keys)
def tally_by_counter(values):
    return collections.Counter(values)


@linear(numbers)
def moving_maximum(values):
    return [max(values[max(0, at - 200) : at + 1]) for at in range(len(values))]


@linear(numbers)
def drain_a_queue(values):
    queue = collections.deque(values)
    while queue:
        queue.popleft()


@linear(numbers)
def spread(values):
    return statistics.fmean(values), max(values) - min(values)


@linear(rows)
def group(records):
    groups = collections.defaultdict(list)
    for each in records:
        groups[each["group"]].append(each)


@linear(rows)
def join_by_index(records):
    index = {each["id"]: each for each in records}
    return [index[each["id"]] for each in records]


@linear(rows)
def through_json(records):
    return json.loads(json.dumps(records))


@linear(rows)
def write_csv(records):
    csv.DictWriter(io.StringIO(), records[0]).writerows(records)


@linear(words)
def build_text(parts):
    result = ""
    for each in parts:
        result += each
    return result, ",".join(parts)


@linear(text)
def find_words(line):
    return re.findall(r"\w+", line.upper())


@linear(graph)
def search_a_graph(edges):
    seen, waiting = {0}, [0]
    for node in waiting:
        fresh = set(edges[node]) - seen
        seen |= fresh
        waiting += fresh


@linear(table)
def scan_a_table(db):
    return db.execute("select sum(price) from item where code % 3 = 0").fetchall()


@linear(table, int)
def look_up_by_key(db, n):
    return [db.execute("select code from item where id = ?", (at,)).fetchone() for at in range(n)]


@linear(tree)
def through_xml(root):
    return ElementTree.fromstring(ElementTree.tostring(root))


@linear(vector)
def standardize(values):
    return np.cumsum((values - values.mean()) / values.std())


@linear(frame)
def total_by_group(items):
    return items.groupby("group")["price"].sum()


# Constant


@constant(by_id)
def look_up(prices):
    return [prices[each] for each in range(10)]


@constant(rows)
def first_page(records):
    return json.dumps(records[:10])


@constant(table)
def fetch_by_key(db):
    return [db.execute("select code from item where id = ?", (at,)).fetchone() for at in range(10)]


@constant(frame)
def first_price(items):
    return items.iat[0, 2]
