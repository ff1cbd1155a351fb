"""The options on a `%%patterntest` or `%patterntest` line."""

import argparse
import keyword
import shlex
from typing import NoReturn

from readbudget.errors import UsageError
from readbudget.harness.flags import add_run_flags

_ANY_LIMIT = "--expect-any"  # what a bare --expect-fail is parsed as


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. Run %patterntest? to see the options.")


def _make_parser() -> _Parser:
    # Without abbreviations, --suggest has one spelling, which a rewritten cell can drop.
    parser = _Parser(prog="%patterntest", usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    add = parser.add_argument
    add("path", nargs="?", metavar="PATH", help="the file to run, for %%patterntest")
    add("-o", dest="output", metavar="NAME", help="bind the result to NAME, even if it fails")
    add("-v", "--verbose", action="store_true", help="show every interval and failure")
    add("--no-raise", action="store_true", help="show a failure without failing the cell")
    add("--tune", action="store_true", help="show the budget tuner")
    add("--plot", action="store_true", help="show the charts")
    add("--suggest", action="store_true", help="rewrite this cell's read_budgets to fit the run")
    add("--sweep", metavar="NAME=SIZES", help="run at several sizes, as in n=10,100,1000, and show the growth")
    add(_ANY_LIMIT, action="store_true", help=argparse.SUPPRESS)
    add_run_flags(parser)
    return parser


PARSER = _make_parser()


def parse_line(line: str, has_cell: bool) -> argparse.Namespace:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"The options cannot be read: {str(error).lower()}.") from None
    for index, (word, following) in enumerate(zip(words, [*words[1:], "-"], strict=False)):
        if word == "--expect-fail" and (following.startswith("-") or following.endswith(".py")):
            words[index] = _ANY_LIMIT
    flags = PARSER.parse_args(words)
    if has_cell and flags.path is not None:
        raise UsageError(f"%%patterntest runs its own cell, so {flags.path!r} has no place. For a file, use one %.")
    if not has_cell and flags.path is None:
        raise UsageError("%patterntest needs a file: %patterntest PATH. To run a cell, start it with %%patterntest.")
    if flags.output is not None and (not flags.output.isidentifier() or keyword.iskeyword(flags.output)):
        raise UsageError(f"-o needs a variable name, not {flags.output!r}.")
    if flags.sweep is not None and (flags.tune or flags.suggest or flags.lines or flags.verbose):
        raise UsageError("--tune, --suggest, --lines and -v describe one run, not a --sweep. Pick a size with --param.")
    if flags.suggest and (flags.expect_any or flags.expect_fail):
        raise UsageError("--suggest sets limits that pass, and --expect-fail needs one that fails. Give only one.")
    return flags
