"""The demo tests, run by the real command line and read back from its JSON, and their pages, run here."""

import functools
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

from readbudget.budgets.declare import parse_declaration
from readbudget.budgets.verdicts import IntervalVerdict
from readbudget.demos import DEMOS, Demo
from readbudget.errors import UsageError
from readbudget.harness.live import LiveRun
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.reactive.ui.controls import visible_text
from readbudget.report.report import Report

PATHS = [path for demo in DEMOS for path in (demo.path, demo.fixed_path) if path is not None]


@functools.cache
def run_demos(size: int) -> dict[Path, Report]:
    """The report of each demo and each fix, with `size` rows."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "report.json")
        command = [sys.executable, "-m", "readbudget", "test", *map(str, PATHS), "--param", f"n={size}", "--json"]
        done = subprocess.run([*command, saved], capture_output=True, text=True, errors="replace", check=False)
        if not saved.exists():
            raise UsageError(f"readbudget test gave no report (exit status {done.returncode}): {done.stderr}")
        return {Path(part.measurement.path): Report(*part) for part in Report.load(saved).parts}


class DemoPage:
    """The page that a demo's test mounts, left running so that a reader can click where the test does."""

    def __init__(self, demo: Demo, size: int, fixed: bool = False) -> None:
        self.path = (demo.fixed_path if fixed else None) or demo.path
        self.fixed = self.path != demo.path
        module = importlib.import_module(f"readbudget.demos.{self.path.stem}")
        [test] = [each for each in vars(module).values() if isinstance(each, PatternTest)]

        def mount_page() -> None:
            next(iter(test.function(size)))  # a test mounts its page before its first step

        self._run = LiveRun(test.name, parse_declaration(module.read_budgets), Options(), {})
        if (error := self._run.start(mount_page, ())) is not None:
            raise error

    @property
    def text(self) -> str:
        """The paragraph beside the button."""
        return visible_text(next(node for node in self._run.controls.page.root.walk() if node.tag == "p"))

    @property
    def clicks(self) -> int:
        return len(self._run.interactions)

    @property
    def last_click(self) -> IntervalVerdict | None:
        return self._run.verdict_on(self.clicks) if self.clicks else None

    def click(self, button: str) -> None:
        self._run.interact(self._run.controls.find(button, None))

    def close(self) -> None:
        self._run.close()
