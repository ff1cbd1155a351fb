"""A diagnostic as plain text, for terminals, pytest and `str(report)`."""

import sys
from collections.abc import Sequence

from readbudget.budgets.verdicts import Gauge
from readbudget.report.diagnostic import Banner, Diagnostic, TestDiagnostic
from readbudget.report.listing import STATEMENTS_HEADING, SourceListing
from readbudget.report.rows import IntervalRow, gauge_columns
from readbudget.report.ways import Stop, way_heading
from readbudget.report.why import Paragraph
from readbudget.wording import aligned, cut

HEAT_WIDTH = 8
BAR_WIDTH = 9
MAX_TITLE = 40
_COLOUR_CODES = {"PASSED": 32, "FAILED": 31, "EXPECTED FAILURE": 33}
_BAR_CHARACTERS = "█░│"
_ASCII_BARS = str.maketrans(_BAR_CHARACTERS + "×…", "#.|x~")


def diagnostic_text(diagnostic: Diagnostic, colour: bool = False) -> str:
    blocks = [_banner_text(problem, colour) for problem in diagnostic.problems]
    blocks += [_test_text(test, colour) for test in diagnostic.tests]
    blocks += ["\n".join(diagnostic.notes), _banner_text(diagnostic.summary, colour) if diagnostic.summary else ""]
    return printable("\n\n".join(filter(None, blocks)))


def printable(text: str) -> str:
    """`text` in a form that standard output can encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if _BAR_CHARACTERS.encode(encoding, "ignore").decode(encoding) != _BAR_CHARACTERS:
        text = text.translate(_ASCII_BARS)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def paragraph_text(paragraph: Paragraph) -> str:
    rows = [(f"{each.accesses:,}", each.before + each.name + each.after) for each in paragraph.items]
    items = aligned(rows, [0], "  ")
    return under(paragraph.heading, [*items, *paragraph.detail.splitlines(), *paragraph.remark.splitlines()])


def listing_text(listing: SourceListing | None) -> str:
    if listing is None:
        return ""
    rows: list[tuple[str, ...]] = []
    headings = {}  # by the row that each comes before
    for heading, lines in listing.excerpts:
        headings[len(rows)] = heading
        for line in lines:
            heat = ("█" * int(line.heat * HEAT_WIDTH) or ("░" if line.accesses else "")).ljust(HEAT_WIDTH)
            count = f"{line.accesses:,}" if line.accesses else ""
            if line.after_gap:
                rows.append(("", "", "", "", "│ ..."))
            rows.append((count, line.share.rjust(4), heat, str(line.number or ""), f"│ {line.text}"))
    body = [text for at, row in enumerate(aligned(rows, range(4), " ")) for text in (headings.get(at), row)]
    blocks = [under(f"{listing.heading}:", list(filter(None, [*body, *listing.footnote.splitlines()])))]
    if listing.statements:
        blocks.insert(0, under(f"{STATEMENTS_HEADING}:", listing.statements))
    if listing.way:
        blocks.append(under(f"{way_heading(listing.counter)}:", way_lines(listing.way)))
    return "\n\n".join(blocks)


def way_lines(way: Sequence[Stop]) -> list[str]:
    """Where it also goes through libraries, an arrow marks each line of the user's."""
    mixed = len({stop.yours for stop in way if stop.text}) > 1
    marks = ["-> " if stop.yours else "   " for stop in way] if mixed else [""] * len(way)
    rows = [
        (stop.share, mark + "  " * stop.indent + stop.place, f"│ {stop.text}")
        for stop, mark in zip(way, marks, strict=True)
    ]
    return aligned(rows, [0], " ")


def under(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([heading, *(f"  {line}".rstrip() for line in lines)])


def _word(word: str, colour: bool) -> str:
    return f"\x1b[1;{_COLOUR_CODES[word]}m{word}\x1b[0m" if colour else word


def _banner_text(banner: Banner, colour: bool) -> str:
    subject = f"{_word(banner.word, colour)} {banner.path}".rstrip()
    return under(f"{subject}: {banner.text}", banner.detail.splitlines())


def _test_text(test: TestDiagnostic, colour: bool) -> str:
    top = [f"{_word(test.word, colour)} {test.headline}", *_table(test.rows), *test.footnotes]
    blocks = ["\n".join(top), *map(paragraph_text, test.paragraphs), *map(listing_text, test.listings)]
    blocks.append("\n".join(test.notes))
    return "\n\n".join(filter(None, blocks))


def _table(rows: Sequence[IntervalRow]) -> list[str]:
    if not rows:
        return []
    scale = max(row.total.measured for row in rows)
    titles = ["" if at and row.title == rows[at - 1].title else row.title for at, row in enumerate(rows)]
    columns = {"interval": [cut(each, MAX_TITLE) for each in titles], "participant": [row.participant for row in rows]}
    columns |= {heading: _column(gauges) for heading, gauges in gauge_columns(rows).items()}
    totals = zip(rows, columns["total / limit"], strict=True)
    columns["total / limit"] = [f"{_bar(row.total, scale)}   {total}" for row, total in totals]
    columns[""] = ["" if row.status == "passed" else row.status for row in rows]
    return aligned(list(zip(*([heading, *cells] for heading, cells in columns.items() if any(cells)), strict=True)))


def _column(gauges: Sequence[Gauge | None]) -> list[str]:
    """The counts line up at their right ends, and their limits follow."""
    width = max((len(f"{gauge.measured:,}") for gauge in gauges if gauge), default=0)
    return [" " * (width - len(f"{gauge.measured:,}")) + gauge.text if gauge else "" for gauge in gauges]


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
