"""Every flag, column and export is defined in the manual, and the site's own search leads to its definition.

The lists come from the product. To define a flag or a column, start a row of a table with it, in backticks.
"""

import builtins
import inspect
import io
import itertools
import re
from contextlib import closing, redirect_stdout
from functools import cached_property

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import pytest_readbudget
import readbudget
import readbudget_ipy
from measurements import cart, report
from readbudget.cli.parser import parse
from readbudget_ipy.live.widget import LivePage
from readbudget_ipy.magics.arguments import MEASURE, PATTERNTEST
from readbudget_ipy.widgets.dashboard import Dashboard

# For each query, its results in order, as [page, anchor, whether it is a definition of just that name].
SEARCH = """queries => queries.map(query => Search._performSearch(...Search._parseQuery(query)).reverse()
    .map(([page, , anchor, , score]) => [page, anchor, score >= 100]))"""

# Public in Python's terms, but only for the package's other modules.
INTERNAL = {
    "Report": "declaration expecting_excess measurement parts verdict",
    "Sweep": "overview series",
    "Comparison": "overview",
    "Growth": "headline",
    "Suggestion": "text",
    "Step": "did_not_raise",
    "Handler": "event",
    "Computed": "set",  # it only refuses
}


def flags_in(help_text):
    """The flags that start its lines, as in `-v, --verbose  leave nothing out`."""
    heads = re.findall(r"^  (-.*?)(?:  |$)", help_text, re.MULTILINE)
    return [flag for head in heads for flag in re.findall(r"(?:^|, )(-[\w-]+)", head)]


def command_line_flags():
    def help_of(*command):
        with redirect_stdout(io.StringIO()) as said, pytest.raises(SystemExit):
            parse([*command, "--help"])
        return said.getvalue()

    commands = re.findall(r"^    (\w+)", help_of(), re.MULTILINE)
    assert "sweep" in commands
    return flags_in(help_of() + "".join(map(help_of, commands)))


def pytest_flags():
    parser = pytest.Parser(_ispytest=True)
    pytest_readbudget.pytest_addoption(parser)
    return [flag for option in parser.getgroup("readbudget").options for flag in option.names()]


def columns_of(result):
    """The columns of every frame that `result` has."""
    values = (getattr(result, name) for name in dir(type(result)) if not name.startswith("_"))
    return [column for value in values if isinstance(value, pd.DataFrame) for column in value.columns]


def sweep_columns():
    """Apart from the size, and the columns that it takes from a report."""
    result = readbudget.sweep(sum, args=lambda n: ([0] * n,), n=[10, 20, 40])
    return set(columns_of(result)) - {"n", "seconds", *report(cart()).intervals}


def comparison_columns():
    return set(columns_of(readbudget.compare(report(cart()), report(cart())))) - {"test", "participant", "interval"}


def members_of(cls):
    """The methods and properties that `cls` adds to its bases."""
    return [
        f"{cls.__name__}.{name}"
        for name, value in vars(cls).items()
        if not name.startswith("_") and name not in INTERNAL.get(cls.__name__, "").split()
        if (inspect.isroutine(value) or isinstance(value, property | cached_property))
        if not any(hasattr(base, name) for base in cls.__bases__)
    ]


def exports():
    classes = [value for name in readbudget.__all__ if inspect.isclass(value := getattr(readbudget, name))]
    members = [name for cls in classes for name in members_of(cls)]
    return [*readbudget.__all__, *readbudget_ipy.__all__, *members, "report[...]"]


NAMES = {
    "the command line's flags": ("cli", command_line_flags),
    "the magics' flags": ("magic", lambda: flags_in(PATTERNTEST.format_help() + MEASURE.format_help())),
    "pytest's flags": ("pytest", pytest_flags),
    "a report's columns": ("reports", lambda: columns_of(report(cart()))),
    "a sweep's columns": ("analysis", sweep_columns),
    "a comparison's columns": ("analysis", comparison_columns),
    "the exports": ("api", exports),
}


@pytest.fixture
def search(site, tab):
    tab.goto((site / "search.html").as_uri())
    tab.wait_for_function("Search.hasIndex()")
    return lambda names: dict(zip(names, tab.evaluate(SEARCH, names), strict=True))


def test_a_search_for_any_name_starts_with_its_definition(search):
    """A name such as `--only` is defined on several pages. Those come in any order, but before all else."""
    lost = {}
    for kind, (page, names_of) in NAMES.items():
        names = sorted(set(names_of()))
        assert names, kind
        for name, results in search(names).items():
            leading = [found for found, _, _ in itertools.takewhile(lambda result: result[2], results)]
            if f"docs/{page}" not in (leading[:1] if page == "api" else leading):
                lost.setdefault(f"{kind}, in docs/{page}.md", []).append(name)
    assert not lost, f"These have no definition on their page: {lost}"


def test_a_reader_who_searches_for_a_flag_lands_on_its_row(site, tab):
    tab.goto((site / "docs/index.html").as_uri())
    tab.get_by_role("textbox", name="Search").fill("--readbudget-baseline")
    tab.keyboard.press("Enter")
    tab.locator("ul.search a").first.click()
    assert tab.locator("tr:target").inner_text().strip().startswith("--readbudget-baseline")


def test_a_name_is_found_as_it_is_typed_in_use(search):
    expected = {
        "--at-most linear": {"#term-at-most"},
        "pytest --readbudget-baseline=reads.txt": {"#term-readbudget-baseline"},
        "rows.sum": {"docs/operators"},
        "lines.group_by(key)": {"docs/operators"},
        "measure(fn, rows)": {"#readbudget.measure"},
        "Install": {"docs/install"},
    }
    for query, results in search(list(expected)).items():
        assert expected[query] <= set(results[0]), (query, results[:5])


def test_a_part_of_a_name_is_found_but_does_not_outrank_a_title(search):
    found = search(["at-most", "budgets"])
    assert any(anchor == "#term-at-most" for _, anchor, _ in found["at-most"])
    assert found["budgets"][0][0] == "docs/budgets"  # and not `Tuner.budgets` or `read_budgets`


@pytest.fixture
def api(site):
    return BeautifulSoup((site / "docs/api.html").read_text(encoding="utf-8"), "html.parser").article


def test_the_api_page_explains_each_entry_and_names_only_what_it_defines(api):
    entries = api.select("dt.sig")
    assert [each["id"] for each in entries if not each.find_next_sibling("dd").get_text().strip()] == []
    defined = {each["id"].rpartition(".")[2] for each in entries} | set(dir(builtins))
    code = " ".join(each.get_text() for each in api.select("dt.sig, code"))
    assert set(re.findall(r"\b[A-Z]\w*", code)) - defined <= {"Iterator", "ProcessPoolExecutor"}  # Python's own
    assert not re.findall(r"readbudget(?:_ipy)?\.\w+\.\w+", api.get_text())


def test_the_widgets_have_what_the_api_page_says(api):
    """Their entries are written on the page, since most of their attributes are ipywidgets' own."""
    with closing(readbudget_ipy.tune(report(cart()))) as tuner:
        for name, widget in {"Tuner": tuner, "LivePage": LivePage, "Dashboard": Dashboard}.items():
            members = [each["id"].rpartition(".")[2] for each in api.select(f'dt[id^="readbudget_ipy.{name}."]')]
            assert members
            assert [member for member in members if not hasattr(widget, member)] == []
