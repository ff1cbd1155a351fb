"""Calls and queries, in a baseline and in the marker."""

import pytest

CHECK = "--readbudget-baseline=reads.txt"
LIBRARY = """
def nothing(): pass
def shelves(db, authors):
    for author in range(authors):
        nothing()
        db.execute("select ?", (author,))
"""
TEST = """
import sqlite3, library
@pytest.mark.read_budget({})
def test_it():
    library.shelves(sqlite3.connect(":memory:"), 50)
    shop.unique(range(1000))
"""


@pytest.fixture
def check(pytester, suite):
    """Check the test against a line that differs from its own by so much."""
    pytester.makepyfile(library=LIBRARY)
    suite(TEST.format("baseline=True"))
    pytester.runpytest(CHECK, "--readbudget-update")
    path = pytester.path / "reads.txt"
    recorded = path.read_text()
    assert recorded.endswith(" calls=52 queries=50\n")

    def run(calls=52, queries=50):
        path.write_text(recorded.replace("calls=52 queries=50", f"calls={calls} queries={queries}"))
        return pytester.runpytest(CHECK)

    return run


def test_calls_may_rise_by_a_share_of_all_the_work(pytester, check):
    assert check(calls=0).ret == 0  # 52 is under 5% of over 2,000 accesses
    pytester.makepyfile(library=LIBRARY.replace("    nothing()", "    nothing(), nothing(), nothing(), nothing()"))
    result = check()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*calls rose from 52 to 202, and the baseline allows 1??", "*def nothing*"])


def test_any_rise_in_queries_fails_and_shows_all_that_moved(check):
    assert check(queries=51).ret == 0
    one_more, many_more = check(queries=49), check(calls=60, queries=1)
    assert one_more.ret == many_more.ret == 1
    many_more.stdout.fnmatch_lines(["*queries rose from 1 to 50; calls fell from 60 to 52", "*50 * select ?*"])
    assert "first to open a connection" in one_more.stdout.str()
    assert "first to open a connection" not in many_more.stdout.str()


@pytest.mark.parametrize(("limits", "status"), [("calls=52, queries=50", 0), ("calls=51", 1), ("queries=49", 1)])
def test_the_marker_limits_them(pytester, suite, limits, status):
    pytester.makepyfile(library=LIBRARY)
    suite(TEST.format(limits))
    assert pytester.runpytest().ret == status
