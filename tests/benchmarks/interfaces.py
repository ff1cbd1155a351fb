"""Each feature through the interfaces that people call, on a small input and a large one."""

import contextlib
import functools
import inspect
import io
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import pandas
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from timing import duration, median, once, table

import readbudget_ipy
from live.pages import todo
from readbudget import Report, cell, compare, computed, effect, handler, measure, mount, patterntest, run, step, sweep
from samples import CART

LUNCH_POLL = Path(__file__).parents[2] / "notebooks" / "lunch_poll.py"
MODULE = 'from readbudget import *\nread_budgets = {"steps": {"total": %d}}\n%s'
SUITE = """import pytest, shop

@pytest.mark.parametrize("qty", range({tests}))
def test_revenue(qty):
    assert shop.revenue([{{"price": 2, "qty": qty}}] * {size}) == 2 * qty * {size}
"""


def cart(limit, size):
    return MODULE % (limit, CART.replace("n=100", f"n={size}"))


def crowded(steps, actions):
    """A report of `steps * actions` attempts."""

    @patterntest
    def test():
        value = cell(0)
        for number in range(actions):
            effect(lambda: value.get(), f"reader {number}")
        return [step.action(handler(value.set), number + 1) for number in range(steps)]

    return run(test).judge({"steps": {"total": 10**6}})


def revenue(lines):
    return sum(line["price"] * line["qty"] for line in lines)


