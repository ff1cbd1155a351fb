"""What counting plain code costs, beside the profilers and tracers that people would otherwise use."""

import cProfile
import dataclasses
import importlib.util
import statistics
import subprocess
import sys
import time
from pathlib import Path

from timing import duration, table

from readbudget import measure

_ANY_COUNT = {"total": 10**12}  # a budget fails if any code ran uncounted


@dataclasses.dataclass
class Line:
    price: int
    qty: int

    def cost(self):
        return self.price * self.qty


def revenue(rows):
    return sum(row["price"] * row["qty"] for row in rows)


def methods(lines):
    total = 0
    for line in lines:
        total += line.cost()
    return total


def grouping(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row["id"] % 100, []).append(row)
    return groups


def unique(numbers):
    seen, kept = set(), []
    for number in numbers:
        if number not in seen:
            seen.add(number)
            kept.append(number)
    return kept


def word_count(text_lines):
    counts = {}
    for line in text_lines:
        for word in line.lower().split():
            counts[word] = counts.get(word, 0) + 1
    return counts


def arithmetic(n):
    total = 0.0
    for i in range(n):
        total += (i * i - 3 * i) / (i + 1)
    return total


def edit_distance(word):
    previous = list(range(len(word) + 1))
    for i, left in enumerate(word):
        current = [i + 1]
        for j, right in enumerate(word):
            current.append(min(previous[j + 1] + 1, current[j] + 1, previous[j] + (left != right)))
        previous = current
    return previous[-1]


def insertion_sort(numbers):
    numbers = list(numbers)
    for i in range(1, len(numbers)):
        j = i
        while j > 0 and numbers[j - 1] > numbers[j]:
            numbers[j - 1], numbers[j] = numbers[j], numbers[j - 1]
            j -= 1
    return numbers


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def formatting(rows):
    return [f"{row['id']}: {row['qty']} at {row['price']}" for row in rows if row["qty"] > 1]


def workloads(n):
    rows = [{"id": i, "price": i % 7, "qty": i % 5} for i in range(n)]
    side = int(n**0.5)
    return {
        revenue: rows,
        methods: [Line(i % 7, 3) for i in range(n)],
        grouping: rows,
        unique: [i * 7 % (n // 2) for i in range(n)],
        word_count: [f"The quick brown fox {i % 50} jumps over" for i in range(n // 7)],
        arithmetic: n,
        edit_distance: ("kitten sitting" * side)[:side],
        insertion_sort: list(range(side, 0, -1)),
        fibonacci: n.bit_length() + 6,
        formatting: rows,
    }


def under_coverage(fn, argument):
    import coverage

    with coverage.Coverage(data_file=None, include=[__file__], config_file=False).collect():
        return timed(fn, argument)


def under_line_profiler(fn, argument):
    import line_profiler

    return timed(line_profiler.LineProfiler(fn, Line.cost).runcall, fn, argument)


def under_pyxtrace(fn, argument):
    import pyxtrace

    sys.settrace(pyxtrace.ProfileTracer(root_path=Path(__file__).parent))
    try:
        return timed(fn, argument)
    finally:
        sys.settrace(None)


def timed(fn, *args):
    began = time.process_time()
    fn(*args)
    return time.process_time() - began


def racers():
    """Each takes a function and its argument, and returns CPU seconds."""
    optional = {"coverage": under_coverage, "line_profiler": under_line_profiler, "pyxtrace": under_pyxtrace}
    return {
        "`measure`": lambda fn, argument: timed(lambda: measure(fn, argument, read_budget=_ANY_COUNT)),
        "cProfile": lambda fn, argument: timed(cProfile.Profile().runcall, fn, argument),
        **{name: racer for name, racer in optional.items() if importlib.util.find_spec(name)},
    }


def slowdowns(n=200_000, rounds=5):
    found, every = racers(), []
    for fn, argument in workloads(n).items():
        times = [[racer(fn, argument) for racer in (timed, *found.values())] for _ in range(rounds)]
        alone, *others = map(min, zip(*times, strict=True))
        every.append([each / alone for each in others])
        yield fn.__name__, duration(alone), *(f"{ratio:.1f}x" for ratio in every[-1])
    yield "geometric mean", "", *(f"{statistics.geometric_mean(ratios):.1f}x" for ratios in zip(*every, strict=True))


_STARTING = """
import statistics, sys, time
import pandas, pytest
from readbudget import measure
{setup}
times = []
for _ in range(50):
    began = time.process_time()
    measure({call})
    times.append(time.process_time() - began)
print(times[0], statistics.median(times))
"""
_CALLS = {
    "a small function": ("from plain_code import revenue", 'revenue, [{"price": 2, "qty": 3}] * 10'),
    "loading a line of YAML": ("import yaml", "yaml.safe_load, 'sizes: [1, 2, 3]'"),
    "compiling a Jinja template": ("import jinja2", "jinja2.Template, '{% for i in v %}{{ i }}{% endfor %}'"),
}


def overheads():
    for name, (setup, call) in _CALLS.items():
        script = _STARTING.format(setup=setup, call=call)
        done = subprocess.run([sys.executable, "-c", script], cwd=sys.path[0], capture_output=True, check=True)
        yield name, *map(duration, map(float, done.stdout.split()))


def plain():
    table("CPU time against the plain call", ["loop", "plain call", *racers()], slowdowns())
    table("One `measure`, with pandas and pytest loaded", ["call", "first", "later"], overheads())
