"""`%%patterntest` and `%patterntest`: run, show, and fail the cell if a test failed."""

import argparse
import sys
from typing import Any

from IPython.core.magic import line_cell_magic, magics_class, needs_local_scope, no_var_expand
from IPython.display import display

from readbudget.errors import UsageError
from readbudget.harness.flags import options_from
from readbudget.harness.loading.suite import Suite, load_cell, load_path
from readbudget.harness.running import check_selection, run_suite
from readbudget.report.diagnostic import why_failed
from readbudget.report.report import Report
from readbudget_ipy import plot, tune
from readbudget_ipy.formatters import InFull
from readbudget_ipy.magics.arguments import PATTERNTEST, patterntest_flags
from readbudget_ipy.magics.base import BaseMagics
from readbudget_ipy.magics.cells import CellText
from readbudget_ipy.magics.showing import NotebookProgress, PatternTestFailed, hide_echo, say
from readbudget_ipy.magics.words import Variables


@magics_class
class PatternTestMagics(BaseMagics):
    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def patterntest(self, line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None) -> object:
        """Run the pattern tests of this cell (%%patterntest) or of a file (%patterntest PATH), and show the report.

        The cell is a module that starts from the notebook's variables and changes none of them. A failing test fails
        the cell. With no LIMITS, --expect-fail accepts any exceeded limit, and no other failure.
        """
        variables = Variables({**self.shell.user_ns, **(local_ns or {})})
        with self.running_with(line, lambda line: patterntest_flags(line, variables, cell is not None)) as flags:
            text = None if cell is None else self.running.take(cell)
            result, failure = self._sweep(flags, text) if flags.sweep or flags.grow else self._run(flags, text)
        if failure and not flags.no_raise:
            raise PatternTestFailed(failure)
        hide_echo(self.shell, result)
        return result

    patterntest.__doc__ = f"{patterntest.__doc__}\n{PATTERNTEST.format_help()}"

    def _load(self, flags: argparse.Namespace, cell: CellText | None) -> Suite:
        if cell is None:
            return load_path(flags.path)
        if self.awaits(cell.source):  # an ordinary cell may, but a cell of tests is a module
            raise UsageError(
                "A %%patterntest cell cannot use `await` outside a function. "
                "Await it in an earlier cell, whose variables this one sees, or in an `async def` handler."
            )
        return load_cell(cell.source, self.compiled_name(cell.source), self.shell.user_ns)

    def _run(self, flags: argparse.Namespace, cell: CellText | None) -> tuple[object, str]:
        """The report, and why it fails the cell, if it does."""
        with (progress := NotebookProgress()) as watch:
            options = options_from(flags, params=flags.params, watch=watch)
            report = run_suite(self._load(flags, cell), options)
        self.bind(report)
        shown = report.expecting_excess() if flags.expect_any else report
        progress.replace_with(InFull(shown) if flags.verbose else shown)
        check_selection(report, flags.select)
        if any(test.intervals for test in report.verdict.tests):
            if flags.plot:
                display(plot(shown))
            if flags.tune:
                display(tune(report, expect_any=flags.expect_any))
        failure = why_failed(report.verdict, flags.expect_any)
        return report, self._suggest(report, cell, failure) if flags.suggest else failure

    def _sweep(self, flags: argparse.Namespace, cell: CellText | None) -> tuple[object, str]:
        from readbudget.analysis.growth.sweep import check_bound
        from readbudget.harness.sweeping.sweeps import sweep_over

        check_bound(flags.at_most, flags.only)
        with (progress := NotebookProgress()) as watch:
            options, suite = options_from(flags, params=flags.params, watch=watch), self._load(flags, cell)
            if flags.grow:
                from readbudget.growing.patterns.sweeping import grow_tests

                sweep = grow_tests(suite, options)
            else:
                name, sizes = flags.sweep
                sweep = sweep_over(suite, name, sizes, options)
        self.bind(sweep)
        progress.replace_with(sweep)
        if flags.plot and sweep.series:
            display(plot(sweep))
        failure = sweep.why_failed(flags.at_most, flags.only, expect_any=flags.expect_any)
        if flags.at_most is not None and not failure:
            say(f"PASSED: growth is at most {flags.at_most}.")
        return sweep, failure

    def _suggest(self, report: Report, cell: CellText | None, failure: str) -> str:
        """Show limits that fit, and return why the cell still fails, if it does."""
        try:
            suggestion = report.suggest()
        except UsageError as error:
            return str(error)
        if cell is None:
            say("To put these limits in the file, use --tune or `readbudget suggest --write`.", str(suggestion))
        elif not self._can_rewrite():
            say("Nothing can rewrite this cell here, so its limits stand. These would fit:", str(suggestion))
        elif failure := why_failed(report.judge(suggestion).verdict):
            say("The cell would fail under these limits too, so it was not rewritten:", str(suggestion))
        else:
            # Nothing says whether the front end did as it was asked. None does so for a cell that fails.
            advice = "These limits fit. If the cell does not now hold them, paste them in. Then run it again."
            say(advice, str(suggestion))
            try:
                self.shell.set_next_input(cell.with_declaration(suggestion, report.declaration), replace=True)
            except UsageError as error:
                return str(error)
        return failure

    def _can_rewrite(self) -> bool:
        """Colab ignores the request. `jupyter execute` and its kin name no cell and take no input."""
        request = self.shell.get_parent() if hasattr(self.shell, "kernel") else {}
        unattended = self.running.id is None and request.get("content", {}).get("allow_stdin") is False
        return not unattended and "google.colab" not in sys.modules
