import pytest

from ipy.notebook_samples import execute, words

EARLIER = """
def revenue(lines):
    return sum(line["price"] * line["qty"] for line in lines)

lines = [{"price": 2, "qty": 1} for _ in range(100)]
"""
ACCESSES = 3 * 100  # a turn of the loop and two fields, for each line


def total(shell):
    return shell.user_ns["report"].intervals["total"].sum()


def test_the_cell_runs_in_the_notebook_and_earlier_functions_count(shell):
    execute(shell, EARLIER)
    result, [shown] = execute(shell, "%%measure -o report\nearned = revenue(lines)\nearned + 1")
    assert (result.result, shell.user_ns["earned"], total(shell)) == (201, 200, ACCESSES)
    assert all('line["price"] * line["qty"]' in words(text) for text in shown.values())
    assert execute(shell, "%%measure\nearned;")[0].result is None


@pytest.mark.parametrize(("limit", "passes"), [(ACCESSES, True), (ACCESSES - 1, False)])
def test_total_is_enforced_and_the_report_is_bound_either_way(shell, limit, passes):
    execute(shell, f"{EARLIER}\nlimit = {limit}")
    result, _ = execute(shell, "%%measure --total {limit} -o report\nrevenue(lines)")
    assert result.success is passes is shell.user_ns["report"].passed
    assert shell.user_ns["report"].suggest(0).source == f"--total {ACCESSES}"


def test_a_generator_that_is_the_cells_value_fails_a_limit(shell):
    execute(shell, "def halves(rows):\n    yield from rows[::2]")
    assert not execute(shell, "%%measure --total 100\nhalves([1, 2])")[0].success
    assert execute(shell, "%%measure --total 100\nlist(halves([1, 2]))")[0].success
    assert not execute(shell, "%%measure --total 100\nodd = halves([1, 2])")[0].success
    assert execute(shell, "%%measure --total 100\nodd = halves([1, 2, 3])\nfirst = next(odd)")[0].success


def test_an_error_that_a_magic_only_shows_fails_a_limit(shell):
    result, _ = execute(shell, "%%measure --total 1000 -o report\n%%capture\n1 / 0")
    assert not result.success and "stopped early" in str(shell.user_ns["report"])
    assert execute(shell, "%%measure\n%%capture\n1 / 0")[0].success
    assert execute(shell, "%%measure --total 1000\n%%capture\n1")[0].success


def test_lines_are_the_cells_own_and_line_magics_work(shell):
    execute(shell, "\n%%measure -o report\n\n%precision 3\nfor each in range(7):\n    pass")[0].raise_error()
    lines = shell.user_ns["report"].lines
    assert lines[lines["accesses"] == 7]["source"].tolist() == ["line 5"]


def test_a_function_from_a_measured_cell_is_plain_afterwards_and_counts_again(shell):
    execute(shell, "%%measure" + EARLIER)
    assert execute(shell, "revenue(lines)")[0].result == 200
    for _ in range(2):
        execute(shell, "%%measure -o report\nrevenue(lines)")[0].raise_error()
        assert total(shell) == ACCESSES


@pytest.mark.parametrize(("body", "kind"), [("kept = 1\n1 / 0", ZeroDivisionError), ("kept = 1\nplot(5)", ValueError)])
def test_an_error_is_the_cells_own_and_leaves_no_report(shell, body, kind):
    execute(shell, "%%measure -o report\npass")
    result, shown = execute(shell, f"%%measure -o report\n{body}")
    assert isinstance(result.error_in_exec, kind) and not shown and "report" not in shell.user_ns
    assert ("kept" in shell.user_ns) == ("kept" in body)


@pytest.mark.parametrize("option", ["--libraries", "--libraries sortedcontainers"])
def test_libraries_are_looked_into_when_asked(shell, option):
    execute(shell, "from sortedcontainers import SortedList\nnumbers = SortedList(range(50))")
    files = []
    for options in ("", option):
        execute(shell, f"%%measure {options} -o report\nnumbers.add(7)")[0].raise_error()
        files.append(" ".join(shell.user_ns["report"].lines["source"]))
    assert ["sortedlist.py" in each for each in files] == [False, True]


