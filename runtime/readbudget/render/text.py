"""A diagnostic as plain text, for terminals, pytest and `str(report)`."""

import sys
from collections.abc import Sequence

from readbudget.budgets.verdicts import Verdict
from readbudget.report.diagnostic import Gauge, Row, TestDiagnostic, diagnose
from readbudget.report.listing import listing_text
from readbudget.report.why import paragraph_text

BAR_WIDTH = 9
MAX_TITLE = 40
_BAR_CHARACTERS = "█░│"
_ASCII_BARS = str.maketrans(_BAR_CHARACTERS, "#.|")


def report_text(verdict: Verdict, verbose: bool = False) -> str:
    """With `verbose`, every interval and failure is shown."""
    diagnostic = diagnose(verdict, verbose)
    blocks = [paragraph_text(problem) for problem in diagnostic.problems]
    blocks += [_test_text(test, verbose) for test in diagnostic.tests]
    blocks += ["\n".join(diagnostic.notes), diagnostic.summary]
    return printable("\n\n".join(filter(None, blocks)))


def printable(text: str) -> str:
    """`text` in a form that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if _BAR_CHARACTERS.encode(encoding, "ignore").decode(encoding) != _BAR_CHARACTERS:
        text = text.translate(_ASCII_BARS)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _test_text(test: TestDiagnostic, verbose: bool) -> str:
    top = "\n".join([f"{test.word} {test.headline}", *_table(test.rows), *test.footnotes])
    blocks = [top, *map(paragraph_text, test.paragraphs), listing_text(test.test, verbose), "\n".join(test.notes)]
    return "\n\n".join(filter(None, blocks))


def _table(rows: Sequence[Row]) -> list[str]:
    if not rows:
        return []
    scale = max(row.total.measured for row in rows)
    totals, runs = _aligned([row.total for row in rows]), _aligned([row.max_run for row in rows])
    table = [["interval", "participant", "total / limit", "largest run / limit", ""]]
    for row, total, run, above in zip(rows, totals, runs, [None, *rows], strict=False):
        title = row.title if len(row.title) <= MAX_TITLE else row.title[: MAX_TITLE - 3] + "..."
        repeated = above is not None and above.title == row.title
        status = "" if row.status == "passed" else row.status
        table.append(["" if repeated else title, row.participant, f"{_bar(row.total, scale)}   {total}", run, status])
    if not any(row.participant for row in rows):
        table = [[line[0], *line[2:]] for line in table]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["   ".join(map(str.ljust, line, widths)).rstrip() for line in table]


def _aligned(gauges: Sequence[Gauge]) -> list[str]:
    width = max(len(f"{gauge.measured:,}") for gauge in gauges)
    return [" " * (width - len(f"{gauge.measured:,}")) + gauge.text for gauge in gauges]


def _bar(gauge: Gauge, scale: int) -> str:
    """A count drawn against its limit, marked `│`, or against `scale` if it has no limit."""
    if gauge.limit is None:
        return ("█" * _cells(gauge.measured, scale)).ljust(BAR_WIDTH + 1)
    if gauge.exceeded:
        allowed = min(_cells(gauge.limit, gauge.measured), BAR_WIDTH - 1)
        return "█" * allowed + "│" + "█" * (BAR_WIDTH - allowed)
    return ("█" * _cells(gauge.measured, gauge.limit)).ljust(BAR_WIDTH, "░") + "│"


def _cells(count: int, whole: int) -> int:
    return max(1, round(BAR_WIDTH * count / whole)) if count else 0
