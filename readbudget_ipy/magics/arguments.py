"""The options on a magic's line."""

import argparse
import keyword
from collections.abc import Sequence
from typing import Any, NoReturn

from readbudget.budgets.declare import MAX_LIMIT
from readbudget.errors import UsageError
from readbudget.harness.flags import add_run_flags, parse_params, parse_sweep
from readbudget_ipy.magics.words import Variables, is_placeholder, split_words, typed_number

_ANY_LIMIT = "--expect-any"  # what a bare --expect-fail is parsed as
_AS_TYPED = ("--param", "--sweep")  # their values are more than text, so they keep their quotes and braces


class Parser(argparse.ArgumentParser):
    """The options that both magics have."""

    def __init__(self, magic: str) -> None:
        # Without abbreviations, --suggest has one spelling, which a rewritten cell can drop.
        super().__init__(prog=magic.replace("%", "%%"), usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
        self._magic = magic
        self.add_argument("-o", dest="output", metavar="NAME", help="bind the result to NAME, even if it fails")
        self.add_argument("-v", "--verbose", action="store_true", help="leave nothing out of the report")
        self.add_argument("--no-raise", action="store_true", help="show a failure without failing the cell")
        self.add_argument("--tune", action="store_true", help="show the budget tuner")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. Run {self._magic}? to see the options.")

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        flags = self.parse_args(words)
        if flags.output is not None and (not flags.output.isidentifier() or keyword.iskeyword(flags.output)):
            raise UsageError(f"-o needs a variable name, not {flags.output!r}.")
        return flags


def _patterntest_parser() -> Parser:
    parser = Parser("%patterntest")
    add = parser.add_argument
    add("path", nargs="?", metavar="PATH", help="the file to run, for %%patterntest")
    add("--plot", action="store_true", help="show the charts")
    add("--suggest", action="store_true", help="rewrite this cell's read_budgets to fit the run")
    add("--sweep", metavar="NAME=SIZES", help="run at several sizes, as in n=10,100,1000, and show the growth")
    add("--grow", action="store_true", help="sweep by adding rows to the collections in the tests' cells")
    add("--at-most", metavar="CLASS", help="judge a sweep by its growth alone, as in --at-most linear")
    add("--only", metavar="NAME", help='apply --at-most to one interval or label, or to "steps"')
    add(_ANY_LIMIT, action="store_true", help=argparse.SUPPRESS)
    add_run_flags(parser)
    return parser


def _measure_parser() -> Parser:
    parser = Parser("%%measure")
    add = parser.add_argument
    add("--total", type=_limit, metavar="N", help="fail the cell if it makes more than N accesses")
    add("--calls", type=_limit, metavar="N", help="fail the cell if it makes more than N calls")
    add("--queries", type=_limit, metavar="N", help="fail the cell if it makes more than N database queries")
    summary = "enlarge these variables, and show how the cell's cost grows; the cell is not run here"
    add("--grow", type=_names, metavar="NAMES", help=summary)
    summary = "count inside installed pure-Python packages too: all of them, or those named, as in sqlalchemy,jinja2"
    add("--libraries", nargs="?", type=_names, const=True, default=False, metavar="NAMES", help=summary)
    return parser


def _limit(text: str) -> int:
    if (number := typed_number(text, MAX_LIMIT)) is None:
        raise argparse.ArgumentTypeError(f"it must be a whole number from 0 to {MAX_LIMIT:,}, not {text!r}")
    return int(number)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


PATTERNTEST, MEASURE = _patterntest_parser(), _measure_parser()


def words_of(line: str, variables: Variables) -> list[str]:
    """The line as a parser takes it."""
    typed: list[str] = []
    for word in split_words(line):
        flag, equals, value = word.partition("=")
        if is_placeholder(word) and typed[-1:] not in ([each] for each in _AS_TYPED):
            text = variables.text(word)
            if text.startswith("-") or not text:  # a variable that holds whole options
                typed += split_words(text)
                continue
        typed += [flag, value] if equals and flag in _AS_TYPED else [word]
    before = ["", *typed]
    return [word if flag in _AS_TYPED else variables.text(word) for flag, word in zip(before, typed, strict=False)]


def patterntest_flags(line: str, variables: Variables, has_cell: bool) -> argparse.Namespace:
    """`params` holds the values of `--param`, and `sweep` a parameter's name and its sizes."""
    words = words_of(line, variables)
    for index, (word, following) in enumerate(zip(words, [*words[1:], "-"], strict=False)):
        if word == "--expect-fail" and (following.startswith("-") or following.endswith(".py")):
            words[index] = _ANY_LIMIT
    flags = PATTERNTEST.read(words)
    _check_combination(flags, has_cell)
    flags.path = flags.path and flags.path.replace("\\", "/")  # a notebook from Windows runs anywhere
    flags.params, flags.param = parse_params(flags.param or (), variables.parameter), None
    flags.sweep = None if flags.sweep is None else _sweep(flags.sweep, variables)
    return flags


def _check_combination(flags: argparse.Namespace, has_cell: bool) -> None:
    if has_cell and flags.path is not None:
        raise UsageError(f"%%patterntest runs its own cell, so {flags.path!r} has no place. For a file, use one %.")
    if not has_cell and flags.path is None:
        raise UsageError("%patterntest needs a file: %patterntest PATH. To run a cell, start it with %%patterntest.")
    if flags.grow and flags.sweep is not None:
        raise UsageError("--grow chooses its own sizes, so give either it or --sweep.")
    is_sweep = flags.grow or flags.sweep is not None
    if is_sweep and (flags.tune or flags.suggest or flags.lines or flags.verbose):
        raise UsageError("--tune, --suggest, --lines and -v describe one run, not a --sweep. Pick a size with --param.")
    if not is_sweep and (flags.at_most is not None or flags.only is not None):
        raise UsageError("--at-most and --only judge growth, so they need --grow, or --sweep n=10,100,1000.")
    if flags.suggest and (flags.expect_any or flags.expect_fail):
        raise UsageError("--suggest sets limits that pass, and --expect-fail needs one that fails. Give only one.")


def _sweep(word: str, variables: Variables) -> tuple[str, Any]:
    name, _, sizes = word.partition("=")
    if name.isidentifier() and is_placeholder(sizes):
        value = variables.value(sizes)
        return parse_sweep(f"{name}={value}") if isinstance(value, str) else (name, value)
    return parse_sweep(variables.text(word))
