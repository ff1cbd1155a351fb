"""`%%patterntest` and `%patterntest`: run, show, and fail the cell if a test failed."""

from __future__ import annotations

import argparse
import traceback
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError as MagicUsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class
from IPython.display import display

from readbudget.errors import UsageError
from readbudget.harness.flags import options_from, parse_sweep
from readbudget.harness.outcome import why_sweep_failed
from readbudget.harness.running import check_selection, run_suite
from readbudget.harness.suite import Suite, load_cell, load_path
from readbudget.harness.sweeps import sweep_over
from readbudget.measurement.sites import USER, author_of
from readbudget.report.diagnostic import why_failed
from readbudget.report.report import Report
from readbudget_ipy import plot, tune
from readbudget_ipy.formatters import InFull
from readbudget_ipy.magics.arguments import PARSER, parse_line
from readbudget_ipy.magics.cells import CellText, RunningCell
from readbudget_ipy.magics.progress import NotebookProgress
from readbudget_ipy.magics.showing import PatternTestFailed, hide_echo, say

if TYPE_CHECKING:
    from readbudget_ipy.widgets.tuner import Tuner


@magics_class
class PatternTestMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._cell = RunningCell(shell)
        self._tuners: dict[str, Tuner] = {}

    @line_cell_magic
    def patterntest(self, line: str, cell: str | None = None) -> object:
        """Run the pattern tests of this cell (%%patterntest) or of a file (%patterntest PATH), and show the report.

        The cell is a module that starts from the notebook's variables and changes none of them. A failing test fails
        the cell. With no LIMITS, --expect-fail accepts any exceeded limit, and no other failure.
        """
        try:
            flags = parse_line(line, cell is not None)
            result = self._run(flags, None if cell is None else self._cell.take(cell))
        except UsageError as error:
            raise MagicUsageError(str(error)) from None
        except KeyboardInterrupt as interrupt:
            lines = _where_it_stopped(interrupt)
            interrupt._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
            raise
        hide_echo(self.shell, result)
        return result

    patterntest.__doc__ = f"{patterntest.__doc__}\n{PARSER.format_help()}"

    def _load(self, flags: argparse.Namespace, cell: CellText | None) -> Suite:
        if cell is None:
            return load_path(flags.path)
        filename = self.shell.compile.cache(cell.source, self.shell.displayhook.prompt_count)
        return load_cell(cell.source, filename, self.shell.user_ns)

    def _run(self, flags: argparse.Namespace, cell: CellText | None) -> object:
        sizes = None if flags.sweep is None else parse_sweep(flags.sweep)
        with NotebookProgress(live=hasattr(self.shell, "kernel")) as progress:
            options = options_from(flags, watch=progress.watch)
            suite = self._load(flags, cell)
            result = run_suite(suite, options) if sizes is None else sweep_over(suite, *sizes, options)
        if flags.output:
            self.shell.user_ns[flags.output] = result
        progress.replace_with(InFull(result) if flags.verbose and isinstance(result, Report) else result)

        if isinstance(result, Report):
            check_selection(result, flags.select)
            failure = why_failed(result.verdict, flags.expect_any)
            drawable = any(test.intervals for test in result.verdict.tests)
        else:
            failure, drawable = why_sweep_failed(result, flags.expect_any), bool(result.series)
        if flags.expect_any and not failure:
            say("This failure was expected (--expect-fail).")
        if flags.plot and drawable:
            display(plot(result))
        if isinstance(result, Report) and flags.tune and drawable:
            self._show_tuner(result)
        if isinstance(result, Report) and flags.suggest:
            failure = self._suggest(result, cell, failure)
        if failure and not flags.no_raise:
            raise PatternTestFailed(failure)
        return result

    def _show_tuner(self, report: Report) -> None:
        tuner = tune(report)
        if self._cell.id is not None:
            # Rerunning a cell wipes its output, but ipywidgets would keep the old tuner and its report for ever.
            if (old := self._tuners.get(self._cell.id)) is not None:
                old.close()
            self._tuners[self._cell.id] = tuner
        display(tuner)

    def _suggest(self, report: Report, cell: CellText | None, failure: str) -> str:
        """Offer limits that fit, and return why the cell still fails, if it does."""
        try:
            suggestion = report.suggest()
            remaining = why_failed(report.judge(suggestion).verdict)
            if cell is not None and not self._is_unattended() and not remaining:
                self.shell.set_next_input(cell.with_declaration(suggestion), replace=True)
        except UsageError as error:
            return str(error)
        if cell is None:
            say("To put these limits in the file, use --tune or `readbudget suggest --write`.", str(suggestion))
        elif self._is_unattended():
            say("Nothing can rewrite this cell here, so its limits stand. These would fit:", str(suggestion))
        elif failure := remaining:  # a front end rewrites no cell that fails
            say("The cell would fail under these limits too, so it was not rewritten:", str(suggestion))
        else:
            say("The cell now declares these limits. Run it again to enforce them.", str(suggestion))
        return failure

    def _is_unattended(self) -> bool:
        """Under `jupyter execute` and its kin, which name no cell and take no input."""
        request = self.shell.get_parent() if hasattr(self.shell, "kernel") else {}
        return self._cell.id is None and request.get("content", {}).get("allow_stdin") is False


def _where_it_stopped(interrupt: KeyboardInterrupt) -> list[str]:
    frames = [each for each in traceback.extract_tb(interrupt.__traceback__) if author_of(each.filename) == USER]
    inside = [f" in {each.name}, line {each.lineno}: {each.line}" for each in frames]
    return [f"KeyboardInterrupt: the run was stopped{inside[-1] if inside else '.'}"]
