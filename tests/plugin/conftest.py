import importlib
import pkgutil
import textwrap

import pytest

import readbudget

HEADER = """\
import pytest
from readbudget import *

def scan(n):
    rows = cell(list(range(n)), name="rows")
    return step.assertion(lambda: sum(rows.get()) >= 0, label="scan")
"""


@pytest.fixture
def module(pytester):
    """Write a test module in which `scan(n)` is a step of n + 1 accesses."""

    def write(source, name="test_it"):
        return pytester.makepyfile(**{name: HEADER + textwrap.dedent(source)})

    return write


SHOP = """
def unique(ids):
    seen = set()
    for each in ids:
        if each not in seen:
            seen.add(each)
    return len(seen)

def first(ids):
    return ids[0]
"""


@pytest.fixture
def shop(pytester):
    """Write `shop.py`. `unique` of n ids costs 2 * n (a turn and a lookup for each) until it is regressed."""

    def write(regressed=False):
        pytester.makepyfile(shop=SHOP.replace("set()", "list()").replace(".add", ".append") if regressed else SHOP)

    write()
    return write


@pytest.fixture
def suite(pytester, shop):
    """Write a module of ordinary tests over `shop.py`."""

    def write(source, name="test_shop"):
        return pytester.makepyfile(**{name: "import pytest, shop\n" + textwrap.dedent(source)})

    return write


@pytest.fixture(autouse=True, scope="session")
def loaded_once():
    """pytester forgets the modules that a run imported, and a second copy of readbudget would not know the first."""
    for module in pkgutil.walk_packages(readbudget.__path__, "readbudget."):
        importlib.import_module(module.name)
    importlib.import_module("filelock")  # each copy would add an audit hook, for good


@pytest.fixture(autouse=True)
def few_plugins(pytester, monkeypatch):
    """Other packages' plugins are slow to load in each new process."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_readbudget")
