"""Teach IPython to show results as HTML. `readbudget` itself knows nothing of notebooks."""

from typing import Any

from readbudget.report.report import Report
from readbudget_ipy.html.report import report_html


def register_formatters(shell: Any) -> None:
    html = shell.display_formatter.formatters["text/html"]
    html.for_type(Report, lambda report: str(report_html(report)))
