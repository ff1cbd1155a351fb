"""The hook of a call. It sees the callee, and gives back what to call: the callee itself, or its price."""

import functools
import operator
import re
import sys
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import repeat
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple

from readbudget.interpreter.authors import LIBRARY, OURS, author_of
from readbudget.interpreter.caches import Cache
from readbudget.interpreter.classes import written_in_python
from readbudget.interpreter.frames import frame_at
from readbudget.interpreter.launches import BUILT_IN_LAUNCHERS
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.session import STAND_INS, arm, arm_constructed, leave_alone
from readbudget.plain import granted
from readbudget.plain.bills import Bill
from readbudget.plain.commands import witnesses
from readbudget.plain.functions import functions_behind, member
from readbudget.plain.looking import has_counters, is_free, is_looked_into, looks_into, note_priced
from readbudget.plain.operators import SHORT_TEXT
from readbudget.plain.prices import CHEAP_METHODS, Price, lasting_price_of, price_of, quickened, unlisted
from readbudget.plain.prices.frames import MAY_WARN
from readbudget.plain.prices.handing import costs_call, is_of_any_package, is_operation, operator_costs_call
from readbudget.plain.prices.kinds import kind_of, package_of_class
from readbudget.plain.prices.lookup import BY_PACKAGE
from readbudget.plain.prices.pricers import Pricer
from readbudget.plain.prices.templates import billing
from readbudget.plain.scope import TOOLS, package_of
from readbudget.plain.tallies import open_tallies

# These look at the frame that calls them, hidden or not, so they can only have flat prices.
_FREE_IN_PLACE = (super, locals, globals, vars, type, frame_at)
_ONE_IN_PLACE = (dir, breakpoint, *STAND_INS.values(), __import__, type.__new__, type.__call__)
_IN_PLACE = {id(each): 0 for each in _FREE_IN_PLACE} | {id(each): 1 for each in _ONE_IN_PLACE}

_NOT_JUST_OBJECTS = (FunctionType, BuiltinFunctionType, type, functools.partial, staticmethod, WrapperDescriptorType)
_FUNCTIONS = (FunctionType, BuiltinFunctionType, Cache)
_MAKING, _CONSTRUCTORS = (
    ("__new__", "__init__"),
    (FunctionType, staticmethod, BuiltinFunctionType, WrapperDescriptorType),
)
_NOTHING: Any = object()
_BUILT_IN = (list, dict, defaultdict, set, frozenset, tuple, str, bytes, deque, re.Pattern, re.Match)
BUILT_IN_METHODS = frozenset(
    name for cls in _BUILT_IN for name, each in vars(cls).items() if type(each) is MethodDescriptorType
)
"""The names for which `CallSite.fetch` is likely to be quicker than `resolve`."""
_remembering: set["CallSite"] = set()
_for_one_count: set["CallSite"] = set()  # those of them that must look at their callees again in the next count


class _AndCall(NamedTuple):
    """The price of a callee that costs a call too. One that is looked into pays for its own start."""

    price: Price


_UNLISTED_CALL = _AndCall(unlisted)


class _Unlisted(NamedTuple):
    """What is known of all the callees that have something in common."""

    shared: object  # their code, their class, or the callee itself
    price: Price  # if the list has none
    is_free: bool
    costs_call: bool | None  # None if that differs from one of them to the next


_otherwise: dict[int, _Unlisted] = {}  # by the id of what they share, negated for the objects of a class


class _Appender:
    __slots__ = ("append",)
    append: object


class CallSite:
    """One call in the source. It remembers its last callee, unless that would keep a passing object alive."""

    __slots__ = (
        *("alike", "alike_price", "builtin", "callee", "codes", "free", "function", "functions", "is_operation"),
        *("lasting", "listed", "listed_class", "listed_price", "bill", "method", "operands", "owner", "price"),
        *("receiver", "stand_in"),
    )

    def __init__(self, bill: Bill, operands: int | None = None) -> None:
        self.bill = bill
        self.operands = operands  # how many, if they are all positional and written out
        # The first class of `_BUILT_IN` that `fetch` met, its method's price, and whether that is 0 for short text.
        self.owner: tuple[Any, Any, bool] = None, 0, False
        self._forget()

    def _forget(self) -> None:
        self.free = _NOTHING  # a callee that costs nothing; the twin checks this without a call
        self.function = _NOTHING  # the function of a method that is looked into
        self.functions: dict[FunctionType, None] = {}  # all those that it has been
        self.codes: dict[int, object] = {}  # by id, the codes of all its callees that cost nothing, and the classes
        self.listed = _NOTHING  # the function of a method that has one price for any receiver, as in `log.debug`
        self.listed_class: type | None = None  # or for any receiver of this class
        self.listed_price: Price | _AndCall = 0
        self.alike = _NOTHING  # a class whose objects all have one price, such as `itemgetter`
        self.alike_price: Price | _AndCall = 0
        self.callee = _NOTHING  # a callee whose price is `price`
        self.price: Price | _AndCall = _NOTHING
        self.stand_in: MethodType | None = None  # that callee behind its price, if the price is not flat
        self.builtin = self.receiver = _NOTHING  # methods of this type, bound to this class, need only the price list
        self.is_operation = False  # that class is one of pandas, NumPy or Polars
        self.method, self.lasting = "", _NOTHING  # the name of the last such method, and its price, bound to the bill

    @hidden
    def fetch(self, owner: Any, name: str) -> Any:
        """`resolve` for a method that is yet to be fetched. A built-in owner's class says which method that is."""
        callee = getattr(owner, name)
        cls, price, is_free_if_short = self.owner
        if type(owner) is not cls:
            if type(callee) is MethodType and callee.__func__ is self.function:
                return callee
            if cls is None and type(callee) is not MethodType:
                self._learn_owner(type(owner), name, callee)
            return self.resolve(callee)
        if not price or (is_free_if_short and len(owner) < SHORT_TEXT):
            return callee
        if type(price) is not int:
            return MethodType(price, callee)
        self.bill.add(price)
        return callee

    @hidden
    def appended_to(self, owner: object) -> object:
        """What to call `append` on. It is the commonest method, and so is spared even being fetched."""
        if type(owner) is list or type(owner) is deque:
            return owner
        stand_in = _Appender()
        stand_in.append = self.fetch(owner, "append")
        return stand_in

    def _learn_owner(self, cls: type, name: str, method: Any) -> None:
        if not any(map(operator.is_, _BUILT_IN, repeat(cls))) or type(member(cls, name)) is not MethodDescriptorType:
            self.owner = _NOTHING, 0, False
        else:
            self.owner = cls, self._lasting_price(method), cls is str and cheap_method(name) == (str, 0)

    def _lasting_price(self, method: Any) -> Price:
        """The price of a bound C method for any receiver of the same class, with the bill bound to it."""
        if self.operands == 0 and method.__name__ == "pop" and issubclass(type(method.__self__), list):
            return 1  # it shifts nothing
        price = lasting_price_of(method)
        return price if isinstance(price, int) else self._billing(price, method)

    def _billing(self, pricer: Pricer, callee: object) -> Callable[..., object]:
        return billing(quickened(pricer, callee, self.operands), self.bill, self.operands)

    def resolve(self, callee: Any) -> Any:
        price: Any
        if type(callee) is MethodType:
            if callee.__func__ is self.function:
                return callee
            function = callee.__func__
            if type(function) is FunctionType and (function in self.functions or id(function.__code__) in self.codes):
                return callee
            is_listed = function is self.listed and (
                self.listed_class is None or self.listed_class is type(callee.__self__)
            )
            price = self.listed_price if is_listed else self._learn(callee)
        elif callee is self.callee:
            price, stand_in = self.price, self.stand_in
            if stand_in is not None and stand_in.__self__ is callee:  # another thread may have changed it
                if type(price) is _AndCall:
                    self.bill.add_calls(1)
                return stand_in
        elif type(callee) is self.builtin and type(callee.__self__) is self.receiver:
            if self.is_operation:
                self.bill.add_calls(1)
            if callee.__name__ != self.method:
                price = lasting_price_of(callee)
            elif type(price := self.lasting) is not int:
                return MethodType(price, callee)
        elif id(callee.__code__ if type(callee) is FunctionType else callee) in self.codes:
            return callee
        elif type(callee) is BuiltinFunctionType is type(self.callee) and callee == self.callee:
            price = self.price  # a class method, which is bound anew each time
        else:
            price = self.alike_price if type(callee) is self.alike else self._learn(callee)
        if type(price) is _AndCall:
            self.bill.add_calls(1)
            price = price.price
        if type(price) is int:
            if price:
                self.bill.add(price)
            return callee
        if callee is not self.callee:
            return MethodType(MethodType(price, self.bill), callee)
        self.stand_in = stand_in = MethodType(self._billing(price, callee), callee)
        return stand_in

    def _learn(self, callee: Any) -> Price | _AndCall:
        _remembering.add(self)
        if self not in _for_one_count and not _is_fixed(callee):
            _for_one_count.add(self)
        price = 0 if (callee is min or callee is max) and (self.operands or 0) > 1 else _price(callee)
        if self.operands == 0 and (price is unlisted or price == _UNLISTED_CALL):
            # With no price function in between, `pdb.set_trace()` stops in the frame that called it.
            price = 1 if price is unlisted else _AndCall(1)
        kind, lasts = type(callee), _lasts(callee)
        self.callee, self.price, self.stand_in = callee if lasts else _NOTHING, price, None
        if price == 0 and lasts:
            self.free = callee
            self.codes[id(callee)] = callee
        if price == 0 and kind is FunctionType:
            self.codes[id(callee.__code__)] = callee.__code__
        elif kind is MethodType and issubclass(type(function := callee.__func__), _FUNCTIONS):
            if price == 0 and type(function) is FunctionType and looks_into(function):
                self.codes[id(function.__code__)] = function.__code__
                if _lasts(function):
                    self.function = function
                    self.functions[function] = None
            elif _has_price_of_function(callee):
                self.listed_class = type(callee.__self__) if is_operation(callee) else None
                self.listed, self.listed_price = function, price
        elif _has_price_of_class(callee):
            self.alike, self.alike_price = kind, price
        elif issubclass(kind, BuiltinFunctionType) and not lasts and _lasts(receiver := type(callee.__self__)):
            self.builtin, self.receiver = kind, _NOTHING if issubclass(receiver, type) else receiver
            self.is_operation = type(price) is _AndCall
            self.method, self.lasting = callee.__name__, self._lasting_price(callee)
            price = self.lasting if type(self.lasting) is int and not self.is_operation else price
        return price

    def __reduce__(self) -> tuple[object, ...]:
        return CallSite, (self.bill,)


