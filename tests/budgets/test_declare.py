import pickle

import numpy as np
import pytest

from readbudget.budgets.declare import Declaration, check_tests, find_declaration, parse_declaration, parse_limits
from readbudget.errors import DeclarationError
from readbudget.measurement.model import Limits

FULL = {
    "aggregate": "each",
    "initialization": {"total": 1},
    "steps": {"total": 2, "per_run": 0},
    "assertions": {"total": 3},
    "tests": {"cart": {"aggregate": "sum", "steps": {}, "labels": {"add": {"per_run": 4}}}},
}


@pytest.mark.parametrize("limit", [0, 2**53 - 1, 1e4, np.int32(7), np.uint64(7), np.float64(7)])
def test_whole_numbers_are_limits(limit):
    total = parse_limits({"total": limit}, "x").total
    assert total == limit and type(total) is int


@pytest.mark.parametrize(
    "limit", [-1, 2**53, 10**400, 1.5, True, np.True_, None, "5", float("nan"), float("inf"), 5j, [5], np.array([1, 2])]
)
def test_anything_else_is_refused_by_path(limit):
    with pytest.raises(DeclarationError, match=r"read_budgets\.tests\.cart\.labels\.add\.total must be a whole number"):
        parse_declaration({"tests": {"cart": {"labels": {"add": {"total": limit}}}}})


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "is None"),
        ([], "must be a dict"),
        ({"step": {}}, "Did you mean 'steps'"),
        ({"Steps": {}}, "Did you mean 'steps'"),
        ({"steps": {"totl": 1}}, "Did you mean 'total'"),
        ({"steps": {"max": 1}}, "The keys are 'total', 'per_run'"),
        ({"steps": None}, "read_budgets.steps must be a dict"),
        ({"steps": {"per_run": 1, "perRun": 1}}, "both"),
        ({"total": 5}, "goes under"),
        ({"labels": {}}, "Labels go under a test"),
        ({"tests": {"a": {"tests": {}}}}, "unknown key 'tests'"),
        ({"tests": {len: {}}}, "names in quotes"),
        ({"aggregate": "max"}, '"each" or "sum"'),
    ],
)
def test_malformed_declarations(value, message):
    with pytest.raises(DeclarationError, match=message):
        parse_declaration(value)


@pytest.mark.parametrize("name", ["read_budgets", "readBudgets", "READ_BUDGETS"])
def test_spellings(name):
    assert find_declaration({name: {"steps": {"perRun": 1}}}) == Declaration(steps=Limits(per_run=1))
    assert find_declaration({name: {}}) == Declaration()


@pytest.mark.parametrize(
    "namespace",
    [
        {"read_budgets": {}, "readBudgets": {}},
        {"read_budgets": None},
    ],
)
def test_what_would_be_ignored_is_an_error(namespace):
    with pytest.raises(DeclarationError, match=next(iter(namespace))):
        find_declaration(namespace)


@pytest.mark.parametrize(
    ("step", "limits", "key"),
    [
        (("other", "initialization"), Limits(1), ("initialization",)),
        (("other", "action", "add"), Limits(2, 0), ("steps",)),
        (("other", "teardown"), Limits(2, 0), ("steps",)),
        (("cart", "render"), Limits(), ("tests", "cart", "steps")),
        (("cart", "assertion"), Limits(3), ("assertions",)),
        (("cart", "assertion", "add"), Limits(None, 4), ("tests", "cart", "labels", "add")),
    ],
)
def test_the_most_specific_limits_win_whole(step, limits, key):
    assert parse_declaration(FULL).limits_for(*step) == (limits, key)


def test_a_declaration_is_an_immutable_value():
    declaration = parse_declaration(FULL)
    assert declaration.as_dict() == FULL
    assert pickle.loads(pickle.dumps(declaration)) == declaration


def test_setting_and_dropping_limits_by_key():
    key = ("tests", "cart", "labels", "add")
    tuned = Declaration().with_each({key: Limits(5)})
    assert tuned.as_dict() == {"tests": {"cart": {"labels": {"add": {"total": 5}}}}}
    assert tuned.with_each({key: None}) == Declaration()


def test_a_declaration_is_read_again_only_if_it_has_changed():
    budgets = {"tests": {"cart": {"steps": {"total": 5}}}}
    first = parse_declaration(budgets)
    assert parse_declaration(budgets) is first
    assert Declaration().restated(budgets) == first
    budgets["tests"]["cart"]["steps"]["total"] = 4
    assert parse_declaration(budgets).tests["cart"].steps == Limits(total=4)
    budgets["tests"]["cart"]["steps"]["total"] = -1
    for _ in range(2):
        with pytest.raises(DeclarationError, match="whole number"):
            parse_declaration(budgets)


def test_checks_against_the_tests():
    check_tests(parse_declaration(FULL), ["cart"], True)
    with pytest.raises(DeclarationError, match="Did you mean 'carts'"):
        check_tests(parse_declaration(FULL), ["carts"], False)
    with pytest.raises(DeclarationError, match="aggregate"):
        check_tests(Declaration(), ["cart"], True)


def run_as_module(source, future, **variables):
    exec("from __future__ import annotations\n" * future + source, variables)
    return variables


@pytest.mark.parametrize("future", [False, True])
@pytest.mark.parametrize(
    "source",
    [
        'read_budgets: {"steps": {"total": 2}}',
        "SHARED = {}\nREAD_BUDGETS: SHARED",
        'read_budgets = {}\nread_budgets: {"steps": {"total": 2}}',
    ],
)
def test_a_colon_for_the_equals_sign_is_an_error(source, future):
    with pytest.raises(DeclarationError, match="Write = for the colon"):
        find_declaration(run_as_module(source, future, __file__="cart.py"))


@pytest.mark.parametrize("future", [False, True])
def test_a_real_annotation_is_fine(future):
    module = run_as_module('other: int\nread_budgets: dict = {"steps": {"total": 2}}', future, __file__="cart.py")
    assert find_declaration(module).steps == Limits(2)


def test_a_notebook_recovers_once_the_colon_is_corrected():
    notebook = run_as_module('read_budgets: {"steps": {"total": 2}}', future=False)
    with pytest.raises(DeclarationError, match="colon"):
        find_declaration(notebook)
    assert find_declaration(notebook | {"read_budgets": {}}) == Declaration()


def test_an_annotated_declaration_that_is_not_reached_is_no_error():
    assert find_declaration(run_as_module("if 0: read_budgets: dict = {}", False, __file__="cart.py")) is None