def test_the_cell_may_await(shell):
    execute(shell, EARLIER + "import asyncio")
    result, _ = execute(shell, "%%measure -o report\nlater = await asyncio.sleep(0, lines)\nrevenue(later)")
    assert result.result == 200 and total(shell) >= ACCESSES


def test_the_magic_may_be_called_from_code_with_a_cell_that_awaits(shell):
    execute(shell, "import asyncio")
    assert shell.run_cell_magic("measure", "", "await asyncio.sleep(0, 5)") == 5


@pytest.mark.parametrize("text", ["1e6", "1,000,000", "1_000_000", "1000000.0"])
def test_a_limit_may_be_written_as_people_write_it(shell, text):
    execute(shell, f"%%measure --total {text} -o report\npass")[0].raise_error()
    assert shell.user_ns["report"].verdict.tests[0].declaration.source == "--total 1000000"


@pytest.mark.parametrize(("limit", "passes"), [(2, True), (1, False)])
def test_calls_are_limited_and_suggested(shell, limit, passes):
    execute(shell, EARLIER)
    result, _ = execute(shell, f"%%measure --calls {limit} --queries 0 -o report\nrevenue(lines), revenue(lines)")
    assert result.success is passes
    assert shell.user_ns["report"].suggest(0).source == f"--total {2 * ACCESSES} --calls 2 --queries 0"


def test_a_value_that_is_shown_in_the_middle_costs_nothing(shell):
    execute(shell, EARLIER + "class Shown:\n    def __repr__(self): return str(revenue(lines))\nshown = Shown()")
    shell.ast_node_interactivity = "all"
    execute(shell, "%%measure -o report\nshown\nshown")[0].raise_error()
    assert total(shell) == 0


def test_the_compiler_warns_as_it_would_unmeasured(shell):
    with pytest.warns(SyntaxWarning) as warned:
        execute(shell, "%%measure\nx = 1\ny = x is 1")
    assert [each.lineno for each in warned] == [3]


SCANS = "[each for each in range(500)]"


@pytest.mark.parametrize(
    "typed", ["%time {}", "found = %time {}", "%prun -q {}", "%timeit -n1 -r1 {}", "%%capture\n{}", "%%time\n{}"]
)
def test_work_under_another_magic_is_counted_and_listed_as_typed(shell, typed):
    execute(shell, "%%measure -o report\n" + typed.format(SCANS))[0].raise_error()
    listed = shell.user_ns["report"].lines["text"].tolist()
    assert 500 <= total(shell) < 520 and typed.format(SCANS).split("\n")[0] in listed
    assert any(text.endswith(SCANS) and "%" not in text for text in listed)


def test_the_way_to_a_cost_shows_the_text_under_a_magic(shell):
    execute(shell, EARLIER)
    execute(shell, "%%measure --total 1 -o report\n%time revenue(lines)")
    [share] = shell.user_ns["report"].measurement.tests[0].intervals[0].shares
    assert [branch.text.split()[0] for branch in share.tree[:3]] == ["%time", "revenue(lines)", "return"]


def test_the_tuner_gives_the_magics_option(shell):
    execute(shell, EARLIER)
    execute(shell, "%%measure -o report\nrevenue(lines)")
    assert execute(shell, "t = tune(report)\nt.fit.click()\nt.source")[0].result == "--total 330"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%measure\nran = 1\n1 +", "SyntaxError: invalid syntax\n  line 3"),
        ("%%measure --total many\nran = 1", "--total"),
        ("%%measure --total -1\nran = 1", "--total: it must be a whole number from 0"),
        *((f"%%measure --calls {text}\nran = 1", "whole number") for text in ("1.5", "1,00", "nan", "inf", "1e999")),
        ("%%measure --libraries no_such_package\nran = 1", "no_such_package"),
    ],
)
def test_a_bad_line_runs_nothing(shell, cell, message):
    error = execute(shell, cell)[0].error_in_exec
    assert type(error).__name__ == "UsageError" and message in str(error) and "ran" not in shell.user_ns
