"""Totals by group. Their values under random edits are in `test_operator_model.py`."""

import pytest

from readbudget import cell, effect, handler, step
from support import passing, report_of, totals


@pytest.mark.parametrize("size", [30, 3000])
@pytest.mark.parametrize("method", ["sum", "count", "min", "max"])
def test_an_edit_costs_the_same_at_any_size(method, size):
    def test():
        rows = cell([{"kind": number % 3, "cost": 1, "note": ""} for number in range(size)])
        by_kind = getattr(rows.group_by(lambda row: row["kind"]), method)(lambda row: row["cost"])
        effect(by_kind.lookup(7).get)
        edit = handler(lambda fields: rows.get()[1].update(fields))
        return [step.action(edit, fields) for fields in ({"cost": 0}, {"kind": 7}, {"cost": 0}, {"note": "x"})]

    report = passing(test)
    handler_cost, row, coordinator, reader = 2, 2, 2, 1
    assert totals(report) == [
        1 + size * (row + 1) + reader,
        handler_cost + row + coordinator,  # group 7 is not touched, so its reader does not run
        handler_cost + row + coordinator + (reader if method in ("min", "max") else 0),  # a sum or count stays 0
        handler_cost,
        handler_cost,
    ]
    assert "Never demanded" not in str(report)


def test_the_lookup_of_a_missing_group_is_the_total_of_no_rows():
    def test():
        groups = cell([1]).group_by(str)
        lookups = [total.lookup("x") for total in (groups.sum(), groups.count(), groups.min(), groups.max())]
        yield step.assertion(lambda: [each.get() for each in lookups] == [0, 0, None, None])

    passing(test)


@pytest.mark.parametrize(
    "misuse", [lambda state: state.get()["rows"].filter(bool), lambda state: state.filter(bool).get()]
)
def test_an_operator_on_a_nested_list_says_how_to_get_one(misuse):
    def test():
        misuse(cell({"rows": [1]}))
        return []

    assert '.get()["rows"])' in str(report_of(test))
