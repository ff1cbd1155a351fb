"""The options of a select, and which of them a value means."""

from collections.abc import Sequence

from readbudget.errors import PatternError
from readbudget.reactive.store import SCALARS, is_node
from readbudget.reactive.ui.controls import visible_text, words
from readbudget.reactive.ui.page import given_value, key_of
from readbudget.reactive.ui.tree import VALUE_KEY, PageNode, unusable, value_text
from readbudget.wording import first_few


def options_of(select: PageNode) -> list[PageNode]:
    return [node for node in select.walk() if node.tag == "option"]


def option_value(option: PageNode) -> object:
    return option.props["value"] if "value" in option.props else visible_text(option)


def option_with(options: Sequence[PageNode], value: object, key: object) -> PageNode | None:
    """The one that has this very value, or else the first whose value prints as it does."""
    text = value_text(value)
    alike = [each for each in options if value_text(option_value(each)) == text]
    return min(alike, key=lambda each: each.props.get(VALUE_KEY) != key, default=None)


def _option_called(select: PageNode, value: object) -> PageNode | None:
    """The one that `fill` chooses: by its value, or else by its text."""
    options = _usable_options(select)
    by_text = (each for each in options if visible_text(each) == words(value))
    return option_with(options, value, key_of(value)) or next(by_text, None)


def _usable_options(select: PageNode) -> list[PageNode]:
    return [each for each in options_of(select) if not unusable(each)]


def name_of(select: PageNode, option: PageNode) -> object:
    """What `fill` must be given to choose `option`, as plain data that a test can be written with."""
    value, label = option_value(option), visible_text(option)
    for name in (value_text(value), value, label) if type(value) in SCALARS else (label, value_text(value)):
        if _option_called(select, name) is option:
            return name
    raise PatternError("That option is disabled, or looks just like another, so nothing was chosen.")


def chosen(control: PageNode, name: str, value: object) -> object:
    """What the pattern is given when the select `name` is filled with `value`."""
    if (option := _option_called(control, value)) is None:
        labels = [repr(visible_text(option)) for option in _usable_options(control)]
        listed = ", ".join(first_few(labels, 12, "...")) or "none"
        raise PatternError(f"{name!r} has no option {value!r}. Its options are: {listed}.")
    return given if "value" in option.props and is_node(given := given_value(option)) else option_value(option)
