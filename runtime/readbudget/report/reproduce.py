"""The command that runs a test again."""

import shlex
from collections.abc import Iterable, Sequence

from readbudget.budgets.verdicts import Verdict


def reproduction_command(
    paths: Iterable[str], arguments: Sequence[str] = (), test: str = "", command: str = "test"
) -> str:
    """A shell command that runs the tests in `paths`, or only those that `test` selects."""
    # A path that starts with a dash would be taken for an option.
    files = [f"./{path}" if path.startswith("-") else path for path in dict.fromkeys(paths)]
    return shlex.join(["readbudget", command, *files, *(["-k", test] if test else []), *arguments])


def failure_command(verdict: Verdict, select: str = "") -> str:
    """The command that reproduces a verdict's failures, or nothing if they came from no file.

    `select` is the `-k` that the run had. It is narrowed when a single test failed.
    """
    failed = [module for module in verdict.modules if not module.passed and module.measurement.path]
    if not failed:
        return ""
    runs = [test.run for module in failed for test in module.tests if not test.passed]
    arguments = failed[0].measurement.arguments
    one_test = len({run.name for run in runs}) == 1 and not any(module.problems for module in failed)
    # A parameter that only other tests take would be an error without them.
    if one_test and len(runs[0].params) >= arguments.count("--param"):
        select = runs[0].name if any(len(module.measurement.defined) > 1 for module in failed) else ""
    return reproduction_command([module.measurement.path for module in failed], arguments, select)
