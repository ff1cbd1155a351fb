import statistics
from collections import namedtuple
from types import SimpleNamespace

import pytest

from readbudget import (
    BudgetExceeded,
    DeclarationError,
    UnstorableError,
    cell,
    h,
    handler,
    measure,
    mount,
    opaque,
    step,
)
from support import passing, rows, totals

Pair = namedtuple("Pair", "left right")


def test_arguments_are_copies_that_keep_what_they_share():
    row = {"n": 1}

    def bump(first, *, second):
        first[0]["n"] += 1
        return second

    report = measure(bump, [row], kwargs={"second": row})
    assert (report.value, row, totals(report)) == ({"n": 2}, {"n": 1}, [0, 2])


@pytest.mark.parametrize("fn", [iter, lambda v: map(str.lower, v), lambda v: v.keys(), lambda v: (key for key in v)])
def test_a_lazy_result_is_drained_and_paid_for(fn):
    report = measure(fn, {"a": 1, "b": 2})
    assert (report.value, totals(report)) == (["a", "b"], [0, 2])


@pytest.mark.parametrize(
    "wrap", [lambda x: (x, 1), lambda x: {"a": [x]}, lambda x: SimpleNamespace(rows=x), lambda x: [(Pair(x, 0),)]]
)
def test_so_is_a_lazy_part_of_the_result(wrap):
    report = measure(lambda v: wrap(n for n in v), [1, 2])
    assert (report.value, totals(report)) == (wrap([1, 2]), [0, 2])


def test_an_error_comes_without_the_runtimes_frames():
    with pytest.raises(KeyError) as caught:
        measure(lambda row: row["missing"], {})
    assert [entry.name for entry in caught.traceback[1:]] == ["measure", "<lambda>"]


def test_an_opaque_argument_is_handed_over_as_it_is():
    buffer = bytearray(2)
    assert measure(lambda given: given is buffer, opaque(buffer)).value is True


def test_with_check_the_cause_is_raised_and_without_it_is_reported():
    cases = [
        (UnstorableError, len, [bytearray()], None),
        (DeclarationError, len, [], {"totl": 1}),
        (ZeroDivisionError, lambda v: v[0] / 0, [1], {"total": 0}),
        (BudgetExceeded, sum, [1], {"total": 0}),
    ]
    for error, fn, data, budget in cases:
        with pytest.raises(error):
            measure(fn, data, read_budget=budget)
        assert not measure(fn, data, read_budget=budget, check=False).passed


def test_an_error_that_holds_a_view_can_be_shown():
    def refuse(items):
        raise ValueError(items[0])

    with pytest.raises(ValueError, match="'n': 1"):
        measure(refuse, [{"n": 1}])


def test_lines_charge_the_standard_librarys_reads_to_the_users_line():
    def middle(numbers):
        first = numbers[0]
        return first + statistics.median(numbers)

    lines = measure(middle, [3, 1, 2], lines=True).lines
    assert sorted((text.strip(), count) for text, count in rows(lines, "text", "accesses")) == [
        ("first = numbers[0]", 1),
        ("return first + statistics.median(numbers)", 3),
    ]


def test_lines_add_up_with_builtins_and_validators():
    def test():
        numbers = cell([1, 2], validate=lambda view: min(view) > 0)
        mount(h("ul", numbers.map(str)))
        yield step.action(handler(numbers.set), [3])

    report = passing(test, lines=True)
    assert report.lines.groupby("interval", observed=True)["accesses"].sum().tolist() == totals(report) == [8, 5]
    assert all(source.startswith("test_measure.py:") for source in report.lines["source"])
