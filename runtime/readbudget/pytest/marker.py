"""`@pytest.mark.read_budget`: what the marks on a test, its class and its module ask for."""

from typing import Any, NamedTuple

import pytest

from readbudget.budgets.declare import parse_limits
from readbudget.errors import DeclarationError
from readbudget.measurement.model import Limits
from readbudget.plain.scope import Libraries
from readbudget_options import is_our_marker

_NAME = "@pytest.mark.read_budget"


class Marker(NamedTuple):
    limits: Limits | None  # None unless the marks ask for the test to be counted
    libraries: Libraries
    in_baseline: bool

    @property
    def needs_callbacks(self) -> bool:
        """Telling callbacks apart takes time, and does not change the total."""
        return self.limits is not None and (self.limits.total is None or self.limits != Limits(self.limits.total))


def marker_of(item: pytest.Item) -> Marker:
    """Each keyword comes from the nearest mark that gives it, and None lifts a limit that a farther one set."""
    given: dict[str, Any] = {}
    is_bare = False
    for node in item.listchain():
        for mark in (mark for mark in node.own_markers[::-1] if is_our_marker(mark.name)):
            if mark.name != "read_budget":
                raise DeclarationError(f"@pytest.mark.{mark.name} does nothing. Write {_NAME}.")
            if mark.args:
                raise DeclarationError(f"{_NAME} takes its limits by name, as in {_NAME}(total=100).")
            lifted = {name for name, value in mark.kwargs.items() if value is None and name in given}
            given = {name: value for name, value in {**given, **mark.kwargs}.items() if name not in lifted}
            is_bare = not mark.kwargs
    # Hypothesis draws other examples each time, so its count would not repeat.
    libraries, in_baseline = given.pop("libraries", False), given.pop("baseline", not _is_random(item))
    if type(in_baseline) is not bool:
        raise DeclarationError(f"{_NAME} takes baseline=True or baseline=False, not {in_baseline!r}.")
    return Marker(parse_limits(given, _NAME) if given or is_bare else None, libraries, in_baseline)


def _is_random(item: pytest.Item) -> bool:
    return getattr(getattr(item, "obj", None), "is_hypothesis_test", False) is True