def process(folder, *words):
    # As once installed, with compiled modules kept.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, "-m", *map(str, words)]
    return lambda: subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def _cart_times(folder, shell, size):
    path = folder / "test_cart.py"
    path.write_text(cart(10**9, size))
    lines = [{"price": 2, "qty": 1} for _ in range(size)]

    def magic(flags):
        with contextlib.redirect_stdout(io.StringIO()):
            shell.run_cell(f"%%patterntest --no-raise {flags}\n{cart(50, size)}").raise_error()

    def measured_cell():
        shell.user_ns["lines"] = lines
        with contextlib.redirect_stdout(io.StringIO()):
            shell.run_cell('%%measure\nsum(line["price"] * line["qty"] for line in lines)').raise_error()

    work = {
        "`run(path)`": lambda: run(path).check(),
        "`run(path, lines=True)`": lambda: run(path, lines=True).check(),
        "`measure`": lambda: measure(revenue, lines),
        "`measure(lines=True)`": lambda: measure(revenue, lines, lines=True),
        "`sweep`, at a quarter, half and all of the size": lambda: sweep(path, n=[size // 4, size // 2, size]).check(
            at_most="linear"
        ),
        "`%%measure`, display included": measured_cell,
        "`%%patterntest`, display included": lambda: magic(""),
        "`%%patterntest --lines`": lambda: magic("--lines"),
        "`readbudget test`, whole process": process(folder, "readbudget", "test", path),
        "`readbudget suggest`, whole process": process(folder, "readbudget", "suggest", path),
        "`pytest`, whole process": process(folder, "pytest", "-q", path),
    }
    return {name: median(fn) for name, fn in work.items()}


def _opened(widget):
    """All that the kernel does before a widget can be used."""
    with contextlib.redirect_stdout(io.StringIO()):
        display(widget)
    widget.redraw()
    return widget


def _report_times(folder, shell, steps, actions):
    report = crowded(steps, actions)
    saved = folder / "report.json"
    tuner = _opened(readbudget_ipy.tune(report))
    tuner.act("interval", 1)
    positions = itertools.cycle(range(len(tuner.limits["total"].stops)))
    work = {
        "`judge`": lambda: report.judge({"steps": {"total": 5}}).passed,
        "`suggest`": report.suggest,
        "`save`": lambda: report.save(saved),
        "`load`, and the attempts frame": lambda: Report.load(saved).attempts,
        "`compare`, as text": lambda: str(compare(report, report)),
        "`readbudget compare`, whole process": process(folder, "readbudget", "compare", saved, saved),
        "display as HTML": lambda: shell.display_formatter.format(report),
        "`plot`, drawn": lambda: shell.display_formatter.format(readbudget_ipy.plot(report)),
        "`tune`, with its saved copy": lambda: _opened(readbudget_ipy.tune(report)),
        "one slider move": lambda: tuner.act("total slider", next(positions)),
    }
    return {name: median(fn) for name, fn in work.items()}


def _page_times(size):
    page = _opened(readbudget_ipy.show(todo, size))

    def use(target, nth=None, **typed):
        """Only the kernel's answer is timed, since a browser knows which control was used."""
        find, kind = page._run.controls.find, "fill" if typed else "click"
        messages = ({"do": kind, "id": find(target, nth).identity.number, **typed} for _ in range(7))
        return statistics.median(once(functools.partial(page.receive, message)) for message in messages)

    return {
        "`show`, opened": median(lambda: _opened(readbudget_ipy.show(todo, size)).close(), 3),
        "typing a key": use("Title", before="", value="a"),
        "ticking a row": use(f"task {size // 2}"),
        "adding a row": use("Add"),
        "removing a row from the middle": use("Remove", size // 2),
    }


def _step_times(size):
    """The median of each kind of step, in a test that holds `size` rows: as plain data, on a page, and in a frame."""
    lines = [{"price": 2, "qty": 1} for _ in range(size)]
    times = {}

    @patterntest
    def test():
        mount(todo(size))
        frame = cell(pandas.DataFrame(lines))
        effect(computed(lambda: frame.get()["qty"].sum()).get)

        @handler
        def edit(qty):
            changed = frame.get()
            changed.loc[0, "qty"] = qty
            frame.set(changed)

        steps = {
            "`step.call`, reading one row": lambda _: step.call(lambda: lines[0]["qty"]),
            "`step.call`, reading every row": lambda _: step.call(revenue, lines),
            "`step.fill`": lambda number: step.fill("Title", f"title {number}"),
            "`step.click`, ticking a row": lambda number: step.click(f"task {size // 2 + number}"),
            "`step.click`, adding a row": lambda _: step.click("Add"),
            "`step.click`, removing a row by `nth`": lambda _: step.click("Remove", nth=size // 2),
            "reading one element of a stored frame": lambda _: step.assertion(lambda: frame.get().at[1, "qty"] == 1),
            "editing it, under a sum of its column": lambda number: step.action(edit, number + 2),
        }
        yield step.settle()
        for name, make in steps.items():
            for number in range(9):
                began = perf_counter()
                yield make(number)
                times.setdefault(name, []).append(perf_counter() - began)

    run(test).check()
    return {name: statistics.median(each) for name, each in times.items()}


def _suite_times(folder, tests, size):
    """A suite of ordinary tests, each of which scans `size` rows."""
    folder = folder / f"suite_{tests}_{size}"
    folder.mkdir()
    (folder / "shop.py").write_text(inspect.getsource(revenue))
    source = SUITE.format(tests=tests, size=size)
    (folder / "test_plain.py").write_text(source)
    (folder / "test_marked.py").write_text(f"{source}pytestmark = pytest.mark.read_budget(total={3 * size})\n")

    def pytest(*words):
        return process(folder, "pytest", "-q", *words)

    baseline = "--readbudget-baseline=reads.txt"
    work = {
        "without the plugin": pytest("test_plain.py", "-p", "no:readbudget"),
        "with the plugin, unused": pytest("test_plain.py"),
        "with the marker on every test": pytest("test_marked.py"),
        "writing the baseline": pytest("test_plain.py", baseline, "--readbudget-update"),
        "against the baseline": pytest("test_plain.py", baseline),
    }
    return {name: median(fn, 3) for name, fn in work.items()}


def side_by_side(small, large):
    return [(name, duration(small[name]), duration(large[name])) for name in small]


@contextlib.contextmanager
def folder_and_shell():
    shell = InteractiveShell.instance()
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.run_line_magic("load_ext", "readbudget_ipy")
    with tempfile.TemporaryDirectory() as name:
        yield Path(name), shell


def interfaces():
    with folder_and_shell() as (folder, shell):
        carts = [_cart_times(folder, shell, size) for size in (100, 100_000)]
    table("Running the cart test", ["interface", "100 rows", "100,000 rows"], side_by_side(*carts))


def reports():
    with folder_and_shell() as (folder, shell):
        times = [_report_times(folder, shell, *size) for size in ((5, 4), (500, 200))]
    header = ["work", "5 steps, 4 actions", "500 steps, 200 actions, 100,000 attempts"]
    table("Working with a report", header, side_by_side(*times))


def steps():
    with folder_and_shell(), contextlib.redirect_stdout(io.StringIO()):
        pages = [_page_times(size) for size in (100, 10_000)]
    table("A live todo list", ["work", "100 rows", "10,000 rows"], side_by_side(*pages))
    times = [_step_times(size) for size in (100, 10_000)]
    table("One step of a test", ["step", "100 rows", "10,000 rows"], side_by_side(*times))


def plugin():
    with tempfile.TemporaryDirectory() as name:
        suites = [_suite_times(Path(name), *size) for size in ((10, 100), (2000, 1000))]
    header = ["pytest, whole process", "10 tests of 100 rows", "2,000 tests of 1,000 rows"]
    table("An ordinary test suite", header, side_by_side(*suites))


def jobs():
    with folder_and_shell() as (folder, _):
        sys.path.insert(0, str(LUNCH_POLL.parent))
        import lunch_poll

        work = {
            "the lunch poll at 1,184 votes, with operators": lambda: run(
                lunch_poll.with_operators, params={"n": 1184}
            ).check(),
            "the same, with nested scans": lambda: run(lunch_poll.with_scans, params={"n": 1184}).check(),
            "`readbudget demo`, whole process": process(folder, "readbudget", "demo"),
            "the `demo()` dashboard, opened": lambda: _opened(readbudget_ipy.demo()),
            "an empty Python process": lambda: subprocess.run([sys.executable, "-c", ""], check=True),
        }
        table("Whole jobs", ["work", "time"], ((name, duration(median(fn))) for name, fn in work.items()))
