"""A real Jupyter on loopback, driven through a browser.

It is JupyterLab in Chromium, unless READBUDGET_FRONTEND is `notebook` or READBUDGET_BROWSER is `firefox`.
"""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90  # seconds; it is only ever used up by a failure
FRONTEND = os.environ.get("READBUDGET_FRONTEND", "lab")
BROWSER = os.environ.get("READBUDGET_BROWSER", "chromium")
_MODULE, _APP, _OPENS_AT = {
    "lab": ("jupyterlab", "LabApp", "doc/tree"),
    "notebook": ("notebook", "JupyterNotebookApp", "notebooks"),
}[FRONTEND]
_COMMANDS = {
    "chromium": ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),  # the first is lightest
    "firefox": ("firefox-esr", "firefox"),
}
_FIREFOX_PREFERENCES = {"network.dns.disabled": True, "dom.events.testing.asyncClipboard": True}
_IDLE = """() => {
    const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
    return kernel?.connectionStatus === 'connected' && kernel.status === 'idle'
        && !document.querySelector('#jupyterlab-splash');
}"""
_SLOW_EXTENSIONS = ("jupyter_lsp", "solara.server.jupyter.server_extension")  # and of no use here
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def find_browser(browser="chromium"):
    for name in _COMMANDS[browser]:
        if path := shutil.which(name):
            return path
    reason = f"{browser} is not on PATH, so no browser was driven."
    if os.environ.get("READBUDGET_REQUIRE_BROWSER") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


class Lab:
    def __init__(self, page, folder, url, token):
        self.page, self.folder, self._url, self._token = page, folder, url, token

    def open(self, name, cells):
        """`cells` are sources, or cells with outputs."""
        made = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(nbformat.v4.new_notebook(cells=made, metadata={"kernelspec": kernelspec}), self.folder / name)
        self.stop_kernel()  # that of the last test
        self.name = name
        if FRONTEND == "lab" and self.page.evaluate("!!window.jupyterapp"):  # loading the page again takes seconds
            self.page.evaluate("jupyterapp.shell.currentWidget?.dispose()")
            self.command("docmanager:open", path=name)
            self.page.wait_for_url(f"**/{name}")
        else:
            self.page.goto(f"{self._url}{_OPENS_AT}/{name}?token={self._token}")
        self.page.wait_for_function(_IDLE)

    def save(self):
        """Save the notebook, and return what is now in its file."""
        self.command("docmanager:save")
        return nbformat.read(self.folder / self.name, as_version=4)

    def reload(self):
        """Load the browser's page again, and so the notebook from its file. The kernel goes on."""
        self.page.reload()
        self.page.wait_for_function(_IDLE)

    def restart(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.page.wait_for_function(_IDLE)

    def stop_kernel(self):
        self.page.evaluate("window.jupyterapp?.shell.currentWidget?.sessionContext?.shutdown()")

    def output(self, index):
        return self.cell(index).locator(".jp-OutputArea")

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def cell(self, index):
        return self.page.locator(".jp-Notebook:visible .jp-Cell").nth(index)

    def source(self, index):
        return self.page.evaluate(f"jupyterapp.shell.currentWidget.model.cells.get({index}).sharedModel.getSource()")

    def run(self, index, source=None):
        self.page.evaluate(
            """([index, source]) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.activeCellIndex = index;
                if (source !== null) notebook.activeCell.model.sharedModel.setSource(source);
            }""",
            [index, source],
        )
        self.command("notebook:run-cell")


@contextlib.contextmanager
def running_server(folder, *arguments):
    """Its folder, address and token. `arguments` go to the server."""
    find_browser(BROWSER)
    for name, settings in _SETTINGS.items():
        file = folder / ".lab/settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(settings))
    folders = (
        "JUPYTER_RUNTIME_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_CONFIG_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "IPYTHONDIR",
    )
    environment = os.environ | {name: str(folder / ".lab" / name) for name in folders}
    environment |= {"JUPYTERLAB_SETTINGS_DIR": str(folder / ".lab/settings"), "JUPYTER_TOKEN": secrets.token_hex()}
    command = [sys.executable, "-m", _MODULE, "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += [f"--{_APP}.expose_app_in_browser=True", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", *arguments]
    command += [f"--ServerApp.jpserver_extensions={ {_MODULE: True} | dict.fromkeys(_SLOW_EXTENSIONS, False) }"]
    log = folder / ".lab/log"
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        url = _wait_for_url(server, folder / ".lab/JUPYTER_RUNTIME_DIR" / f"jpserver-{server.pid}.json", log)
        yield folder, url, environment["JUPYTER_TOKEN"]
    finally:
        server.terminate()  # it stops its kernels
        server.wait(PATIENCE)


def _launch(playwright):
    """The system's own browser, and the options that its pages need."""
    path = find_browser(BROWSER)
    if BROWSER == "chromium":
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        return browser, {"permissions": ["clipboard-read", "clipboard-write"]}
    browser = playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=_FIREFOX_PREFERENCES
    )
    # A stock Firefox cannot emulate these.
    return browser, dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")


@contextlib.contextmanager
def browsing(server, **context_options):
    with sync_playwright() as playwright:
        browser, options = _launch(playwright)
        options |= {"viewport": {"width": 1150, "height": 2000}}
        page = browser.new_context(**options | context_options).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("dialog", lambda dialog: dialog.accept())
        expect.set_options(timeout=PATIENCE * 1000)
        lab = Lab(page, *server)
        yield lab
        lab.stop_kernel()


@contextlib.contextmanager
def running_lab(folder, **context_options):
    with running_server(folder) as server, browsing(server, **context_options) as lab:
        yield lab


def _wait_for_url(server, info, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        if "is running at" in log.read_text():
            return json.loads(info.read_text())["url"]
        time.sleep(0.1)
    raise AssertionError(f"Jupyter did not start:\n{log.read_text()}")
