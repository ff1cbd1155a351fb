import compileall
import gc
import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from readbudget.interpreter.rewriting.newcomers import look
from support import DEPTH, SEED

ROOT = Path(__file__).parents[1]
SHORTCUTS = str(ROOT / "tests/shortcuts")  # modules for the path of each process that a test starts

# A property test draws the same examples on every run, until `make test-seeds` gives it another seed.
# Hypothesis's deadline and health checks go by the clock, and so would fail on a busy machine.
settings.register_profile(
    "seeded",
    max_examples=30 * DEPTH,
    derandomize=not SEED,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    database=None,
    print_blob=True,
)
settings.load_profile("seeded")

# These save time. `make test-seeds` does without them, so it also shows that they hide nothing.
if not SEED:
    # Hypothesis would draw the literals of each loaded source file, which is slow and makes the examples vary.
    providers.is_local_module_file = lambda path: False
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [SHORTCUTS, os.environ.get("PYTHONPATH")]))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin in each process that imports numpy
    sys.path.insert(0, SHORTCUTS)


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
    """Importing the tests makes next to no garbage, and their rewritten assertions are worth saving."""
    gc.disable()
    try:
        with mock.patch.object(sys, "dont_write_bytecode", False):
            return (yield)
    finally:
        gc.enable()


@pytest.fixture(autouse=True, scope="module")
def quick_collections():
    """Hide from the garbage collector what earlier modules have loaded, or each full collection takes a second."""
    if len(gc.get_objects()) > 300_000:
        gc.freeze()
        look()  # readbudget's first search after a freeze freezes again, which a test must not meet


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since some test is nearly always waiting for a kernel, a browser or a timer."""
    return (yield) + 1


def pytest_report_header():
    return f"READBUDGET_SEED={SEED}"


def pytest_itemcollected(item):
    if "lab" in item.fixturenames:
        item.add_marker("jupyter")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Those that share a slow fixture go first, where no idle worker takes some of them and makes it again."""
    items.sort(key=lambda item: {"lab", "site", "swept"}.isdisjoint(item.fixturenames))
