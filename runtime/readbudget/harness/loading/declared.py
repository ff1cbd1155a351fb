"""What a module declares for its tests: budgets, and mocks for `fetch`."""

from collections.abc import Mapping, Sequence
from types import CodeType

from readbudget.budgets.declare import SPELLINGS, Declaration, check_tests, find_declaration
from readbudget.errors import DeclarationError
from readbudget.harness.marking import PatternTest
from readbudget.interpreter.bytecode import assigns


def declared_by(
    namespace: Mapping[str, object], tests: Sequence[PatternTest], defined: Sequence[str]
) -> tuple[Declaration | None, Mapping[str, object]]:
    """The budgets and mocks for `tests`. `defined` names all the tests of the module."""
    declaration = find_declaration(namespace)
    if declaration is not None:
        check_tests(declaration, defined, any(test.participants for test in tests))
    mocks = namespace.get("fetch_mocks", {})
    if not isinstance(mocks, Mapping) or not all(isinstance(url, str) for url in mocks):
        raise DeclarationError('fetch_mocks must be a dict from URL to body, such as {"https://...": {"a": 1}}.')
    return declaration, mocks


def cells_own_variables(
    code: CodeType, namespace: dict[str, object], notebook: dict[str, object]
) -> tuple[dict[str, object], list[str]]:
    """The variables that a cell itself set, and a note on each of the notebook's declarations that it did not use."""
    own = {name: value for name, value in namespace.items() if name not in notebook or notebook[name] is not value}
    notes = []
    for name in (*SPELLINGS, "fetch_mocks"):
        if name in notebook:
            if name in namespace and assigns(code, name):
                own[name] = namespace[name]
            if name not in own:
                notes.append(f"The notebook's {name} was not used. To apply it, put `{name} = {name}` in the cell.")
            elif own[name] is not notebook[name]:
                notes.append(f"The notebook's {name} was not used: the cell has its own.")
    return own, notes
