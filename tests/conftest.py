import pytest
from hypothesis import settings

from support import SEED

# A property test draws the same examples on every run, until `make test-seeds` gives it another seed.
settings.register_profile("seeded", derandomize=not SEED, deadline=None, database=None, print_blob=True)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if SEED:
        config.option.hypothesis_seed = SEED


def pytest_report_header():
    return f"READBUDGET_SEED={SEED}"


def pytest_itemcollected(item):
    if "lab" in item.fixturenames:
        item.add_marker("jupyter")
