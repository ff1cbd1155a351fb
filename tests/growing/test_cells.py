"""`%%measure --grow`, and `grow` in a real kernel."""

import os

import pytest

from ipy.notebook_samples import words
from ipy.test_kernel import kernel  # noqa: F401
from readbudget.growing.cells import CellFunction

# ruff: noqa: F811

REPEATS = "%%measure --grow ids -o result\nrepeats = [each for each in ids if times(each) > 1]"
TIMES = "def times(one):\n    return ids.count(one)"


def shown(outputs):
    return [output["data"] for output in outputs if "data" in output][-1]


def test_a_cell_is_grown_through_earlier_functions_and_changes_no_variable(kernel):
    kernel.run(f"ids = [3, 1, 3]\nrepeats = open({os.devnull!r}, 'w')\nrepeats.close()\n{TIMES}")
    reply, outputs = kernel.run(REPEATS + "\nids.clear()")
    assert reply["evalue"].startswith("FAILED: times, notebook:5 is quadratic")
    text = words(shown(outputs)["text/html"])
    assert "Its growth is quadratic" in text and "return ids.count(one)" in text and "linear growth" in text
    assert kernel.value("(ids, repeats.closed, len(result.findings))") == ([3, 1, 3], True, 1)


def test_a_large_variable_is_sampled_and_its_time_estimated(kernel):
    kernel.run(f"ids = list(range(2_000_000))\n{TIMES}")
    reply, outputs = kernel.run(REPEATS.replace("-o", "--no-raise -o"))
    assert reply["status"] == "ok"
    assert " at the full 2,000,000 items" in shown(outputs)["text/plain"]


@pytest.mark.parametrize(
    ("cell", "results"),
    [
        ("pairs = [(a, b) for a in ids for b in ids]\nsame = sum(a == b for a, b in pairs)", [2]),
        ("pairs = [(a, b) for a in ids for b in ids]\nsum(a == b for a, b in pairs)", [2]),
        ("kept = {0: []}\nfor each in ids:\n    if each not in kept[0]:\n        kept[0].append(each)", [{0: [1, 2]}]),
        ("low, high = ids\nhigh = high * 2\nhigh += low", [5]),
    ],
)
def test_a_variable_on_the_way_is_no_result_and_so_excuses_nothing(tmp_path, cell, results):
    (tmp_path / "cell.py").write_text(cell)
    assert CellFunction(str(tmp_path / "cell.py"), {}, ["ids"])([1, 2]) == results


def test_a_linear_cell_is_told_so(kernel):
    kernel.run("ids, seen = list(range(1000)), []")
    reply, outputs = kernel.run("%%measure --grow ids\nawait asyncio.sleep(0)\nseen += ids\ndisplay(sum(seen))")
    assert reply["status"] == "ok" and kernel.value("seen") == []
    assert "nothing found in 1 shape\nIts growth is linear. It took" in shown(outputs)["text/plain"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("--grow nothing\n1", "'nothing' is not one"),
        ("--grow ids --total 5\n1", "drop --grow"),
        ("--grow ids\n%time 1", "cannot hold a magic"),
        ("--grow ids\n1 +", "SyntaxError"),
        ("--grow ids\n1 / 0", "ZeroDivisionError"),
    ],
)
def test_what_is_no_pass(kernel, cell, message):
    kernel.run("ids = [1]")
    reply, outputs = kernel.run(f"%%measure {cell}")
    assert reply["status"] == "error" and message in str(outputs)


def test_progress_is_shown_and_an_interrupt_ends_the_worker(kernel):
    reply, _ = kernel.run("grow(lambda ids: time.sleep(0.2), [3, 1, 3])", interrupt_on="counting shape")
    assert reply["ename"] == "KeyboardInterrupt"
    reply, _ = kernel.run("import os; os.waitpid(-1, os.WNOHANG)")
    assert reply["ename"] == "ChildProcessError"
