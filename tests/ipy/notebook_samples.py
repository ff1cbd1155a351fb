"""Cells and reports that several of these tests use."""

import html
import re

from IPython.utils.capture import capture_output

from measurements import attempt, interval, report, share, trial
from readbudget.measurement.model import Action

SETUP = "%load_ext readbudget_ipy\nfrom readbudget import *\nfrom readbudget_ipy import demo, plot, tune"
BUDGETS = 'read_budgets = {"initialization": {"total": 400, "per_run": 350}, "steps": {"total": 50}}\n'
"""The cart sample fails these in step 1."""

HOSTILE = r"_<img src=x onerror=alert(1)> $\frac$ " + "long " * 30


def crowded(budgets=None, steps=500, actions=200):
    """Every action runs in every step, and every name is HOSTILE. Step `k` costs `actions + k`."""
    made = [
        interval(share(*(attempt(each, 1 + k * (each == 0)) for each in range(actions))), label=f"{HOSTILE}{k % 20}")
        for k in range(1, steps + 1)
    ]
    named = [Action(f"{HOSTILE}{each}", "computed", "", 3, f"# {HOSTILE}") for each in range(actions)]
    return report(trial(*made, name=HOSTILE, actions=named), budgets=budgets)


def execute(shell, source):
    """The cell's result, and the bundles that it displayed."""
    with capture_output() as captured:
        result = shell.run_cell(source)
    return result, [output.data for output in captured.outputs if output.data]


def words(markup):
    """The text of some HTML, with single spaces."""
    apart = re.sub(r"</(td|th|div|pre)>", " ", str(markup))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", apart)).split())
