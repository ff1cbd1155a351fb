"""The `diff` command."""

import importlib.util
import os
from argparse import Namespace

import msgspec

from readbudget.budgets.tolerance import Tolerance
from readbudget.errors import UsageError
from readbudget.interpreter.signals import exiting_on_sigterm
from readbudget.measurement.progress import TerminalProgress
from readbudget.report.saved import check_target, write
from readbudget.report.text import printable


def diff(flags: Namespace) -> int:
    if importlib.util.find_spec("pytest") is None:
        raise UsageError("`readbudget diff` runs your tests with pytest. Install it with `pip install pytest`.")
    if os.name != "posix":
        raise UsageError("`readbudget diff` needs Linux or macOS. On Windows, run it under WSL.")
    from readbudget.diff import running, text

    if flags.json is not None:
        check_target(flags.json, "--json")
    tolerance = None if flags.tolerance is None else Tolerance.parse(flags.tolerance)
    request = running.Request(flags.ref, flags.pytest_arguments, tolerance, flags.share or (), flags.parallel)
    with exiting_on_sigterm(), TerminalProgress() as progress:
        result = running.diff(request, progress.watch)
    print(printable((text.diff_markdown if flags.markdown else text.diff_text)(result, flags.verbose)))
    if flags.json is not None:
        header = {"format": "readbudget-diff", "version": 1, "status": result.status}
        write(flags.json, msgspec.json.encode(header | msgspec.to_builtins(result)), "--json")
    return result.status
