"""Whether a measurement's fixed costs stay apart from the size of the process, and of a file."""

import runpy
import statistics
import tempfile
from pathlib import Path

from plain_code import timed
from timing import apart, duration, table

from readbudget import measure


def allocate():
    return [{"id": i, "tags": [i]} for i in range(6000)]


def _beside(objects):
    kept = [[] for _ in range(objects)]
    first, *later = (timed(measure, allocate) for _ in range(20))
    return f"{len(kept):,}", *map(duration, (min(timed(allocate) for _ in range(5)), first, statistics.median(later)))


def heap():
    rows = (apart(_beside, objects) for objects in (0, 300_000, 3_000_000))
    table("A call that allocates, beside live objects", ["objects", "plain call", "first `measure`", "later"], rows)


def _first_calls(functions):
    source = "".join(f"def f{i}(row):\n    return row['qty'] + {i}\n" for i in range(functions))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.py")
        path.write_text(source)
        made = [each for name, each in runpy.run_path(str(path)).items() if name.startswith("f")]
        measure(allocate)
        seconds = timed(measure, lambda: [each({"qty": 1}) for each in made])
    return f"{functions:,}", duration(seconds), duration(seconds / functions)


def files():
    rows = (apart(_first_calls, functions) for functions in (500, 10_000))
    table("The first call of every function in a file", ["functions", "time", "for each"], rows)
