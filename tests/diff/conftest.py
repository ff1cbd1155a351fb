import os
import subprocess
import sys
import textwrap

import pytest


class Project:
    """A git repository with a space and an accent in its path."""

    def __init__(self, folder):
        self.top, self.spare = folder / "my café", folder / "tmp"
        self.top.mkdir()
        self.spare.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTEST_"))}
        self.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_readbudget"}
        self.env |= {"TMPDIR": str(self.spare), "GIT_CONFIG_GLOBAL": os.devnull}
        self.git("init", "-b", "main")

    def write(self, files):
        for name, text in files.items():
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).write_text(textwrap.dedent(text))

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.run(command, cwd=self.top, env=self.env, check=True, capture_output=True, text=True).stdout

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-m", "Next")

    def start(self, *words, folder="."):
        command = [sys.executable, "-m", "readbudget", "diff", *words]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.top / folder, env=self.env, stdout=pipe, stderr=pipe, text=True)

    def diff(self, *words, folder="."):
        """The exit status, and the output or else the error."""
        process = self.start(*words, folder=folder)
        out, error = process.communicate(timeout=300)
        assert not list(self.spare.iterdir())
        return process.returncode, out or error

    def state(self):
        return {path: path.read_bytes() for path in self.top.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
