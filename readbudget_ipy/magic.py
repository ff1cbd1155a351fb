"""`%%patterntest` and `%patterntest`: run, show, and fail the cell if a test failed."""

import argparse
import traceback
from typing import Any

from IPython.core.error import UsageError as MagicUsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class
from IPython.display import display

from readbudget.errors import UsageError
from readbudget.harness.flags import options_from
from readbudget.harness.running import run_suite
from readbudget.harness.suite import Suite, load_cell, load_path
from readbudget.report.diagnostic import summary_line
from readbudget.report.report import Report
from readbudget.sites import USER, author_of
from readbudget_ipy.arguments import PARSER, parse_line
from readbudget_ipy.cells import CellText, RunningCell
from readbudget_ipy.html import elements as e
from readbudget_ipy.progress import ProgressLine


class PatternTestFailed(AssertionError):
    """Stops "Run All". The report above it has the detail, so it shows one line and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@magics_class
class PatternTestMagics(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._cell = RunningCell(shell)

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
        self._hide_echo(result)
        return result

    patterntest.__doc__ = f"{patterntest.__doc__}\n{PARSER.format_help()}"

    def _load(self, flags: argparse.Namespace, cell: CellText | None) -> Suite:
        if cell is None:
            return load_path(flags.path)
        filename = self.shell.compile.cache(cell.source, self.shell.displayhook.prompt_count)
        return load_cell(cell.source, filename, self.shell.user_ns)

    def _run(self, flags: argparse.Namespace, cell: CellText | None) -> object:
        with ProgressLine(live=hasattr(self.shell, "kernel")) as progress:
            options = options_from(flags, watch=progress.watch)
            report = run_suite(self._load(flags, cell), options)
        if flags.output:
            self.shell.user_ns[flags.output] = report
        progress.replace_with(report)
        failure = _failure(report, flags.expect_any)
        if failure and not flags.no_raise:
            raise PatternTestFailed(failure)
        return report

    def _hide_echo(self, result: object) -> None:
        """The result has been shown already, so it must not be shown again as the cell's value."""
        printers, key = self.shell.display_formatter.ipython_display_formatter.singleton_printers, id(result)

        def restore() -> None:
            printers.pop(key, None)
            self.shell.events.unregister("post_execute", restore)

        printers[key] = lambda _, keep_id_in_use=result: printers.pop(key)
        self.shell.events.register("post_execute", restore)


def _failure(report: Report, expect_any: bool) -> str:
    """Why the cell fails, if it does."""
    verdict = report.verdict
    if not expect_any:
        return "" if verdict.passed else summary_line(verdict)
    if verdict.passed:
        return "FAILED: --expect-fail was given, but every test passed."
    if not all(failure.over_budget for failure in verdict.failures):
        return f"{summary_line(verdict)}. --expect-fail accepts only exceeded limits."
    _say("This failure was expected (--expect-fail).")
    return ""


def _say(text: str) -> None:
    display({"text/plain": text, "text/html": str(e.page(e.note(text)))}, raw=True)


def _where_it_stopped(interrupt: KeyboardInterrupt) -> list[str]:
    frames = [each for each in traceback.extract_tb(interrupt.__traceback__) if author_of(each.filename) == USER]
    inside = [f" in {each.name}, line {each.lineno}: {each.line}" for each in frames if each.filename != __file__]
    return [f"KeyboardInterrupt: the run was stopped{inside[-1] if inside else '.'}"]
