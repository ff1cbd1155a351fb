"""A comparison as text for a terminal, and as Markdown for a pull request."""

import re
from collections.abc import Sequence

from readbudget.analysis.compare.overview import Overview
from readbudget.report.text import printable
from readbudget.wording import aligned


def comparison_text(shown: Overview) -> str:
    lines = [shown.headline]
    if shown.rows:
        heading, *table = aligned([shown.headings, *((row.title, *row.cells) for row in shown.rows)], range(1, 3))
        width = max((len(difference) for row in shown.rows for difference, _ in row.actions), default=0)
        lines.append(heading)
        for line, row in zip(table, shown.rows, strict=True):
            lines += [line, *(f"  {difference:>{width}}  {text}" for difference, text in row.actions)]
    lines += filter(None, [shown.footnote])
    flags = [f"{subject} {text}.".lstrip() for subject, text in shown.flags]
    return printable("\n".join([*lines, "", *flags] if flags else lines))


def comparison_markdown(shown: Overview) -> str:
    blocks = [f"### Read costs\n\n**{shown.word}**: {shown.summary}"]
    if shown.rows:
        table: list[Sequence[str]] = [shown.headings, ("---", "--:", "--:", "---", "--:")]
        for row in shown.rows:
            before, after, what, largest = row.cells
            what = f"**{what}**" if row.interval.change == "increased" else what
            table.append((_code(row.title), before, after, what, largest))
            table += [(f"&emsp;{_code(text)}", "", "", difference, "") for difference, text in row.actions]
        blocks.append("\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in table))
    blocks += [
        shown.footnote,
        "\n".join(f"- {_code(subject)} {text}." if subject else f"- {text}." for subject, text in shown.flags),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def fence_for(text: str) -> str:
    """More backticks than `text` has in a row."""
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))


def _code(text: str) -> str:
    """A code span: unlike backslashes, it also keeps a code host from linking `@name` and `#1`."""
    fence = fence_for(text)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}" if text else ""
