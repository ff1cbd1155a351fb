import pytest

from ipy.jupyter_lab import running_lab


@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    """It ends with these tests, since Playwright leaves an event loop running in the thread that uses it."""
    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab
