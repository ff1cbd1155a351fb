"""`%%measure`: run an ordinary cell in the notebook's own namespace, and show what it read."""

from __future__ import annotations

import argparse
import ast
import contextlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from IPython.core.display_trap import DisplayTrap
from IPython.core.magic import cell_magic, magics_class, no_var_expand
from IPython.display import display

from readbudget.errors import UsageError
from readbudget.interpreter.bytecode import is_coroutine
from readbudget.interpreter.magics import cell_magic_in
from readbudget.interpreter.tasks import interruptible
from readbudget.measurement.model import Limits, Problem
from readbudget.measurement.sites import Site
from readbudget.measurement.syntax import last_written
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain.measuring import report_of
from readbudget.report.diagnostic import why_failed
from readbudget_ipy import tune
from readbudget_ipy.formatters import InFull
from readbudget_ipy.magics.arguments import MEASURE, words_of
from readbudget_ipy.magics.base import BaseMagics
from readbudget_ipy.magics.cells import CellText, RunningCell
from readbudget_ipy.magics.showing import PatternTestFailed
from readbudget_ipy.magics.words import Variables

if TYPE_CHECKING:
    from readbudget.plain.sharing import SharingCount

_GROWS = re.compile(r"^[^#]*(?<!\S)--grow\b")


@dataclass
class _Run:
    """A cell that is ready to be run, and then its value."""

    count: SharingCount
    codes: list[CodeType]
    results: set[str]  # the variables in which it leaves its work
    value: Any = None


@magics_class
class MeasureMagics(BaseMagics):
    def __init__(self, shell: Any, running: RunningCell) -> None:
        super().__init__(shell, running)
        shell.input_transformers_post.append(self._awaiting)

    @no_var_expand
    @cell_magic
    def measure(self, line: str, cell: str) -> object:
        """Run this cell as usual, and show its accesses and its costliest lines.

        Your functions from earlier cells and from your own files are counted too.
        """
        __tracebackhide__ = True
        if _GROWS.search(line):
            self._grow(line, cell)
            return None
        with self._measured(line, cell) as run, run.count:
            for code in run.codes:
                run.value = eval(code, self.shell.user_global_ns, self.shell.user_ns)
                if is_coroutine(code):  # the magic was called from code, which cannot await it
                    run.value = run.count.wait(run.value)
        return run.value

    measure.__doc__ = f"{measure.__doc__}\n{MEASURE.format_help()}"

    def _flags(self, line: str) -> argparse.Namespace:
        return MEASURE.read(words_of(line, Variables(self.shell.user_ns)))

    def _grow(self, line: str, cell: str) -> None:
        from readbudget.growing.cells import grow_cell  # slow to import

        with self.running_with(line, self._flags) as flags:
            if flags.tune or any(limit is not None for limit in (flags.total, flags.calls, flags.queries)):
                raise UsageError("--total, --calls, --queries and --tune are for one run. Drop them, or drop --grow.")
            filename = self.compiled_name(self._python(self.running.take(cell)))
            result = grow_cell(filename, self.shell.user_ns, flags.grow, flags.libraries)
            self.bind(result)
        display(result)
        if not result.passed and not flags.no_raise:
            raise PatternTestFailed(f"FAILED: {result.found[0].headline if result.found else result.headline}")

    async def measure_async(self, line: str, cell: str) -> object:
        __tracebackhide__ = True
        with self._measured(line, cell) as run, interruptible(), run.count.among_tasks():
            for code in run.codes:
                run.value = eval(code, self.shell.user_global_ns, self.shell.user_ns)
                if is_coroutine(code):
                    run.value = await run.value
        return run.value

    def _awaiting(self, lines: list[str]) -> list[str]:
        """A magic cannot await. So a measured cell that does is turned into one that awaits `measure_async`."""
        match cell_magic_in("".join(lines)):
            case ["measure", line, body] if not _GROWS.search(line):
                if self.awaits(self.shell.input_transformer_manager.transform_cell(body)):
                    return [f"await get_ipython().find_cell_magic('measure').__self__.measure_async{line, body}\n"]
        return lines

    @contextlib.contextmanager
    def _measured(self, line: str, cell: str) -> Iterator[_Run]:
        """Around the running of a cell. It leaves in `value` what the magic should return."""
        from readbudget.plain.sharing import SharingCount  # slow to import

        __tracebackhide__ = True
        with self.running_with(line, self._flags) as flags:
            if flags.grow:
                raise UsageError("Write --grow on the magic's line itself, and not in a variable.")
            source = self._python(self.running.take(cell))
            count, filename = SharingCount(libraries=flags.libraries), self.compiled_name(source)
            run = self._compile(source, filename, count)
            is_quiet = self.shell.displayhook.semicolon_at_end_of_expression(source)
            earlier_error = getattr(sys, "last_value", None)
            with self._displaying_for_free(count, is_quiet):
                yield run
            limits = Limits(total=flags.total, calls=flags.calls, queries=flags.queries)
            given, site = None if limits == Limits() else limits, Site(filename, 0, 0)
            problems = _swallowed_error(earlier_error, filename) if given else []
            count.look_in([run.value, *map(self.shell.user_ns.get, run.results)])
            report = report_of(count, "this cell", site, given, run.value, problems, filename, entrance="cell")
            self.bind(report)
        display(InFull(report) if flags.verbose else report)
        if flags.tune:
            display(tune(report))
        if (failure := why_failed(report.verdict)) and not flags.no_raise:
            raise PatternTestFailed(failure)
        if is_quiet:
            run.value = None

    def _displaying_for_free(self, count: SharingCount, is_quiet: bool) -> DisplayTrap:
        """Values that are shown in the middle of a cell cost nothing, like the one that is shown after it."""
        show = sys.displayhook

        def hook(value: object) -> None:
            if value is not None and not is_quiet:
                with count.standing_aside():
                    show(value)

        return DisplayTrap(hook=hook)

    def _python(self, cell: CellText) -> str:
        """The cell with its own magics translated, at its own line numbers."""
        blank_lines = cell.source.removesuffix(cell.source.lstrip()).count("\n")  # IPython drops these
        return "\n" * blank_lines + str(self.shell.transform_cell(cell.body))

    def _compile(self, source: str, filename: str, count: SharingCount) -> _Run:
        shell, codes = self.shell, []
        try:
            tree = shell.transform_ast(shell.compile.ast_parse(source, filename))
            results = last_written(tree)
            with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if shell.autoawait else 0):
                for part, mode in _parts_of(tree, shell.ast_node_interactivity):
                    shell.compile(part, filename, mode)  # for its warnings, and to remember a `__future__` import
                    codes.append(count.compile(part, filename, mode, shell.compile.flags, shell.user_ns))
        except SyntaxError as error:  # IPython would show every frame that led here
            raise UsageError(describe_error(error.with_traceback(None), filename)) from None
        return _Run(count, codes, results)


