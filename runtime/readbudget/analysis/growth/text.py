"""A sweep as plain text."""

import textwrap

from readbudget.analysis.growth.overview import SweepOverview
from readbudget.report.text import printable
from readbudget.wording import aligned


def sweep_text(shown: SweepOverview) -> str:
    table = [shown.headings, *([row.title, row.growth, row.exponent, *row.totals, row.action] for row in shown.rows)]
    top = [shown.headline, *(aligned(table, range(2, len(shown.headings) - 1)) if shown.rows else ())]
    problems = [textwrap.indent(problem, "  ").lstrip() for problem in shown.problems]
    return printable("\n\n".join(filter(None, ["\n".join(top), *problems, "\n".join(shown.remarks)])))
