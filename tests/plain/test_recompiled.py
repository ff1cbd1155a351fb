"""Functions that another tool has compiled in its own way still count."""

import linecache
import os
import subprocess
import sys
import textwrap

import pytest

from readbudget import measure
from readbudget.plain.counting import Count


def run(folder, script, *arguments):
    (folder / "script.py").write_text(textwrap.dedent(script), encoding="utf-8")
    environment = os.environ | {"IPYTHONDIR": str(folder)}
    command = [sys.executable, *arguments, "script.py"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_cells_and_what_autoreload_has_patched(tmp_path):
    printed = run(
        tmp_path,
        r"""
        import os, pathlib
        from IPython import InteractiveShell
        shell, path = InteractiveShell.instance(), pathlib.Path("shop.py")
        SHOP = "import math\n\ndef f(v):\n    return v[0]{0}\n\nclass C:\n    def m(self, v):\n        return v[0]{0}\n"
        def cell(text):
            shell.run_cell(text, store_history=True).raise_error()
        path.write_text(SHOP.format(""))
        cell("%load_ext autoreload\n%autoreload 2\nimport shop, math\nfrom readbudget import measure\nc = shop.C()")
        cell("import json\ndef g(v):\n    return [math.floor(x) and json.loads('1') for x in v[:0]] or v[0]")
        cell('''def show(f):
            report = measure(f, [1], read_budget={"total": 99})
            lines = report.measurement.tests[0].intervals[0].shares[0].lines
            print([(each.line, each.accesses) for each in lines if each.accesses])''')
        cell("show(g), show(shop.f), show(c.m);")
        path.write_text(SHOP.format(" + v[0]"))
        os.utime(path, (2e9, 2e9))
        cell("show(shop.f), show(c.m);")
        """,
    )
    assert printed.split("\n")[:5] == ["[(3, 1)]", "[(4, 1)]", "[(8, 1)]", "[(4, 2)]", "[(8, 2)]"]


def test_shiny_express(tmp_path):
    express = pytest.importorskip("shiny.express._run")
    app = tmp_path / "app.py"
    app.write_text(
        textwrap.dedent("""
        import functools
        from shiny.express import expressify, ui

        @functools.cache
        def helper():
            for _ in range(100): pass

        @expressify
        def listing():
            for _ in range(1000): "a row"

        with ui.div():
            helper()
            listing()
        """)
    )
    session = sys.modules["shiny.express._stub_session"].ExpressStubSession()
    with sys.modules["shiny.session"].session_context(session), Count() as count:
        express.run_express(app)
    by_function = {place.function: accesses for place, accesses in count.work().lines["accesses"].items()}
    assert not count.uncounted and by_function["helper"] == 100 and by_function["listing"] >= 1000


@pytest.mark.parametrize("callbacks", [False, True])
def test_coverage_sees_the_same_lines_and_branches(tmp_path, callbacks):
    pytest.importorskip("coverage")
    (tmp_path / "work.py").write_text(
        textwrap.dedent("""
        def work(rows, table):
            "A docstring."
            for row in rows:
                table[row[0]] += row[1] * 2
                if row[0] in table and row[1]:
                    continue
                never = 1
            try:
                return sorted(rows,
                              key=lambda row: row[1] / 0)
            except ZeroDivisionError:
                table.clear()

        def unused():
            pass
        """)
    )
    script = """
        import contextlib, coverage, runpy
        from readbudget.plain.counting import Count
        for context in contextlib.nullcontext(), Count(callbacks=CALLBACKS):
            watcher = coverage.Coverage(data_file=None, branch=True, include=["work.py"])
            with watcher.collect():
                work = runpy.run_path("work.py")["work"]
                with context:
                    work([("a", 1)], {"a": 0})
            print(watcher.analysis2("work.py")[3], watcher.branch_stats("work.py"))
    """
    plain, counted = run(tmp_path, script.replace("CALLBACKS", str(callbacks))).splitlines()
    assert counted == plain


@pytest.mark.skipif(not hasattr(linecache, "_getlines_from_code"), reason="This Python does not keep the source.")
def test_a_function_from_the_command_line():
    script = "from readbudget import measure\nprint(measure(lambda v: [x for x in v], [1, 2]))"
    assert "2 accesses" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_a_function_that_line_profiler_has_run():
    def scan(items):
        return [each + 1 for each in items]

    pytest.importorskip("line_profiler").LineProfiler(scan).runcall(scan, [1])
    assert measure(scan, [1, 2], read_budget={"total": 2}).value == [2, 3]


def test_numba_compiles_the_function_as_it_was_written():
    numba, numpy = pytest.importorskip("numba"), pytest.importorskip("numpy")
    earlier = numba.njit(lambda values: values.sum())
    report = measure(lambda values: earlier(values) + numba.njit(lambda each: each[0])(values), numpy.arange(1, 4))
    assert report.value == 6 + 1


def test_a_debugger_stops_in_the_users_function(tmp_path):
    (tmp_path / "stops.py").write_text(
        "import pdb\nfrom readbudget import measure\n"
        "def f():\n    x = 6\n    breakpoint()\n    x += 1\n    pdb.set_trace()\n    return x\nmeasure(f)\n"
    )
    command = [sys.executable, "stops.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, input="p x * 1001\nc\n" * 2, text=True, timeout=60)
    assert "6006" in printed and "7007" in printed


def test_an_assertion_that_pytest_warns_of(tmp_path):
    script = """
        import pytest
        @pytest.mark.read_budget(total=5)
        def test_it():
            helper([1])
        def helper(items):
            assert (items[0], "always true")
    """
    assert "1 passed" in run(tmp_path, script, "-m", "pytest", "-q")
