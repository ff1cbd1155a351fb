"""The check of the interpreter, and the debugging switch. Both are read as the package is imported."""

import os
import subprocess
import sys

import pytest

from readbudget.interpreter.authors import LIBRARY, USER, author_of
from readbudget.interpreter.recursion import SpareFrames


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=60).stderr


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ("sys.version_info = (3, 99, 0)", "readbudget needs CPython 3.11 to 3.15"),
        ("sys.implementation.name = 'pypy'", "and this is pypy"),
        ("dis.opmap = dis.opmap | {'RESUME': -1}", "fails its check of hidden frames"),
        ("dis.opmap = dis.opmap | {'POP_TOP': -1}", "fails its check of dropped results"),
    ],
)
def test_an_unknown_interpreter_is_refused(change, refusal):
    last_line = python("-c", f"import dis, sys; {change}; import readbudget").splitlines()[-1]
    assert last_line.startswith("ImportError") and refusal in last_line


def test_the_switch_shows_a_function_as_it_was_rewritten_or_why_it_was_not(tmp_path):
    (script := tmp_path / "shop.py").write_text(
        "import readbudget, runpy\n"
        "exec('def made(): pass')\n"
        "def unasked(): pass\n"
        "def total(rows):\n"
        "    return unasked(), made(), rows[0]\n"
        "readbudget.measure(total, [1], check=False)\n"
    )
    said = python(str(script), READBUDGET_EXPLAIN="total,made,run_path")
    assert f"`total` at {script}:4 is rewritten as:\ndef total(rows):" in said and "<Ticker>" in said
    assert "`made` at <string>:1 is not rewritten: it has no source" in said
    assert "is not rewritten: its file is not among those that are looked into." in said
    assert "`unasked`" not in said and "\\x00" not in said


def test_additions_to_the_recursion_limit_can_end_in_any_order():
    limit, first, second = sys.getrecursionlimit(), SpareFrames(), SpareFrames()
    first.lend(10), second.lend(2**40), first.lend(0), second.lend(0)
    assert sys.getrecursionlimit() == limit


def test_a_project_may_have_any_name():
    assert author_of("/home/ada/site-packages-report/app.py") == USER
    assert author_of("/home/ada/env/site-packages/app.py") == LIBRARY
