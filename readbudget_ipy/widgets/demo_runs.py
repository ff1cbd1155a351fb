"""The demo tests, run by the real command line and read back from its JSON."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from readbudget.demos import DEMOS
from readbudget.errors import UsageError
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
