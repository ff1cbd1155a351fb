import pytest


@pytest.fixture(autouse=True)
def no_shell(monkeypatch):
    """Another test's library may have left one behind, which would hold each page until its cell was over."""
    monkeypatch.setattr("readbudget_ipy.live.showing.get_ipython", lambda: None)
