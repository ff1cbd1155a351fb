"""`%%measure`: run an ordinary cell in the notebook's own namespace, and show what it read."""

from __future__ import annotations

import argparse
import ast
from types import CodeType
from typing import TYPE_CHECKING

from IPython.core.magic import cell_magic, magics_class, no_var_expand
from IPython.display import display

from readbudget.errors import UsageError
from readbudget.interpreter.bytecode import is_coroutine
from readbudget.measurement.model import Limits
from readbudget.measurement.sites import Site
from readbudget.measurement.tracebacks import describe_error
from readbudget.report.diagnostic import why_failed
from readbudget.report.report import Report
from readbudget_ipy import tune
from readbudget_ipy.formatters import InFull
from readbudget_ipy.magics.arguments import MEASURE, measure_flags
from readbudget_ipy.magics.base import BaseMagics
from readbudget_ipy.magics.cells import CellText
from readbudget_ipy.magics.showing import PatternTestFailed
from readbudget_ipy.magics.words import Variables

if TYPE_CHECKING:
    from readbudget.plain.counting import Count


@magics_class
class MeasureMagics(BaseMagics):
    @no_var_expand
    @cell_magic
    def measure(self, line: str, cell: str) -> object:
        """Run this cell as usual, and show its accesses and its costliest lines.

        Your functions from earlier cells and from your own files are counted too.
        """
        __tracebackhide__ = True
        with self.guarded(line):
            flags = measure_flags(line, Variables(self.shell.user_ns))
            self.will_bind(flags)
            source = self._python(self.running.take(cell))
            report = self._count(source, flags)
            self.bind(flags, report)
        display(InFull(report) if flags.verbose else report)
        if flags.tune:
            display(tune(report))
        if (failure := why_failed(report.verdict)) and not flags.no_raise:
            raise PatternTestFailed(failure)
        return None if self.shell.displayhook.semicolon_at_end_of_expression(source) else report.value

    measure.__doc__ = f"{measure.__doc__}\n{MEASURE.format_help()}"

    def _python(self, cell: CellText) -> str:
        """The cell with its own magics translated, at its own line numbers."""
        blank_lines = cell.source.removesuffix(cell.source.lstrip()).count("\n")  # IPython drops these
        return "\n" * blank_lines + str(self.shell.transform_cell(cell.body))

    def _count(self, source: str, flags: argparse.Namespace) -> Report:
        from readbudget.plain.counting import Count
        from readbudget.plain.measuring import report_of

        __tracebackhide__ = True
        count, filename = Count(libraries=flags.libraries), self.compiled_name(source)
        try:
            codes = self._compile(source, filename, count)
        except SyntaxError as error:  # IPython would show every frame that led here
            raise UsageError(describe_error(error.with_traceback(None), filename)) from None
        with count:
            for code in codes:
                value = eval(code, self.shell.user_global_ns, self.shell.user_ns)
                if is_coroutine(code):
                    value = count.wait(value)
        limits = None if flags.total is None else Limits(total=flags.total)
        return report_of(count, "this cell", Site(filename, 0, 0), limits, value, cell=filename, entrance="cell")

    def _compile(self, source: str, filename: str, count: Count) -> list[CodeType]:
        """The cell's statements, and then its last expression, if it ends in one."""
        shell = self.shell
        tree = shell.transform_ast(shell.compile.ast_parse(source, filename))
        parts: list[tuple[ast.mod, str]] = [(tree, "exec")]
        if tree.body and isinstance(tree.body[-1], ast.Expr):
            parts.append((ast.Expression(tree.body.pop().value), "eval"))
        features = shell.compile.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return [count.compile(part, filename, mode, features, shell.user_ns) for part, mode in parts]
