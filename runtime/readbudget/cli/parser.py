"""The commands and their flags."""

import argparse
from collections.abc import Callable
from typing import Any

from readbudget.cli import commands
from readbudget.harness.flags import add_run_flags


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # slow to import

        print(f"readbudget {version('readbudget-ipy')}")
        parser.exit()


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="readbudget",
        description="Count the reads that code makes of its data, and hold it to a budget.",
        epilog="Exit status: 0 passed, 1 failed, 2 a usage error or no tests found.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        added = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(command=function)
        return added

    test = command("test", commands.test, "run pattern tests and enforce their budgets")
    test.add_argument("paths", nargs="+", metavar="PATH", help="a Python file, or a folder to search")
    test.add_argument("--json", metavar="FILE", help="save the report")
    test.add_argument("--accounting", action="store_true", help="measure tests that have no budgets too")
    add_run_flags(test)

    demo = command("demo", commands.demo, "run three installed tests that show what each limit catches")
    demo.add_argument("--size", type=int, metavar="N", help="how many rows of data each test has")
    demo.add_argument("--fixed", action="store_true", help="run the repaired versions")

    suggest = command("suggest", commands.suggest, "work out a declaration that a file's tests pass")
    suggest.add_argument("path", metavar="PATH", help="a Python file")
    suggest.add_argument("--headroom", type=float, default=0.1, metavar="FRACTION", help="room to spare (default 0.1)")
    suggest.add_argument("--write", action="store_true", help="put the declaration in the file")
    add_run_flags(suggest)

    sweep = command("sweep", commands.sweep, "rerun tests at several sizes and say how their cost grows")
    sweep.add_argument("path", metavar="PATH", help="a Python file")
    sweep.add_argument("sizes", nargs="?", metavar="NAME=SIZES", help="a parameter and its sizes: n=10,100,1000")
    sweep.add_argument("--sweep", metavar="NAME=SIZES", help="the same, as the magic spells it")
    sweep.add_argument("--grow", action="store_true", help="in place of sizes, add rows to the tests' cells")
    sweep.add_argument("--at-most", metavar="GROWTH", help="fail if any interval grows faster, such as linear")
    sweep.add_argument("--only", metavar="NAME", help="apply --at-most to one interval or label, or to steps")
    sweep.add_argument("--json", metavar="FILE", help="save the sweep")
    add_run_flags(sweep)

    compare = command("compare", commands.compare, "show what changed between two saved reports")
    compare.add_argument("before", metavar="BEFORE", help="a report saved by --json")
    compare.add_argument("after", metavar="AFTER", help="another")
    compare.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")
    compare.add_argument("--fail-on-increase", action="store_true", help="fail if a count rose beyond the tolerance")
    compare.add_argument("--tolerance", default="0", metavar="RISE", help="the rise to allow, such as 5%%,20")

    diff = command("diff", commands.diff, "show what a change made slower, by counting your pytest suite on both sides")
    diff.usage = "readbudget diff [REF] [options] [-- PYTEST ARGS]"
    summary = "the branch that this one left (default HEAD)"
    diff.add_argument("ref", nargs="?", default="HEAD", metavar="REF", help=summary)
    diff.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")
    diff.add_argument("--tolerance", metavar="RISE", help="the rise to allow (default 5%%,20)")
    diff.add_argument("--json", metavar="FILE", help="save the result")
    diff.add_argument("--parallel", action="store_true", help="run both sides at once")
    diff.add_argument("--share", action="append", metavar="PATH", help="let both sides use PATH, and do not copy it")

    for each in (test, sweep, compare, diff):
        each.add_argument("-v", "--verbose", action="store_true", help="leave nothing out")

    if arguments and arguments[0] in subparsers.choices:
        # Only a command's own parser can take paths and flags in any order.
        chosen: argparse.ArgumentParser = subparsers.choices[arguments[0]]
        if chosen is diff:
            end = [*arguments, "--"].index("--")
            diff.set_defaults(pytest_arguments=arguments[end + 1 :])
            flags, others = diff.parse_known_intermixed_args(arguments[1:end])
            if others:
                diff.error(f"unrecognized arguments: {' '.join(others)}. Those for pytest go after --")
            return flags
        return chosen.parse_intermixed_args(arguments[1:])
    if not arguments:
        parser.exit(2, parser.format_help())
    return parser.parse_args(arguments)
