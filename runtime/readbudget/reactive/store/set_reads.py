"""The set operators, for stored sets and for the keys of stored dicts.

No count may depend on the order of a plain set, which changes with the hash seed. So nothing here stops early: a
stored operand is taken whole, or else asked about each member of the other operand when that is enough and cheaper.
"""

import operator
from collections.abc import Callable, Iterable, Sized
from typing import Any

from readbudget.interpreter.operands import called_in_place
from readbudget.reactive.store.keyed import KeyedView
from readbudget.reactive.store.nodes import KEYS
from readbudget.reactive.store.views import define


class SetReads:
    __slots__ = ()

    def _members_(self) -> KeyedView:
        """The node whose keys are the members."""
        raise NotImplementedError

    def _accepts_(self, other: object, *, comparing: bool) -> bool:
        raise NotImplementedError

    def _as_plain_(self, members: Iterable[object]) -> Any:
        raise NotImplementedError

    def _all_(self) -> Any:
        node = self._members_()
        members = node._read_key_(KEYS)
        node._meter_.accesses += len(members)
        return self._as_plain_(members)

    def _among_(self, other: Any) -> Any:
        """Enough of the members, as a plain set, to tell which of `other`'s are among them."""
        node = self._members_()
        if len(other) >= len(node._read_key_(KEYS)):
            return self._all_()
        return self._as_plain_([member for member in other if node._has_(member)])

    def isdisjoint(self, other: Iterable[object], /) -> bool:
        mine, theirs = operands("and", self, other if isinstance(other, Sized) else list(other))
        return bool(mine.isdisjoint(theirs))


def is_stored(operand: object) -> bool:
    return issubclass(type(operand), SetReads)


def operands(operation: str, left: Any, right: Any) -> tuple[Any, Any]:
    """Plain stand-ins, for which `operation` gives the same answer. Both operands have a length."""
    if operation == "and" and len(left) > len(right):
        return operands("sub", right, left)[::-1]
    if is_stored(left):
        left = left._all_()
    if is_stored(right):
        right = right._among_(left) if operation in ("and", "sub") else right._all_()
    return left, right


def _operator(name: str) -> Callable[[SetReads, Any], Any]:
    reflected = name.startswith("__r")
    operation = name[3 if reflected else 2 : -2]

    def method(self: SetReads, other: Any) -> Any:
        if not self._accepts_(other, comparing=False):
            return NotImplemented
        if not isinstance(other, Sized):
            other = list(other)
        if not reflected:
            return getattr(operator, f"__{operation}__")(*operands(operation, self, other))
        in_place = "i" if type(other) is set and hasattr(self, "copy") and called_in_place() else ""
        return getattr(operator, f"__{in_place}{operation}__")(*operands(operation, other, self))

    return method


def _comparison(name: str) -> Callable[[SetReads, Any], Any]:
    compare = getattr(operator, name)
    holds = operator.eq if name == "__ne__" else compare

    def method(self: Any, other: Any) -> Any:
        if not self._accepts_(other, comparing=True):
            return NotImplemented
        if is_stored(other) and other._members_() is self._members_():
            return compare(0, 0)
        sides = (other, self) if name in ("__gt__", "__ge__") else (self, other)
        if not holds(len(self), len(other)):
            return name == "__ne__"
        small, large = operands("sub", *sides)
        missing = [member for member in small if member not in large]
        return bool(missing) if name == "__ne__" else not missing

    return method


define(SetReads, [f"__{r}{name}__" for r in ("", "r") for name in ("and", "or", "sub", "xor")], _operator)
define(SetReads, ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"), _comparison)
