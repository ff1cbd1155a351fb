"""A sweep as plain text."""

import textwrap

from readbudget.analysis.growth.overview import SweepOverview
from readbudget.report.text import printable
from readbudget.wording import aligned


def sweep_text(shown: SweepOverview) -> str:
    table = [shown.headings, *(row.cells for row in shown.rows)]
    top = [shown.headline, *(aligned(table, range(2, len(shown.headings) - 1)) if shown.rows else ())]
    problems = [textwrap.indent(problem, "  ").lstrip() for problem in shown.problems]
    parts = ["\n".join(top), "\n".join(shown.footnotes), *problems, *shown.lines, "\n".join(shown.remarks)]
    return printable("\n\n".join(filter(None, parts)))