def cheap_method(name: str) -> tuple[type, int] | None:
    """The built-in class whose method of this name has a flat price, and that price. `str` stands for short text."""
    if name not in CHEAP_METHODS and name in vars(str) and price_of(getattr(" " * (SHORT_TEXT - 1), name)) == 0:
        return str, 0
    return CHEAP_METHODS.get(name)


def forget_callees() -> None:
    """What is looked into may have changed."""
    _for_one_count.update(_remembering)
    _remembering.clear()
    granted.forget()
    forget_changeable_callees()


def forget_changeable_callees() -> None:
    """Another count is charged from now on. To learn every callee again would take a short test several times over."""
    _otherwise.clear()
    operator_costs_call.cache_clear()
    if open_tallies and granted.is_stale():
        return forget_callees()
    while _for_one_count:
        _for_one_count.pop()._forget()
    return None


def _is_fixed(callee: Any) -> bool:
    """Whether a later count would learn nothing from it, short of a patch: no library to note, or function to arm."""
    function: Any = callee.__func__ if type(callee) is MethodType else callee
    if type(function) is FunctionType:
        code = function.__code__
        return has_counters(code) if looks_into(function) else author_of(code.co_filename) != LIBRARY
    if not issubclass(type(function), type):
        return not written_in_python(type(function))
    if not written_in_python(function):
        return True
    is_plain = _lasts(function) and all(type(member(function, name)) in _CONSTRUCTORS for name in _MAKING)
    if not is_plain or type(member(type(function), "__call__")) is not WrapperDescriptorType:
        return False
    for name in _MAKING:
        granted.take_for_granted(function, name)
    return all(map(_is_fixed, functions_behind(function)))


def _lasts(callee: Any) -> bool:
    """Whether it belongs to a module, so that remembering it keeps nothing alive. This is only for speed."""
    kind = type(callee)
    if issubclass(kind, BuiltinFunctionType):
        owner = callee.__self__
        return owner is None or type(owner) is ModuleType or (type(owner) is type and _lasts(owner))
    if kind is WrapperDescriptorType or (package_of_class(kind) == "numpy" and not written_in_python(kind)):
        return True
    if kind is Cache:
        return _lasts(callee.__wrapped__)
    if kind is FunctionType:
        return "<" not in callee.__code__.co_qualname
    return issubclass(kind, type) and "<" not in type.__dict__["__qualname__"].__get__(callee)


def _has_price_of_function(method: MethodType) -> bool:
    """Whether its price is the same for any receiver, or for any frame of that class. This is only for speed."""
    function, listed = method.__func__, price_of(method)
    if type(function) is BuiltinFunctionType:
        return listed is None  # a driver's method, with a hook in it
    if is_operation(method) and (listed is MAY_WARN.bound or not _lasts(type(method.__self__))):
        return False
    return _lasts(function) and (type(listed) is not int or listed == price_of(function))


