"""The options of a run as flags, shared by the command line and the magic."""

import argparse
import ast
from collections.abc import Iterable
from typing import Any

from readbudget.errors import UsageError
from readbudget.harness.options import Options

RUN_FLAGS: dict[str, dict[str, Any]] = {
    "-k": {"dest": "select", "default": "", "metavar": "NAME", "help": "run only the tests whose names contain NAME"},
    "--param": {
        "action": "append",
        "metavar": "NAME=VALUE",
        "help": "pass a parameter to the tests; VALUE is a Python literal, or else text",
    },
    "--lines": {"action": "store_true", "help": "count the accesses of each source line"},
    "--expect-fail": {
        "default": "",
        "metavar": "LIMITS",
        "help": "pass only if exactly these limits fail: total, per_run or total,per_run",
    },
    "--timeout": {
        "type": float,
        "default": Options.timeout,
        "metavar": "SECONDS",
        "help": f"how long to wait on async work that makes no progress (default {Options.timeout})",
    },
    "--max-attempts": {
        "type": int,
        "default": Options.max_attempts,
        "metavar": "N",
        "help": f"stop an interval after this many attempts (default {Options.max_attempts:,})",
    },
    "--check-idempotency": {"action": "store_true", "help": "rerun computeds, and fail if a result differs"},
    "--allow-network": {"action": "store_true", "help": "let fetch reach URLs that have no mock"},
}


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    for flag, settings in RUN_FLAGS.items():
        parser.add_argument(flag, **settings)


def options_from(flags: argparse.Namespace, **others: Any) -> Options:
    """The options that parsed flags ask for. `others` sets the fields that have no flag, such as `accounting`."""
    same = ("select", "lines", "expect_fail", "timeout", "max_attempts", "check_idempotency", "allow_network")
    return Options(params=parse_params(flags.param or ()), **{name: getattr(flags, name) for name in same}, **others)


def parse_params(assignments: Iterable[str]) -> dict[str, object]:
    params: dict[str, object] = {}
    for assignment in assignments:
        name, text = _split(assignment, "--param needs NAME=VALUE, such as n=100")
        if name in params:
            raise UsageError(f"--param {name} is given twice. Keep one; to try several values, use a sweep.")
        params[name] = _literal(text)
    return params


def parse_sweep(assignment: str) -> tuple[str, list[Any]]:
    """The parameter and the sizes in `n=10,100,1000`."""
    usage = "A sweep needs NAME=SIZES, such as n=10,100,1000"
    name, text = _split(assignment, usage)
    sizes = [_literal(size) for size in text.strip("[]() ").split(",") if size.strip()]
    if not sizes or not all(type(size) in (int, float) for size in sizes):
        raise UsageError(f"{usage}, not {assignment!r}.")
    return name, sizes


def _split(assignment: str, usage: str) -> tuple[str, str]:
    name, equals, text = assignment.partition("=")
    if not equals or not name.strip().isidentifier():
        raise UsageError(f"{usage}, not {assignment!r}.")
    return name.strip(), text


def _literal(text: str) -> object:
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError):
        return text
