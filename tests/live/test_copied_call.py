"""The copied test mounts what the page was given, whatever the notebook's variables hold by then."""

import linecache

import pytest

from ipy.conftest import shell  # noqa: F401
from readbudget import h
from readbudget_ipy import show

NOTEBOOKS = [
    "for n in (1, 2): pages.append(show(app, n))",
    "for n in (1, 2): pages.append(show(lambda: app(n)))",
    "for n in (50, 60): pages.append(show(app, ROWS[:n]))",
    "for n in (-50, 60): pages.append(show(app, ROWS[n**2 % 77 :]))",
    "for pattern in (app, other): pages.append(show(pattern, 1))",
    "for args in ([1], [ROWS]): pages.append(show(app, *args))",
    "for n in (1, 2):\n    ROWS.append(n)\n    pages.append(show(app, ROWS))",
    "for n in (1, 2):\n    options = {'n': n}\n    pages.append(show(app, options['n']))",
    "for n in (1, 2):\n    rows = range(n)\n    pages.append(show(app, rows))",
    "for step in (range(1), range(2)): pages.append(show(app, step))",
    "def make(n): return lambda: app(n)\nfor each in map(make, (1, 2)): pages.append(show(each))",
    "pages += [show(app, [n for n in ROWS] + [n]) for n in (1, 2)]",
]


def run_cell(source):
    given = []
    notebook = {"show": show, "pages": [], "ROWS": list(range(100))}
    notebook["app"] = lambda value: given.append(("app", repr(value))) or h("p")
    notebook["other"] = lambda value: given.append(("other", repr(value))) or h("p")
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), notebook)
    return notebook, given


@pytest.mark.parametrize("source", NOTEBOOKS)
def test_each_page_of_a_loop_is_copied_with_its_own_values(source):
    notebook, given = run_cell(source)
    shown = given.copy()
    given.clear()
    for page in notebook["pages"]:
        call = page.source.split("    mount(")[1].splitlines()[0][:-1]
        eval(call, notebook | {"step": None})
    assert given == shown and len(set(shown)) == 2


LOOP = """
from readbudget import cell, computed, h
from readbudget_ipy import show

def rows():
    return list(range(n))

def app():
    data = cell(rows())
    return h("button", computed(lambda: sum(data.get()) + n), aria_label="Add", on_click=lambda: data.set(rows() * 2))

pages = []
for n in (3, 50):
    pages.append(show(app))
pages[0].click("Add")
n = 7
pages[0].click("Add")
del n
"""


def test_the_copied_test_runs_with_the_variables_that_the_page_had(shell):  # noqa: F811
    shell.run_cell(LOOP, store_history=True).raise_error()
    for page in shell.user_ns["pages"]:
        shell.run_cell(page.source.replace("%%patterntest", "%%patterntest -o again")).raise_error()
        again = shell.user_ns["again"].intervals
        assert again[again["label"] != "settle"]["total"].tolist() == page.report.intervals["total"].tolist()
        assert "n" not in shell.user_ns


def test_large_data_goes_by_its_name():
    notebook, _ = run_cell("pages.append(show(app, ROWS[:90]))")
    assert "mount(app(ROWS[:90]))" in notebook["pages"][0].source
