"""Read and check a `read_budgets` declaration. Whatever could leave a limit unenforced is an error."""

import reprlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import filterfalse
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

from readbudget.budgets.literals import literal_source
from readbudget.errors import DeclarationError
from readbudget.interpreter.annotations import module_annotations
from readbudget.measurement.model import LIMIT_NAMES, IntervalKind, LimitName, Limits
from readbudget.measurement.names import safe_name

SPELLINGS = ("read_budgets", "readBudgets", "READ_BUDGETS")
MAX_LIMIT = 2**53 - 1
DEFAULT_KEYS = ("initialization", "steps", "assertions")
_MODULE_KEYS = (*DEFAULT_KEYS, "aggregate", "tests")
_TEST_KEYS = (*DEFAULT_KEYS, "aggregate", "labels")

Key = tuple[str, ...]
"""The path to some limits in a declaration, such as `("steps",)` or `("tests", "cart", "labels", "set_qty")`."""


class Declared(NamedTuple):
    limits: Limits
    key: Key


@dataclass(frozen=True)
class Declaration:
    """A valid `read_budgets`, or one test's entry in it. Only a module's has `tests`, and only a test's `labels`.

    None is a key that was left out, while `Limits()` is a key set to `{}`.
    """

    initialization: Limits | None = None
    steps: Limits | None = None
    assertions: Limits | None = None
    aggregate: str | None = None  # "each" or "sum"
    tests: Mapping[str, "Declaration"] = field(default_factory=dict)
    labels: Mapping[str, Limits] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """A fresh plain dict, in the form that a module would write."""
        result: dict[str, Any] = {"aggregate": self.aggregate} if self.aggregate else {}
        for key in DEFAULT_KEYS:
            if (limits := getattr(self, key)) is not None:
                result[key] = limits_dict(limits)
        if self.labels:
            result["labels"] = {label: limits_dict(limits) for label, limits in self.labels.items()}
        if self.tests:
            result["tests"] = {name: entry.as_dict() for name, entry in self.tests.items()}
        return result

    @cached_property
    def shared_dict(self) -> dict[str, Any]:
        """`as_dict`, made only once, so it must not be changed."""
        return self.as_dict()

    @property
    def source(self) -> str:
        """The limits as code, ready to paste."""
        return f"read_budgets = {literal_source(self.as_dict())}"

    @property
    def limit_names(self) -> tuple[LimitName, ...]:
        """The kinds of limit that can be written where it is."""
        return LIMIT_NAMES

    def restated(self, budgets: object) -> Self:
        """The same kind of declaration, with `budgets` for all of its content."""
        parsed = parse_declaration(budgets)
        return replace(self, **{each.name: getattr(parsed, each.name) for each in fields(parsed)})

    def with_each(self, changes: Mapping[Key, Limits | None]) -> Self:
        """A copy with the limits at each key set, or with that key left out if they are None."""
        plain = self.as_dict()
        for key, limits in changes.items():
            holder = plain
            for name in key[:-1]:
                holder = holder.setdefault(name, {})
            if limits is None:
                holder.pop(key[-1], None)
            else:
                holder[key[-1]] = limits_dict(limits)
        entries = plain.get("tests", {}).items()
        plain["tests"] = {name: entry for name, entry in entries if entry not in ({}, {"labels": {}})}
        return self.restated(plain)

    def limits_for(self, test: str, kind: IntervalKind, label: str = "") -> Declared:
        """The most specific limits for an interval, and their key. With none, the key is where they would go."""
        entry = self.tests.get(test)
        if entry is not None and label in entry.labels:
            return Declared(entry.labels[label], ("tests", test, "labels", label))
        for key in default_keys(kind):
            if entry is not None and (limits := getattr(entry, key)) is not None:
                return Declared(limits, ("tests", test, key))
            if (limits := getattr(self, key)) is not None:
                return Declared(limits, (key,))
        return Declared(Limits(), (key,))

    def aggregate_for(self, test: str) -> str | None:
        return (test in self.tests and self.tests[test].aggregate) or self.aggregate


Entrance = Literal["measure", "marker", "cell"]


@dataclass(frozen=True)
class CallBudget(Declaration):
    """The limits of one call of plain code. In `as_dict`, and so in a suggestion, they are under `"steps"`."""

    entrance: Entrance = "measure"  # `measure()`, pytest's `read_budget` marker, or `%%measure`

    @classmethod
    def of(cls, limits: Limits | None, entrance: Entrance = "measure") -> Self:
        return cls(steps=limits, entrance=entrance)

    @property
    def limit_names(self) -> tuple[LimitName, ...]:
        return ("total", "calls", "queries") if self.entrance == "cell" else LIMIT_NAMES

    @property
    def source(self) -> str:
        limits = limits_dict(self.steps or Limits())
        if self.entrance == "marker":
            return f"@pytest.mark.read_budget({', '.join(f'{name}={limit}' for name, limit in limits.items())})"
        if self.entrance == "cell":  # the option alone, since a whole line would drop the cell's --libraries
            return " ".join(f"--{name} {limits[name]}" for name in self.limit_names if name in limits) or "# no --total"
        return f"read_budget={literal_source(limits)}"


def default_keys(kind: IntervalKind) -> tuple[str, ...]:
    """Those of `DEFAULT_KEYS` that can govern an interval, the most specific first."""
    return {"initialization": ("initialization",), "assertion": ("assertions", "steps")}.get(kind, ("steps",))


def limits_dict(limits: Limits) -> dict[LimitName, int]:
    return {name: limit for name, limit in zip(LIMIT_NAMES, limits, strict=True) if limit is not None}


def find_declaration(namespace: Mapping[str, object]) -> Declaration | None:
    """The declaration among a module's variables, or None if it has not opted in."""
    found = [name for name in SPELLINGS if name in namespace]
    if len(found) > 1:
        raise DeclarationError(f"{' and '.join(found)} are spellings of one declaration. Keep only one.")
    _refuse_colon(namespace, assigned=bool(found))
    return parse_declaration(namespace[found[0]], found[0]) if found else None


def _refuse_colon(namespace: Mapping[str, object], assigned: bool) -> None:
    """Python takes `read_budgets: {...}` for an annotation, and assigns nothing."""
    annotations = module_annotations(namespace, SPELLINGS)
    for name in SPELLINGS:
        if name in annotations:
            hint = annotations[name]
            holds_limits = isinstance(hint, Mapping) or (isinstance(hint, str) and hint.startswith("{"))
            signs = (holds_limits, not assigned)
            # A notebook, which has no file, keeps an annotation even after its line has been corrected.
            if any(signs) if "__file__" in namespace else all(signs):
                raise DeclarationError(
                    f"`{name}: ...` is an annotation, which sets no limits. Write = for the colon: {name} = {{...}}."
                )


_latest: tuple[object, Declaration] = None, Declaration()


def parse_declaration(value: object, path: str = "read_budgets") -> Declaration:
    if isinstance(value, Declaration):
        value = value.as_dict()
    if value is None:
        raise DeclarationError(f"{path} is None. Use {{}} to measure without limits, or remove it.")
    # pytest asks again for each test of a module, and a fixture may have changed the dict in between.
    global _latest
    given, declaration = _latest
    if given is not value or value != declaration.shared_dict:
        _latest = _, declaration = value, _parse_scope(value, path, _MODULE_KEYS)
    return declaration


def parse_limits(value: object, path: str) -> Limits:
    """The limits in a dict such as `{"total": 50}`. Errors call it `path`."""
    given = _mapping(value, path, '{"total": 100, "per_run": 20}')
    if "per_run" in given and "perRun" in given:
        raise DeclarationError(f"{path} has both per_run and perRun, which mean the same. Keep only one.")
    limits = {}
    for key, limit in given.items():
        name = "per_run" if key == "perRun" else key
        if name not in Limits._fields:
            raise DeclarationError(f"{path} has an unknown key {key!r}. {name_hint(key, Limits._fields, 'keys')}")
        limits[name] = _parse_limit(limit, f"{path}.{key}")
    return Limits(**limits)


def check_tests(declaration: Declaration, defined: Collection[str], with_participants: bool) -> None:
    """Check a declaration against the tests that its module defines."""
    for name in filterfalse(defined.__contains__, declaration.tests):
        raise DeclarationError(f"read_budgets.tests.{name} matches no test. {name_hint(name, defined, 'tests')}")
    if with_participants and declaration.aggregate is None:
        raise DeclarationError(
            'A test has participants, so read_budgets must state "aggregate": "each" (limits apply to each '
            'participant) or "sum" (total applies to their sum).'
        )


def name_hint(name: str, choices: Iterable[str], plural: str) -> str:
    """A sentence that gives the nearest of `choices`, or else lists them."""
    from difflib import get_close_matches

    names = list(dict.fromkeys(choices))
    if nearest := get_close_matches(name.lower(), names, 1) or get_close_matches(name, names, 1):
        return f"Did you mean {nearest[0]!r}?"
    if not names:
        return f"There are no {plural}."
    return f"The {plural} are {', '.join(map(repr, names[:10]))}{', ...' if len(names) > 10 else '.'}"


def _parse_scope(value: object, path: str, allowed: tuple[str, ...]) -> Declaration:
    parsed: dict[str, Any] = {}
    for key, item in _mapping(value, path, '{"steps": {"total": 100}}').items():
        where = f"{path}.{key}"
        if key not in allowed:
            raise DeclarationError(f"{path} has an unknown key {key!r}. {_key_hint(key, allowed)}")
        if key == "aggregate":
            if not isinstance(item, str) or item not in ("each", "sum"):
                raise DeclarationError(f'{where} must be "each" or "sum", not {reprlib.repr(item)}.')
            parsed[key] = str(item)
        elif key == "tests":
            entries = _mapping(item, where, '{"my_test": {"steps": {"total": 100}}}').items()
            parsed[key] = {name: _parse_scope(entry, f"{where}.{name}", _TEST_KEYS) for name, entry in entries}
        elif key == "labels":
            entries = _mapping(item, where, '{"my_step": {"total": 100}}').items()
            parsed[key] = {safe_name(label): parse_limits(entry, f"{where}.{label}") for label, entry in entries}
        else:
            parsed[key] = parse_limits(item, where)
    return Declaration(**parsed)


def _key_hint(key: str, allowed: tuple[str, ...]) -> str:
    if key in (*Limits._fields, "perRun"):
        return f'A limit goes under "initialization" or "steps": {{"steps": {{"{key}": 100}}}}.'
    if key == "labels":
        return 'Labels go under a test: {"tests": {"my_test": {"labels": {...}}}}.'
    return name_hint(key, allowed, "keys")


def _mapping(value: object, path: str, example: str) -> Mapping[str, object]:
    if not isinstance(value, Mapping):
        raise DeclarationError(f"{path} must be a dict such as {example}, not {reprlib.repr(value)}.")
    for key in value:
        if not isinstance(key, str) or not key:
            raise DeclarationError(f"The keys of {path} must be names in quotes, not {reprlib.repr(key)}.")
    return value


def _parse_limit(value: object, path: str) -> int:
    number: Any = value  # the stubs of `Real` allow no comparison with an int
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= number <= MAX_LIMIT and number == int(number):
        return int(number)
    remedy = " For no limit, leave the key out." if value is None or isinstance(value, float) else ""
    raise DeclarationError(f"{path} must be a whole number from 0 to 2**53 - 1, not {reprlib.repr(value)}.{remedy}")