def _has_price_of_class(callee: object) -> bool:
    """Whether it is an object that is called through its class's `__call__`. This is only for speed too."""
    kind = type(callee)
    if issubclass(kind, _NOT_JUST_OBJECTS) or not (written_in_python(kind) or package_of_class(kind) == "operator"):
        return False
    return _lasts(kind) and kind_of(callee).package not in BY_PACKAGE and not kind_of(callee).roles


def _price(callee: Any) -> Price | _AndCall:
    function = callee.__func__ if type(callee) is MethodType else callee
    kind = type(function)
    is_object = not issubclass(kind, _NOT_JUST_OBJECTS)
    shared = function.__code__ if kind is FunctionType else kind if is_object else callee
    key = -id(shared) if is_object else id(shared)
    if (known := _otherwise.get(key)) is None:
        if (special := _special_price(callee)) is not None:
            return special
        otherwise = _price_if_unlisted(callee)
        costs_nothing = otherwise == 0 and price_of(callee) is None
        known = _Unlisted(shared, otherwise, costs_nothing, None if is_of_any_package(function) else costs_call(callee))
        # If a function had to be armed, so may the next one with that code.
        if function.__code__ is shared if kind is FunctionType else _lasts(shared):
            _otherwise[key] = known
    listed = None if known.is_free else price_of(callee)
    price = known.price if listed is None else listed
    is_call = is_operation(callee) if known.costs_call is None else known.costs_call
    return _AndCall(price) if is_call else price


def _special_price(callee: Any) -> Price | _AndCall | None:
    if not callable(callee):
        return 0  # the error is Python's to raise
    if type(callee) is functools.partial and not _has_placeholder(callee):
        inner = _price(callee.func)
        price = inner.price if isinstance(inner, _AndCall) else inner
        price = price if isinstance(price, int) else functools.partial(_through_partial, price)
        return _AndCall(price) if isinstance(inner, _AndCall) else price
    if type(callee) is BuiltinFunctionType and callee in STAND_INS:
        return _through_stand_in
    if type(callee) is BuiltinFunctionType and callee in BUILT_IN_LAUNCHERS:
        return _running_command
    if callee is FunctionType:
        return _constructing_function
    return _adding_audit_hook if callee is sys.addaudithook else _IN_PLACE.get(id(callee))


@hidden
def _through_stand_in(bill: Bill, builtin: Any, /, *args: Any, **kwargs: Any) -> Any:
    bill.add(1)
    return STAND_INS[builtin](*args, **kwargs)


@hidden
def _running_command(bill: Bill, run: Any, /, *args: Any, **kwargs: Any) -> Any:
    with witnesses.starting(BUILT_IN_LAUNCHERS[run](*args, **kwargs)):
        return unlisted(bill, run, *args, **kwargs)


@hidden
def _constructing_function(bill: Bill, construct: Any, /, *args: Any, **kwargs: Any) -> Any:
    function: Any = unlisted(bill, construct, *args, **kwargs)
    return arm_constructed(function)


@hidden
def _adding_audit_hook(bill: Bill, add: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Counting raises audit events, so a hook that was counted would set itself off without end."""
    for hook in (*args, *kwargs.values()):
        for function in functions_behind(hook):
            leave_alone(function)
    return add(*args, **kwargs)


def _price_if_unlisted(callee: object) -> Price:
    functions = functions_behind(callee)
    looked_into = list(filter(looks_into, functions))
    for function in looked_into:
        if not has_counters(function.__code__) and not is_free(function.__code__):
            arm(function)
    if looked_into or any(author_of(each.__code__.co_filename) == OURS for each in functions):
        return 0
    for filename in (each.__code__.co_filename for each in functions):
        if author_of(filename) == LIBRARY and (package := package_of(filename)) not in TOOLS:
            note_priced(package)
    return 1 if _only_passes_on(callee, functions) else unlisted


def _only_passes_on(callee: Any, functions: list[FunctionType]) -> bool:
    """A metaclass, which looks at the frame that calls it, or a wrapper of code that is looked into."""
    if issubclass(type(callee), type):
        return issubclass(callee, type)
    return any(is_looked_into(each.__dict__.get("__wrapped__")) for each in functions)


def _has_placeholder(partial: functools.partial[Any]) -> bool:
    return id(getattr(functools, "Placeholder", _NOTHING)) in map(id, partial.args)


@hidden
def _through_partial(price: Callable[..., Any], bill: Bill, partial: Any, /, *args: Any, **kwargs: Any) -> Any:
    return price(bill, partial.func, *partial.args, *args, **{**partial.keywords, **kwargs})
