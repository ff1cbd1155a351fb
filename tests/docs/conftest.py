"""The manual, built without running the tour, and a browser that has it open."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from ipy.jupyter_lab import PATIENCE, find_browser

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of the built site. The notebooks show their saved outputs. Warnings are left to `make docs`."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "sphinx", "-q", "-D", "nb_execution_mode=off", "-c", ROOT / "docs"]
    done = subprocess.run([*command, ROOT, folder / "html"], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return folder / "html"


@pytest.fixture
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=["--disable-background-networking"])
        page = browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        yield page
