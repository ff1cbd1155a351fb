"""The options of a run as flags, shared by the command line and the magic."""

import argparse
import ast
from collections.abc import Iterable
from typing import Any

from readbudget.errors import UsageError
from readbudget.harness.options import Options
from readbudget_options import flags_of


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-k", dest="select", default="", metavar="NAME", help="run only the tests whose names contain NAME")
    add("--param", action="append", metavar="NAME=VALUE", help="pass the tests a Python literal, or else text")
    for flag, keywords in flags_of(Options).values():
        add(flag, **keywords)


def options_from(flags: argparse.Namespace, **others: Any) -> Options:
    """The options that parsed flags ask for. `others` sets the fields that have no flag, such as `accounting`."""
    given = {name: getattr(flags, name) for name in ("select", *flags_of(Options))}
    return Options(parse_params(flags.param or ()), **given, **others)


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
