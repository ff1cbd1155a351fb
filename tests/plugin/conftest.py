import textwrap

import pytest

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


@pytest.fixture(autouse=True)
def loaded_once():
    """pytester forgets the modules that a run imported, and a second copy of readbudget would not know the first."""
    import readbudget.pytest.items
    import readbudget.pytest.results
    import readbudget.report.saved

    return readbudget
