import compileall
import gc
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support import SEED

ROOT = Path(__file__).parents[1]

# A property test draws the same examples on every run, until `make test-seeds` gives it another seed.
settings.register_profile("seeded", derandomize=not SEED, deadline=None, database=None, print_blob=True)
settings.load_profile("seeded")

sys.modules["rfc3987_syntax"] = None  # jsonschema does without this parser, which takes a second to import


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if SEED:
        config.option.hypothesis_seed = SEED
    if not hasattr(config, "workerinput"):
        # Under PYTHONDONTWRITEBYTECODE, each of the processes that the tests start would compile these again.
        for folder in "runtime", "readbudget_ipy":
            compileall.compile_dir(ROOT / folder, quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Importing every test's libraries makes many objects and next to no garbage."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.enable()


def pytest_report_header():
    return f"READBUDGET_SEED={SEED}"


def pytest_itemcollected(item):
    if "lab" in item.fixturenames:
        item.add_marker("jupyter")
