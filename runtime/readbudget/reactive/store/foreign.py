"""Where C code meets a view: it must get the right answer or fail, and a failure must name the remedy.

C code checks real types, and in a few places takes a view for something else without complaint. Those places call
the same methods as innocent code does, so the only way to tell is to look at the Python frame that is calling.
"""

import re
from traceback import walk_tb
from typing import NoReturn

from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.operands import is_subscripting, may_be_right_of_percent
from readbudget.reactive.store.nodes import Indexed, Node, is_node

_OPERATORS = ("map", "filter", "flat_map", "sort_by", "group_by", "key_by", "sum", "min", "max")
_JSON_ENCODERS = ("json.encoder", "simplejson.encoder")
_REMEDY = "Stored data is a view, not a real dict, list, set or tuple. Pass `snapshot(v)`, a plain deep copy."
_NAMES_A_VIEW = r"(?:List|Tuple|Dict|Counter|Set|Deque|Attributes)View\b|\bStored(?:Keys|Values|Items)\b"
_FAILS_ON_PLAIN_DATA_TOO = (
    r"unhashable|unsupported operand|not supported between|not callable|not subscriptable|does(?:n't| not) support item"
)
_WANTS_THE_REAL_THING = (
    r"must be (?:a |an )?(?:real )?(?:dict|list|tuple)|a tuple of|^Tuple or |^descriptor .* '(?:dict|list|tuple)'"
    r"|^format argument"
)


def check_not_for_json(view: Node) -> None:
    """`json.dumps(v, default=str)` would quietly give a view's text, and `default=list` a dict's keys."""
    try:
        caller = frame_at(2)  # `frame_at(1).f_back` would make an object of the view's own frame, for each loop
    except ValueError:  # a thread that C code started
        return
    for frame in caller, caller.f_back:  # `default` may be a function that calls `str`
        if frame and frame.f_code.co_name == "iterencode" and frame.f_globals.get("__name__") in _JSON_ENCODERS:
            raise TypeError(f"json cannot encode a stored {type(view).__name__}. {_REMEDY}")


def check_not_for_percent(view: Node) -> None:
    """`"%s" % v` would quietly show a stored tuple, and not what it holds."""
    caller = frame_at(1).f_back
    # logging has a real tuple of the call's arguments on the right of its `%`.
    if caller and may_be_right_of_percent(view, caller) and caller.f_globals.get("__name__") != "logging":
        raise TypeError(f"`%` cannot take its arguments from a stored tuple: write `text % tuple(v)`. {_REMEDY}")


def refuse_as_index(view: Node) -> NoReturn:
    """`__array_struct__` of a tuple. NumPy asks for it before it takes `grid[v]` for a list of rows to pick."""
    if is_subscripting(frame_at(1)):
        raise TypeError(f"NumPy cannot take a stored tuple as an index: write `array[tuple(v)]`. {_REMEDY}")
    raise AttributeError("__array_struct__")


def as_array_element(view: Node) -> object:
    """`__array_struct__` of a dict, which NumPy would otherwise take for a sequence of its keys."""
    import numpy

    array = numpy.empty((), object)
    array[()] = view
    return array.__array_struct__


def view_remedy(error: BaseException) -> str:
    """The sentence to add to an error that a view caused by not being the real thing, or else nothing."""
    if isinstance(error, AttributeError) and error.name in _OPERATORS and issubclass(type(error.obj), Indexed):
        return (
            "Operators belong to cells and computeds, not to the lists that they hold. For a nested list, make a "
            f'computed first: `computed(lambda: state.get()["rows"]).{error.name}(...)`.'
        )
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    message = str(error) if isinstance(error, TypeError) else ""
    if not message or "snapshot(" in message or re.search(_FAILS_ON_PLAIN_DATA_TOO, message):
        return ""
    if re.search(_NAMES_A_VIEW, message):
        return _REMEDY
    at_hand = frames[-1].f_locals if frames else {}
    if message.endswith("is not JSON serializable"):
        suspects = [at_hand.get("o")]
    else:
        suspects = list(at_hand.values()) if re.search(_WANTS_THE_REAL_THING, message) else []
    return _REMEDY if any(is_node(value) and isinstance(value, dict | list | tuple) for value in suspects) else ""
