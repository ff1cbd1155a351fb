"""pydantic models, which are stored as structs.

The user's own methods and properties run against the view. pydantic's are built on a compiled core that needs a real
model, so they run on a snapshot.
"""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

from readbudget.reactive.store.copying import snapshot, without_views
from readbudget.reactive.store.leaves import ABSENT, same_leaf
from readbudget.reactive.store.nodes import KEYS
from readbudget.reactive.store.originals import watch_unchanged
from readbudget.reactive.store.structs import StructView

_GIVEN = "__pydantic_fields_set__"  # the fields that were given and not defaulted; stored as one text, and free to read
_EXTRA, _PRIVATE = "__pydantic_extra__", "__pydantic_private__"


def _is_pydantics(member: object) -> bool:
    return str(getattr(member, "__module__", "")).startswith("pydantic.")


class ModelView(StructView):
    """Declared fields, extra ones and private attributes are all fields of the view."""

    __slots__ = ()

    @classmethod
    def _parts_(cls, plain: object) -> dict[str, Any]:
        fields: dict[str, Any] = (getattr(plain, _EXTRA, None) or {}) | (getattr(plain, _PRIVATE, None) or {})
        fields = {**vars(plain), **fields, _GIVEN: "\n".join(sorted(getattr(plain, _GIVEN, ())))}
        cls._learn_(fields)
        return fields

    def _fill_(self, blank: Any, parts: Any) -> Any:
        kind = self._plain_
        extra: Any = {} if kind.model_config.get("extra") == "allow" else None
        private: Any = {} if kind.__private_attributes__ else None
        for name, value in parts.items():
            if name in kind.__private_attributes__:
                private[name] = value
            elif name != _GIVEN:
                declared = extra is None or name in self._declared_ or name.startswith("_") or hasattr(kind, name)
                (vars(blank) if declared else extra)[name] = value
        object.__setattr__(blank, _GIVEN, set(parts[_GIVEN].splitlines()))
        if not kind.__pydantic_root_model__:
            object.__setattr__(blank, _EXTRA, extra)
            object.__setattr__(blank, _PRIVATE, private)
        return blank

    def _take_(self) -> dict[Any, Any]:
        data = self._read_key_(KEYS)
        self._meter_.accesses += len(data) - 1
        return {name: self._value_(name) for name in data}

    def _last_resort_(self, name: str, failure: AttributeError) -> Any:
        if _is_pydantics(self._inherited_("__getattr__")):  # which would only look where the view has looked
            raise failure
        return super()._last_resort_(name, failure)

    def _mutator_(self, method: str, name: str) -> Callable[..., None]:
        if inspect.isdatadescriptor(self._inherited_(name)):  # a property
            return functools.partial(getattr(object, method), self)
        return functools.partial(self._change_, method)

    def _change_(self, method: str, name: str, *value: object) -> None:
        """Make the change on a real model, which may refuse or convert it, and write back what that did."""
        kind, data = self._plain_, self._writing_()
        if kind.model_config.get("validate_assignment") or not _is_pydantics(getattr(kind, method)):
            model, value = snapshot(self), tuple(map(without_views, value))  # validators may read any field
        else:
            model = self._fill_(self._blank_(), data)
            if name not in data:
                self._read_key_(name)
        before = self._parts_(model)
        getattr(model, method)(name, *value)
        after = self._parts_(model)
        for key in before.keys() - after.keys():
            self._put_(key, ABSENT)
        for key, new in after.items():
            if key == name or not same_leaf(new, before.get(key, ABSENT)):
                self._assign_(key, new)

    def _attributes_(self) -> Any:
        return _state(self, "__dict__")


def _state(view: ModelView, name: str) -> Any:
    """A copy of one of the containers in which pydantic keeps a model's state."""
    state = getattr(view._shallow_(), name)
    complaint = "This {kind} is a copy of the state of the model at `{label}`, so a change to it would be lost. "
    watch_unchanged(view._meter_, state, complaint + "Assign to the model's attribute instead.", view._place_)
    return state


def adapted(kind: Any, name: str, member: Any) -> Any:
    """What the view of the model class `kind` has for a member that pydantic defines. None for any other member."""
    base = next(base for base in kind.__mro__ if base.__qualname__ == "BaseModel" and _is_pydantics(base))
    if name in (_GIVEN, _EXTRA, _PRIVATE) or (isinstance(member, property) and member is vars(base).get(name)):
        return property(functools.partial(_state, name=name))
    if not isinstance(member, types.FunctionType) or not (name in vars(base) or _is_pydantics(member)):
        return None

    def on_a_copy(view: ModelView, /, *args: object, **kwargs: object) -> Any:
        if name == "__iter__":
            return member(view._shallow_())
        if name == "__eq__" and (args[0] is view or not isinstance(args[0], base)):
            return args[0] is view or NotImplemented
        return member(snapshot(view), *map(without_views, args), **without_views(kwargs))

    return functools.wraps(member)(on_a_copy)
