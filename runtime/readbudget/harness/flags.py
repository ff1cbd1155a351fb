"""The options of a run as flags, shared by the command line and the magic."""

import argparse
import ast
import re
from collections.abc import Callable, Iterable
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
    """The options that parsed flags ask for. `others` sets fields outright, such as `accounting`."""
    given = {name: getattr(flags, name) for name in ("select", *flags_of(Options))}
    return Options(**{"params": parse_params(flags.param or ()), **given, **others})


def _parameter(assignment: str) -> tuple[str, object]:
    """Its value is a Python literal, or else text. A near miss is an error."""
    name, text = _split(assignment, "--param needs NAME=VALUE, such as n=100")
    if (value := literal(text)) is text and text.lstrip().startswith(tuple("{[(\"'")):
        raise UsageError(
            f"{text} starts like a Python literal, but is not one. A shell removes quotes, so put the whole of "
            f"""NAME=VALUE in single quotes, as in 'd={{"a": 1}}', or 's="[text]"' for text."""
        )
    return name, value


def parse_params(
    assignments: Iterable[str], parse: Callable[[str], tuple[str, object]] = _parameter
) -> dict[str, object]:
    params: dict[str, object] = {}
    for assignment in assignments:
        name, value = parse(assignment)
        if name in params:
            raise UsageError(f"--param {name} is given twice. Keep one; to try several values, use a sweep.")
        params[name] = value
    return params


def parse_sweep(assignment: str) -> tuple[str, list[float]]:
    """The parameter and the sizes in `n=10,100,1000`."""
    usage = "A sweep needs NAME=SIZES, such as n=10,100,1000"
    name, text = _split(assignment, usage)
    words = [word.strip() for word in text.strip("[]() ").split(",") if word.strip()]
    if any(re.fullmatch(r"0\d+", word) for word in words):
        raise UsageError(f"In {assignment!r}, each comma starts a new size. Write 1000 or 1_000, not 1,000.")
    sizes = [size for size in map(literal, words) if type(size) is int or type(size) is float]
    if not sizes or len(sizes) < len(words):
        raise UsageError(f"{usage}, not {assignment!r}.")
    if sizes not in (sorted(sizes), sorted(sizes, reverse=True)):
        raise UsageError(f"The sizes in {assignment!r} rise and fall. Put them in order, and write 1500, not 1,500.")
    return name, sizes


def _split(assignment: str, usage: str) -> tuple[str, str]:
    name, equals, text = assignment.partition("=")
    if not equals or not name.strip().isidentifier():
        raise UsageError(f"{usage}, not {assignment!r}.")
    return name.strip(), text


def literal(text: str, fill_in: Callable[[str], ast.Expression] | None = None) -> object:
    """The Python literal that `text` spells, or else that very text. `fill_in` parses text that may name variables."""
    if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", text.strip()):
        raise UsageError(f"{text} could be one number or several. Write {text.replace(',', '')}, or a list in [ ].")
    try:
        tree = fill_in(text.strip()) if fill_in else ast.parse(text.strip(), mode="eval")
        # Python would take `1#2` for 1 and a comment.
        has_comment = "#" in text and ast.get_source_segment(text.strip(), tree.body) != text.strip()
        return text if has_comment else ast.literal_eval(tree)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
