import os
import re
import subprocess
import sys
import textwrap

import pytest

SHOP = """
import functools

MISSING = object()

def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

@logged
def drain(ids, default=MISSING, *, limit=None):
    assert default is MISSING
    seen = []
    for each in ids:
        if each not in seen:
            seen.append(each)
    ids.clear()
    return len(seen)

class Cart:
    def __init__(self):
        self._lines = []

    def add(self, name, price):
        self._lines.append((name, price))

    @property
    def repeats(self):
        return sum(self._lines.count(line) - 1 for line in self._lines)

def locked(lock):
    return lock.locked()

def save(path, rows):
    with open(path, "w") as file:
        file.write(repr(rows))
"""
TESTS = """
import threading, pytest, shop

@pytest.fixture
def cart():
    cart = shop.Cart()
    cart.add("nut", 1)
    cart.add("bolt", 2)
    return cart

def test_cart(cart):
    assert cart.repeats == 0

@pytest.mark.read_budget(total=100)
def test_drain():
    assert shop.drain([3, 1, 3], limit=None) == 2

def test_others():
    assert not shop.locked(threading.Lock())
    shop.save("saved", [1])
    with pytest.raises(TypeError):
        shop.drain(None)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / "test_shop.py").write_text(TESTS)

    def run(*words):
        command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "pytest_readbudget", *words]
        env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(
            command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        return done.returncode, done.stdout

    return run


def test_it_lists_findings_with_tests_and_what_it_left_out_and_fails_nothing(run, tmp_path):
    status, out = run("--readbudget-grow", "--readbudget-grow-seconds=300")
    assert status == 0 and "2 findings" in out
    assert "if each not in seen" in out and "self._lines.count(line)" in out
    assert "Could not be copied: 1 function\n  locked: " in out
    assert re.search(r"save: .*refused: open\('saved'\)", out) and (tmp_path / "saved").read_text() == "[1]"
    for at, source in enumerate(re.findall(r"until it is fixed:\n((?:\n|    .*\n)+)", out)):
        (tmp_path / f"test_found{at}.py").write_text(textwrap.dedent(source))
    status, out = run("--ignore=test_shop.py")
    assert "2 failed" in out and out.count("GrowthExceeded: FAILED") >= 2


def test_it_keeps_to_its_time_and_hears_from_xdists_workers(run):
    pytest.importorskip("xdist")
    status, out = run("--readbudget-grow", "--readbudget-grow-seconds=0.01", "-p", "xdist.plugin", "-n1")
    assert status == 0 and "No time for" in out and "\n  Cart.repeats\n" in out and "nothing is known" in out


def test_copying_an_argument_adds_nothing_to_a_count(run, tmp_path):
    state = "class Rows(list):\n    def __getstate__(self):\n        return {'size': sum(1 for _ in self)}\n"
    (tmp_path / "shop.py").write_text(f"{state}def first(rows):\n    return rows[0]\n")
    test = "@pytest.mark.read_budget(total=200)\ndef test_first():\n    shop.first(ROWS)\n"
    (tmp_path / "test_shop.py").write_text(f"import pytest, shop\nROWS = shop.Rows(range(1000))\n{test}")
    status, out = run("--readbudget-grow", "--readbudget-grow-seconds=0.01")
    assert status == 0 and "\n  first\n" in out
