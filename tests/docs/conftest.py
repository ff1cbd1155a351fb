"""The manual, built without running the tour, and a browser that has it open."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from ipy.jupyter_lab import PATIENCE, find_browser

ROOT = Path(__file__).parents[2]
SPHINX = "import gc, runpy; gc.disable(); runpy.run_module('sphinx')"  # a quarter of a build is spent on collections


@pytest.fixture(scope="session")
def repository():
    return "https://example.com/someone/a-fork"


@pytest.fixture(scope="session")
def site(tmp_path_factory, repository):
    """The folder of the built site. The notebooks show their saved outputs. Warnings are left to `make docs`."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # which the workers share, so that only the first one builds
    with (folder / "site.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "site" / "searchindex.js").exists():  # Sphinx writes it last
            command = [sys.executable, "-c", SPHINX, "-q", "-D", "nb_execution_mode=off", "-c", ROOT / "docs"]
            environment = os.environ | {"READBUDGET_REPOSITORY": repository}
            subprocess.run([*command, ROOT, folder / "site"], env=environment, timeout=600, check=True)
    return folder / "site"


@pytest.fixture(scope="module")
def browser():
    """It lasts for one module, since Playwright leaves an event loop running in the thread that uses it."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(), args=["--disable-background-networking"])


@pytest.fixture
def tab(browser):
    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE * 1000)
        yield page
