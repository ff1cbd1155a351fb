"""Teach IPython to show our results and errors. `readbudget` itself knows nothing of notebooks."""

from typing import Any

from readbudget.analysis.compare.comparison import Comparison
from readbudget.errors import DeclarationError, UsageError
from readbudget.interpreter.authors import USER
from readbudget.interpreter.frames import without_our_frames
from readbudget.report.report import Report
from readbudget_ipy.html.analysis import comparison_html, sweep_html
from readbudget_ipy.html.growing import growth_html
from readbudget_ipy.html.report import report_html


def register_formatters(shell: Any) -> None:
    html = shell.display_formatter.formatters["text/html"]
    html.for_type(Report, lambda report: str(report_html(report)))
    html.for_type(Comparison, lambda comparison: str(comparison_html(comparison)))
    html.for_type_by_name("readbudget.analysis.growth.sweep", "Sweep", lambda sweep: str(sweep_html(sweep)))
    html.for_type_by_name("readbudget.growing.findings", "Growth", lambda result: str(growth_html(result)))


def shorten_tracebacks(shell: Any) -> None:
    """Show a misuse of the API at the user's own line, with none of our frames."""

    def render(error: Exception) -> list[str]:
        without_our_frames(error, keep=[USER])
        return list(shell.InteractiveTB.structured_traceback(type(error), error, error.__traceback__, tb_offset=0))

    # `set_custom_exc` would do too, but a shell has only one such handler, and it may be the user's.
    for kind in (UsageError, DeclarationError):
        kind._render_traceback_ = render  # type: ignore[union-attr]


class InFull:
    """Displays a report with no interval or failure left out."""

    def __init__(self, report: Report) -> None:
        self._report = report

    def _repr_html_(self) -> str:
        return str(report_html(self._report, verbose=True))

    def __repr__(self) -> str:
        return self._report.text(verbose=True)
