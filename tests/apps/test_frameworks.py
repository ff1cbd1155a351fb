"""Small real apps, each with a planted waste and its fix. None needs an adapter."""

import re
from pathlib import Path

import pytest

from readbudget import run

APPS = {
    "shiny": ("total", "make_server.server.sales"),
    "param": ("total", "Shop.add_up"),
    "solara": ("total", "Shop.add_up"),
    "ipywidgets": ("runs", "make_app.redraw"),
    "flask": ("total", "make_app.orders"),
}


def path_of(framework):
    return Path(__file__).with_name(f"shop_{framework}.py")


@pytest.mark.parametrize("framework", APPS)
def test_the_waste_breaks_a_budget_and_is_named(framework):
    limit, function = APPS[framework]
    report = run(path_of(framework), params={"wasteful": True})
    assert report.failures["kind"].tolist() == [limit], report
    costliest = report.attempts.query("interval == @report.failures.interval[0]").nlargest(1, "accesses")
    assert costliest[["kind", "action"]].values.tolist() == [["callback", function]]
    assert re.search(rf"{function}, shop_{framework}\.py:\d+", str(report))
    for line in re.findall(r"(\S.*)  # costliest", path_of(framework).read_text()):
        assert line in str(report)


@pytest.mark.parametrize("framework", APPS)
def test_the_fix_passes(framework):
    report = run(path_of(framework), params={"wasteful": False})
    assert report.passed, report
