import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ipy.notebook_samples import SETUP


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell replaces it
    made = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(tmp_path))
    made.run_cell(SETUP).raise_error()
    yield made
    InteractiveShell.clear_instance()


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    from ipy.jupyter_lab import running_server

    with running_server(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="module")
def lab(lab_server):
    """The browser lasts for one module, since Playwright leaves an event loop running in the thread that uses it."""
    from ipy.jupyter_lab import browsing

    with browsing(lab_server) as browser:
        yield browser
