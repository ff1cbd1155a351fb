"""Three installed pattern tests, which show why there are two limits. `readbudget demo` and the dashboard run them."""

from pathlib import Path
from typing import NamedTuple

MIN_SIZE, DEFAULT_SIZE, MAX_SIZE = 100, 500, 2000
"""Each test takes a size, `n`, and does what its description says at any size in this range."""

_FOLDER = Path(__file__).parent


class Demo(NamedTuple):
    title: str
    summary: str
    path: Path
    button: str  # what its test clicks
    expect_fail: str = ""  # the one limit that it breaks
    fix: str = ""
    fixed_path: Path | None = None  # the same test and budgets, repaired


DEMOS = (
    Demo(
        "Within budget",
        "Ticking off a task updates a running count, for a few reads however long the list is.",
        _FOLDER / "within_budget.py",
        "Tick task 7",
    ),
    Demo(
        "One expensive run",
        "Changing one quantity makes one computed rescan the whole cart. The total is generous, but per_run sees it.",
        _FOLDER / "one_expensive.py",
        "Add one",
        "per_run",
        "Keep the total with lines.sum(...), which rereads only the line that changed.",
        _FOLDER / "one_expensive_fixed.py",
    ),
    Demo(
        "Many cheap runs",
        "Selecting a message makes every row ask whether it is the one. Each run is tiny, so only total sees it.",
        _FOLDER / "many_cheap.py",
        "Next",
        "total",
        "Keep the flag in each message, so that a selection changes two rows and reruns only those.",
        _FOLDER / "many_cheap_fixed.py",
    ),
)
