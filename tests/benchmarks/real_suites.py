"""What counting costs in the suites that published packages ship with. Each is copied, to be the user's code."""

import importlib.util
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import duration, table

SUITES = {
    "toolz": ["tests"],
    "jsonschema": ["tests/test_validators.py", "tests/test_types.py"],
    "networkx": ["classes/tests"],
    "tornado": ["test/template_test.py", "test/escape_test.py", "test/httputil_test.py", "test/locks_test.py"],
}
_BASELINE = "--readbudget-baseline=reads.txt"
_COUNTED = {"against a baseline": [_BASELINE], "saving each test's report": [_BASELINE, "--readbudget-json=saved.json"]}


def _seconds(folder, *words):
    """The CPU time of a whole pytest process. Other plugins would add to both sides, and flatter the ratio."""
    environment = os.environ | {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONHASHSEED": "0",
    }
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *words], cwd=folder, env=environment, check=True, capture_output=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _cold_seconds(folder, *words):
    """With no twins saved, though Python and pytest have their own caches."""
    for saved in Path(f"{sys.pycache_prefix or ''}{folder}").rglob("*-readbudget-*.pyc"):
        saved.unlink()
    return _seconds(folder, *words)


def slowdowns(rounds=3):
    every = []
    for package, paths in SUITES.items():
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(Path(importlib.util.find_spec(package).origin).parent, Path(folder, package))
            Path(folder, "pytest.ini").touch()
            # Tornado's tests of performance repeat their work by the clock, so their counts vary.
            plain = [*(f"{package}/{path}" for path in paths), "-k", "not performance"]
            runs = [plain, *([*plain, "-p", "pytest_readbudget", *words] for words in _COUNTED.values())]
            _seconds(folder, *runs[1], "--readbudget-update")
            times = [
                [_seconds(folder, *runs[0]), _cold_seconds(folder, *runs[1])]
                + [_seconds(folder, *words) for words in runs[1:]]
                for _ in range(rounds)
            ]
        alone, *counted = map(min, zip(*times, strict=True))
        every.append([each / alone for each in counted])
        yield package, duration(alone), *(f"{ratio:.1f}x" for ratio in every[-1])
    yield "geometric mean", "", *(f"{statistics.geometric_mean(ratios):.1f}x" for ratios in zip(*every, strict=True))


def suites():
    table("Real suites, counted", ["suite", "uncounted", "first run against a baseline", *_COUNTED], slowdowns())
