"""The manual's page of prices says what the price list does."""

import builtins
import itertools
import re
from pathlib import Path
from types import ModuleType

import pytest

from prices.snippets import accesses_by_code, calls_of, function_of
from readbudget.plain.prices import PRICED_ATTRIBUTES, STANDARD_DATA_MODULES
from readbudget.plain.prices.kinds import FROZEN_DICTS
from readbudget.plain.prices.lookup import ANY_FUNCTION, GENERATED, WRAPPERS
from readbudget.plain.prices.table import PRICE_LIST, Listing, covered

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "prices.md").read_text(encoding="utf-8")
SETUP = PAGE.split("```python\n")[1].partition("```")[0]
ROW = re.compile(r"^\| `([^`]+)` \| ([\d,]+) \| .* \|$", re.MULTILINE)
CALLS = ROW.findall(PAGE.partition("### Calls\n")[2].partition("###")[0])
EXAMPLES = [row for row in ROW.findall(PAGE) if row not in CALLS]


def test_each_example_costs_what_the_page_says():
    said = [(code.replace("\\|", "|"), int(accesses.replace(",", ""))) for code, accesses in EXAMPLES]
    found = accesses_by_code(dict(said), SETUP)
    assert [(code, found[code]) for code, _ in said] == said


@pytest.mark.parametrize(("code", "calls"), CALLS)
def test_an_example_makes_the_calls_that_the_page_says(code, calls):
    assert calls_of(function_of(code, SETUP)) == int(calls)


def test_no_example_is_passed_over():
    examples = PAGE.partition("## The whole price list")[0]
    assert len(EXAMPLES + CALLS) == len(re.findall(r"^\| `", examples, re.MULTILINE)) > 40


def label(owner):
    if isinstance(owner, str):
        return {GENERATED: "generated classes", WRAPPERS: "groupbys, windows and accessors"}.get(owner, owner)
    return owner.__name__.lstrip("_") if isinstance(owner, ModuleType) else owner.__name__


def groups(entries):
    """What has one price, with each owner named once."""
    by_owners, whole = {}, []
    for owners, names in (item for entry in entries for item in entry.names.items()):
        pairs = covered(Listing("", 0, {owners: names}))
        labels = dict.fromkeys(label(owner).lstrip("_") for owner, _ in pairs if owner not in FROZEN_DICTS)
        if names == "*":
            whole.append(f"anything else in {', '.join(labels)}")
        elif names == ANY_FUNCTION:
            whole.append(f"any other Python function in {', '.join(labels)}")
        elif not names:
            by_owners.setdefault("", []).extend(f"`{each}()`" for each in labels)
        else:
            heading = "" if owners is builtins else f"{', '.join(labels)}: "
            by_owners.setdefault(heading, []).extend(f"`{name}`" for name in names.split())
    return [heading + ", ".join(names) for heading, names in by_owners.items()] + whole


def table(entries):
    rows = ["| accesses | functions and methods |", "| --- | --- |"]
    for price, same in itertools.groupby(entries, lambda entry: entry.price):
        rows.append(f"| {price} | {'<br>'.join(groups(same))} |")
    return "\n".join(rows)


@pytest.mark.parametrize("title", PRICE_LIST)
def test_the_whole_list_is_the_price_list(title):
    section = PAGE.partition("## The whole price list")[2].partition(f"### {title}\n")[2].partition("\n### ")[0]
    assert "\n".join(line for line in section.splitlines() if line.startswith("|")) == table(PRICE_LIST[title])


def test_the_attributes_of_frames_and_the_modules_that_are_looked_into_are_named():
    assert [name for name in PRICED_ATTRIBUTES if f"`.{name}`" not in PAGE] == []
    guide = (DOCS / "plain-code.md").read_text(encoding="utf-8")
    assert [name for name in STANDARD_DATA_MODULES if f"`{name}`" not in guide] == []
