"""Making the view of a user's struct class: the same methods and properties, over stored fields.

It is no subclass, so that the user's `__init_subclass__`, registries and slots are left alone. `super()` still works
in its methods, because Python asks `__class__`.
"""

import dataclasses
import functools
import inspect
import operator
import types
from abc import ABCMeta
from collections.abc import Callable
from typing import Any

from readbudget.interpreter.classes import slots_of, written_in_python
from readbudget.interpreter.generated import generated_by
from readbudget.reactive.store.kinds import view_makers
from readbudget.reactive.store.lists import SequenceView
from readbudget.reactive.store.models import ModelView, adapted
from readbudget.reactive.store.shapes import is_model, is_named_tuple, is_struct
from readbudget.reactive.store.structs import IdentityView, NamedTupleView, StructView, is_dunder
from readbudget.reactive.store.views import View, ViewType

# How instances are made, laid out, copied and given attributes is the view's own business.
_NOT_BORROWED = frozenset(
    f"__{name}__"
    for name in """
    new init del init_subclass subclasshook class_getitem class slots dict weakref module doc annotations annotate
    abstractmethods getattr setattr delattr reduce reduce_ex getstate setstate getnewargs getnewargs_ex
    classcell classdictcell
    """.split()  # noqa: SIM905
) | {"_abc_impl"}
_COMPARISONS = ("__eq__", "__lt__", "__le__", "__gt__", "__ge__")


class _StructViewType(ViewType):
    """Lets `type(v)` stand in for the user's class in everything but `is`."""

    _plain_: Any
    _hashed_as_: Any = None  # `_plain_`, once the class is finished

    def __call__(cls, *args: object, **kwargs: object) -> Any:
        return cls._plain_(*args, **kwargs)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls._plain_)

    def __eq__(cls, other: object) -> bool:
        return cls is other or cls._plain_ is other

    def __hash__(cls) -> int:
        return hash(cls._hashed_as_) if cls._hashed_as_ else id(cls)


@dataclasses.dataclass(eq=False)
class _FromClass:
    """A constant or class method, fetched from the user's class each time, since it may change."""

    kind: type
    name: str

    def __get__(self, view: Any, owner: Any = None) -> Any:
        if issubclass(type(view), StructView) and self.kind.__dictoffset__ and not is_dunder(self.name):
            view._read_key_(self.name)  # the instance may come to hide it
        return getattr(self.kind, self.name)


@view_makers.append
def _make_view_class(kind: Any) -> type[View] | None:
    is_tuple = is_named_tuple(kind)
    if not (is_tuple or is_struct(kind)):
        return None
    namespace: dict[str, Any] = {"__slots__": (), "__module__": kind.__module__, "__doc__": kind.__doc__}
    namespace |= {"__qualname__": kind.__qualname__, "_plain_": kind}
    namespace["__new__"] = lambda cls, *args, **kwargs: kind.__new__(kind, *args, **kwargs)
    if issubclass(kind, types.SimpleNamespace):
        namespace |= {"__eq__": _equal_namespaces, "__hash__": None}
    for base in reversed(kind.__mro__):
        if written_in_python(base) and base.__module__ != "typing":
            members = vars(base).items()
            namespace |= {n: _borrow(kind, base, n, member) for n, member in members if n not in _NOT_BORROWED}
    if is_tuple:
        # Messages from C code show this name, which is how their remedy is found.
        return _introduce(_StructViewType("NamedTupleView", (NamedTupleView,), namespace), kind)
    declared = {field.name for field in getattr(kind, "__attrs_attrs__", ())}
    declared |= {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    cached = [name for name, member in namespace.items() if isinstance(member, functools.cached_property)]
    if is_model(kind):
        declared = {*kind.model_fields, *kind.__private_attributes__}
    shape = ModelView if is_model(kind) else IdentityView if kind.__eq__ is object.__eq__ else StructView
    namespace |= {
        "_slots_": {} if is_model(kind) else slots_of(kind),
        "_declared_": frozenset(declared),
        "_known_": set(),
    }
    if kind.__dictoffset__:
        namespace["__dict__"] = property(shape._attributes_)
    view: Any = _StructViewType(kind.__name__, (shape,), {n: m for n, m in namespace.items() if n not in cached})
    view._learn_([*declared, *view._slots_, *cached])
    return _introduce(view, kind)


def _introduce(view: Any, kind: Any) -> type[View]:
    """Abstract bases cache answers by equal classes, so they must give both the same ones before the two hash alike."""
    if isinstance(kind, ABCMeta):
        ABCMeta.register(kind, view)
    view._hashed_as_ = kind
    return view  # type: ignore[no-any-return]


def _borrow(kind: Any, base: Any, name: str, member: Any) -> Any:
    """What the view's class has for a member of `base`, which is `kind` or one of its ancestors."""
    if is_model(kind) and (own := adapted(kind, name, member)):
        return own
    if isinstance(member, types.FunctionType):
        return _method(base, name, member)
    if member is None and is_dunder(name):  # an operation that is switched off
        return None
    of_pydantic = type(member).__module__.startswith("pydantic.")
    if isinstance(member, classmethod | staticmethod) or not hasattr(type(member), "__get__") or of_pydantic:
        return _FromClass(kind, name)
    if issubclass(kind, tuple) and name in vars(base).get("_fields", ()):
        index = base._fields.index(name)
        return property(lambda view: SequenceView.__getitem__(view, index))  # the user's class may redefine `[]`
    if isinstance(member, functools.cached_property):
        return property(member.func) if issubclass(kind, tuple) else member
    return _descriptor(kind, member)


def _descriptor(kind: Any, member: Any) -> property:
    def get(view: Any) -> Any:
        try:
            return member.__get__(view, kind)
        except AttributeError as error:
            if issubclass(type(view), StructView):
                view._failure_ = error
            raise

    settable = inspect.isdatadescriptor(member)
    return property(get, getattr(member, "__set__", None), getattr(member, "__delete__", None) if settable else None)


def _method(base: object, name: str, function: types.FunctionType) -> Any:
    writer = generated_by(function)
    if name == "__repr__" and writer == "namedtuple":  # it formats with `%`
        return View.__repr__
    if name not in _COMPARISONS or writer is None:
        return function
    compare = _equal_dataclasses(base) if writer == "dataclasses" and name == "__eq__" else function
    return lambda view, other: getattr(operator, name)(0, 0) if view is other else compare(view, other)


def _equal_dataclasses(kind: Any) -> Callable[[Any, Any], Any]:
    """The generated `__eq__` reads different fields in different versions of Python. This one never does."""
    names = [field.name for field in dataclasses.fields(kind) if field.compare]

    def equal(view: object, other: object) -> Any:
        if other.__class__ is not view.__class__:
            return NotImplemented
        pairs = ((getattr(view, name), getattr(other, name)) for name in names)
        return all(mine is theirs or mine == theirs for mine, theirs in pairs)

    return equal


def _equal_namespaces(view: object, other: object) -> Any:
    if not isinstance(other, types.SimpleNamespace):
        return NotImplemented
    return view is other or vars(view) == vars(other)
