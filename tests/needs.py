import os

import pytest


def missing(reason):
    """Skip a test that needs a program which is not installed. CI installs them all, so there the test fails."""
    if os.environ.get("READBUDGET_REQUIRE_BROWSER") == "1":
        pytest.fail(reason)
    pytest.skip(reason)
