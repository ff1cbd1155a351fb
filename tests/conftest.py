import compileall
import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from readbudget.interpreter.rewriting.newcomers import look
from support import DEPTH, SEED

ROOT = Path(__file__).parents[1]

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
if not SEED:
    # It would also draw the literals of each loaded source file, which is slow and makes the examples vary.
    providers.is_local_module_file = lambda path: False

# For this process and those that it starts, the modules in this folder hide installed ones.
sys.path.insert(0, LEFT_OUT := str(ROOT / "tests/left_out"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [LEFT_OUT, os.environ.get("PYTHONPATH")]))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin in each process that imports numpy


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
    """Those that share Jupyter go first, where no idle worker takes some of them and starts another."""
    items.sort(key=lambda item: "lab" not in item.fixturenames)
