"""Writing a count into a collector's open interval."""

from types import CodeType

from readbudget.measurement.collector import Collector, LineTally
from readbudget.measurement.counters import COUNTERS, Counts
from readbudget.measurement.model import PlainAttempt, Uncounted, source_label
from readbudget.measurement.records import COMMITTED, ERROR, Record
from readbudget.measurement.sites import file_label, site_of
from readbudget.plain.branches import branches_of, statements_of
from readbudget.plain.tallies import Missed, Subtotal, name_of
from readbudget.plain.work import Lines, Work
from readbudget.queries.drivers import other_drivers


def write_attempts(
    subtotals: list[Subtotal], work: Work, collector: Collector, action: int, participant: int, first_attempt: int
) -> None:
    """The first subtotal is a run of `action`, and the others are its callbacks."""
    outer = subtotals[0]
    actions: dict[CodeType | None, int] = {None: action}
    numbers = {subtotal: number for number, subtotal in enumerate(subtotals, first_attempt)}
    for subtotal in subtotals:
        if subtotal.code is not None and subtotal.code not in actions:
            actions[subtotal.code] = collector.actions.at(name_of(subtotal.code), "callback", site_of(subtotal.code))
    for subtotal in sorted(subtotals, key=lambda each: (each is outer, each.ended or outer.ended)):
        record = Record(
            attempt=numbers[subtotal],
            parent=numbers[subtotal.parent] if subtotal.parent else 0,
            action=actions[subtotal.code],
            outcome=ERROR if subtotal.failed else COMMITTED,
            accesses=subtotal.counts.accesses,
            body_accesses=subtotal.counts.accesses,
            seconds=(subtotal.ended or outer.ended) - subtotal.began,
        )
        collector.log(participant).add(record)
    for code, lines in work.lines_by_callback.items():
        collector.add_lines(line_tally(lines, actions[code]), participant)
    share, cell = collector.interval.shares[participant], collector.actions.cell
    share.plain_attempts += tuple(
        PlainAttempt(numbers[each], each.counts.calls, each.counts.queries) for each in subtotals
    )
    share.tree += tuple(branches_of(work, cell))
    share.statements += tuple(statements_of(work, cell))


def write_gaps(collector: Collector, uncounted: list[Missed], underway: list[CodeType], priced: list[str]) -> None:
    interval, cell = collector.interval, collector.actions.cell
    missed = [Uncounted(name, file_label(filename, cell), line, why) for name, filename, line, why in uncounted]
    interval.uncounted += [each for each in missed if each not in interval.uncounted]
    places = (
        (name_of(code), source_label(file_label(code.co_filename, cell), code.co_firstlineno)) for code in underway
    )
    interval.underway = sorted({*interval.underway, *(f"{name} ({place})" for name, place in places)})
    interval.priced_libraries = sorted({*interval.priced_libraries, *priced})
    interval.other_drivers = other_drivers()


def line_tally(lines: Lines, action: int) -> LineTally:
    charged = dict.fromkeys(line for counter in COUNTERS for line in lines[counter])
    return {(action, *line): Counts(*(lines[each].get(line, 0) for each in COUNTERS)) for line in charged}