def _swallowed_error(earlier: BaseException | None, filename: str) -> list[Problem]:
    """`%%capture` and `%run` show an error and go on. IPython keeps the last one that it showed."""
    if (error := getattr(sys, "last_value", None)) is None or error is earlier:
        return []
    what = describe_error(error, filename).partition("\n")[0]
    return [Problem("error", f"Part of the cell stopped early, so no limit can pass: {what}")]


class _Part(NamedTuple):
    tree: ast.mod
    mode: Literal["exec", "single", "eval"]  # `single` displays the value of each expression statement


def _parts_of(cell: ast.Module, interactivity: str) -> list[_Part]:
    """As IPython would run them. An expression that ends the cell comes by itself, since its value is the cell's."""
    body = list(cell.body)
    if body and interactivity == "last_expr_or_assign":
        match body[-1]:
            case ast.Assign([name]) | ast.AugAssign(name) | ast.AnnAssign(name) if isinstance(name, ast.Name):
                body.append(ast.Expr(ast.copy_location(ast.Name(name.id, ast.Load()), name)))
    ending = []
    if body and isinstance(last := body[-1], ast.Expr):
        ending = [_Part(ast.Expression(last.value), "eval")]
        body.pop()
    elif body and interactivity == "last":
        ending = [_Part(ast.Interactive([body.pop()]), "single")]
    if interactivity == "all":
        return [_Part(ast.Interactive(body), "single"), *ending] if body else ending
    return [_Part(ast.Module(body, []), "exec"), *ending]
