"""The ways of finding slow code, each through its interfaces, on a small input and a large one."""

import asyncio
import contextlib
import inspect
import io
import sqlite3
import subprocess

from interfaces import SUITE, cart, folder_and_shell, process, revenue, side_by_side
from timing import median, once, table

from readbudget import grow, measure, measure_async, sweep


def shelves(db, size):
    return [db.execute("select title from book where author = ?", [each]).fetchall() for each in range(size)]


async def gathered(lines):
    async def cost(line):
        await asyncio.sleep(0)
        return line["price"] * line["qty"]

    return sum(await asyncio.gather(*map(cost, lines)))


def customers(lines):
    names = []
    for line in lines:
        if line["id"] not in names:
            names.append(line["id"])
    return names


def _lines(size):
    return [{"id": number, "price": 2, "qty": 1} for number in range(size)]


def _cell(shell, text):
    def run():
        with contextlib.redirect_stdout(io.StringIO()):
            shell.run_cell(text).raise_error()

    return run


def _counting_times(shell, size):
    lines = _lines(size)
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute("create table book(author primary key, title)")
        shell.user_ns.update(lines=lines, gathered=gathered, shelves=shelves, db=db)
        work = {
            "a query for each row, uncounted": lambda: shelves(db, size),
            "those queries under `measure`": lambda: measure(shelves, db, size),
            "those queries under `%%measure`, failing, with its call tree": _cell(
                shell, f"%%measure --queries 1 --no-raise\nfound = shelves(db, {size})"
            ),
            "a task for each row, uncounted": lambda: asyncio.run(gathered(lines)),
            "those tasks under `measure`": lambda: measure(gathered, lines),
            "those tasks under `measure_async`": lambda: asyncio.run(measure_async(gathered, lines)),
            "those tasks under `%%measure`": _cell(shell, "%%measure\nawait gathered(lines)"),
            "`sweep` of a sum, up to that size": lambda: sweep(
                revenue, args=lambda n: (lines[:n],), n=[size // 100, size // 10, size]
            ).check(),
        }
        return {name: median(fn) for name, fn in work.items()}


def _growing_times(folder, shell, size):
    path = folder / "test_cart.py"
    path.write_text(cart(10**9, min(size, 100)))
    shell.user_ns.update(lines=_lines(size), customers=customers)
    work = {
        "`grow`, with a finding": lambda: grow(customers, _lines(size)),
        "`grow`, with none": lambda: grow(revenue, _lines(size)).check(),
        "`%%measure --grow`": _cell(shell, "%%measure --grow lines --no-raise\nnames = customers(lines)"),
        "`%%patterntest --grow`": _cell(shell, f"%%patterntest --grow\n{path.read_text()}"),
        "`readbudget sweep --grow`, whole process": process(folder, "readbudget", "sweep", path, "--grow"),
    }
    return {name: once(fn) for name, fn in work.items()}


def _suite_times(folder, tests, size):
    folder = folder / f"project_{tests}"
    folder.mkdir()
    (folder / "shop.py").write_text(inspect.getsource(revenue))
    (folder / "test_shop.py").write_text(SUITE.format(tests=tests, size=size))
    for words in ("init", "add .", "-c user.name=bench -c user.email=bench@example.invalid commit -m base"):
        subprocess.run(["git", *words.split()], cwd=folder, check=True, capture_output=True)
    (folder / "shop.py").write_text(f"# edited\n{inspect.getsource(revenue)}")
    work = {
        "`pytest`": process(folder, "pytest", "-q"),
        "`readbudget diff`": process(folder, "readbudget", "diff"),
        "`readbudget diff --parallel`": process(folder, "readbudget", "diff", "--parallel"),
        "`pytest --readbudget-grow`": process(folder, "pytest", "-q", "--readbudget-grow"),
    }
    return {name: median(fn, 1) for name, fn in work.items()}


def counters():
    with folder_and_shell() as (_, shell):
        times = [_counting_times(shell, size) for size in (100, 10_000)]
    table("Queries, async code and sweeps", ["work", "100 rows", "10,000 rows"], side_by_side(*times))


def growing():
    with folder_and_shell() as (folder, shell):
        times = [_growing_times(folder, shell, size) for size in (2, 200_000)]
        suites = [_suite_times(folder, *size) for size in ((10, 100), (2000, 1000))]
    table("Growing an example", ["work", "2 rows", "200,000 rows (100 in a pattern)"], side_by_side(*times))
    table("A whole suite", ["command", "10 tests of 100 rows", "2,000 tests of 1,000 rows"], side_by_side(*suites))
