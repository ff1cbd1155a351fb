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
