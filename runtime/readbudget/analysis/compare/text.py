"""A comparison as text for a terminal, and as Markdown for a pull request."""

import re
from collections.abc import Sequence

from readbudget.analysis.compare.overview import Overview, Route
from readbudget.report.text import printable, way_lines
from readbudget.wording import aligned


def comparison_text(shown: Overview) -> str:
    lines = [shown.headline]
    if shown.rows:
        cells = ((row.title, row.before, row.after, row.what, row.largest)[: len(shown.headings)] for row in shown.rows)
        heading, *table = aligned([shown.headings, *cells], range(1, 3))
        width = max((len(difference) for row in shown.rows for difference, _ in row.actions), default=0)
        lines.append(heading)
        for line, row in zip(table, shown.rows, strict=True):
            lines += [line, *(f"  {difference:>{width}}  {text}" for difference, text in row.actions)]
    lines += filter(None, [shown.footnote])
    if shown.way:
        lines += ["", _way_text(shown.way)]
    flags = [f"{subject} {text}.".lstrip() for subject, text in shown.flags]
    return printable("\n".join([*lines, "", *flags] if flags else lines))


def _way_text(way: Route) -> str:
    return "\n  ".join([f"{way.heading}:", *way_lines(way.stops)])


def comparison_markdown(shown: Overview) -> str:
    blocks = [f"### Read costs\n\n**{shown.word}**: {shown.summary}"]
    if shown.rows:
        columns = len(shown.headings)
        table: list[Sequence[str]] = [shown.headings, ("---", "--:", "--:", "---", "--:")[:columns]]
        for row in shown.rows:
            what = f"**{row.what}**" if row.interval.change == "increased" else row.what
            table.append((_code(row.title), row.before, row.after, what, row.largest)[:columns])
            table += [(f"&emsp;{_code(text)}", "", "", difference, "")[:columns] for difference, text in row.actions]
        blocks.append("\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in table))
    blocks += [fenced(_way_text(shown.way))] if shown.way else []
    flags = (f"- {_code(subject)} {text}." if subject else f"- {text}." for subject, text in shown.flags)
    return "\n\n".join(filter(None, [*blocks, shown.footnote, "\n".join(flags)])) + "\n"


def fenced(text: str) -> str:
    fence = _fence_for(f"`` {text}")
    return f"{fence}text\n{text}\n{fence}"


def _fence_for(text: str) -> str:
    """More backticks than `text` has in a row."""
    return "`" * (1 + max(map(len, re.findall("`+", text)), default=0))


def _code(text: str) -> str:
    """A code span: unlike backslashes, it also keeps a code host from linking `@name` and `#1`."""
    fence = _fence_for(text)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}" if text else ""
