"""A sweep as plain text."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from readbudget.render.table import aligned
from readbudget.render.text import printable

if TYPE_CHECKING:
    from readbudget.analysis.growth.overview import SweepOverview


def sweep_text(shown: SweepOverview) -> str:
    table = [shown.headings, *([row.title, row.growth, row.exponent, *row.totals, row.action] for row in shown.rows)]
    top = [shown.headline, *(aligned(table, range(2, len(shown.headings) - 1)) if shown.rows else ())]
    problems = [textwrap.indent(problem, "  ").lstrip() for problem in shown.problems]
    return printable("\n\n".join(filter(None, ["\n".join(top), *problems, "\n".join(shown.remarks)])))
