"""`make bench`: print every benchmark as Markdown. Name sections to run only those: `run.py scans graphs`."""

import importlib
import os
import platform
import sys
from pathlib import Path

SECTIONS = {
    "scans": "peers",
    "graphs": "peers",
    "interfaces": "interfaces",
    "steps": "interfaces",
    "plugin": "interfaces",
    "reports": "interfaces",
    "jobs": "interfaces",
    "counters": "finding",
    "growing": "finding",
    "plain": "plain_code",
    "libraries": "real_libraries",
    "suites": "real_suites",
    "heap": "large_processes",
    "files": "large_processes",
    "prices": "price_table",
    "slowdowns": "price_table",
    "operators": "scale",
    "growth": "scale",
    "largest": "scale",
    "flights": "scale",
    "misses": "sweep_verdicts",
    "alarms": "sweep_verdicts",
}

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1]))  # for the tests' samples
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"There is no section {min(unknown)!r}. The sections are {', '.join(SECTIONS)}.")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for name in sys.argv[1:] or SECTIONS:
        getattr(importlib.import_module(SECTIONS[name]), name)()
