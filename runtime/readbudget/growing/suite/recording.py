"""Writing down the calls that tests make into a project. None of the tests' objects is changed or kept alive."""

import contextlib
import inspect
import weakref
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from readbudget.growing.suite.recipes import Call, Recipe, Value
from readbudget.interpreter.entering import Entrances, Left
from readbudget.interpreter.sending import pickled
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain.counting import counts_paused
from readbudget.reactive.engine.state import CURRENT

_MOST_CALLS_IN_A_TEST = 20  # of one function
_PLENTY = 10  # calls of one function; a further one is kept only if it runs code that none of them did
_MOST_CALLS_IN_A_RECIPE, _MOST_BYTES = 8, 50_000


class Recorded(NamedTuple):
    title: str
    test: str
    call: Call
    ran: frozenset[tuple[str, int]]  # the project's functions, by file and line
    cost: int  # in calls of any function


@dataclass
class Recording:
    calls: dict[str, list[Recorded]] = field(default_factory=dict)  # by title
    uncopied: dict[str, str] = field(default_factory=dict)  # with the reason


class Listener:
    def __init__(self, is_projects: Callable[[str], bool]) -> None:
        self.recording = Recording()
        self._is_projects = is_projects
        self._built: dict[int, tuple[Callable[[], object], Call]] = {}  # by the id of the object

    @contextlib.contextmanager
    def watching(self, test: str) -> Iterator[None]:
        self._test, self._made = test, Counter[int]()
        with Entrances(self._is_projects, self._entered):
            yield

    def _entered(self, code: CodeType, module: Mapping[str, Any], given: Mapping[str, Any]) -> Left | None:
        self._made[id(code)] += 1
        # Copying a pattern's data would read it.
        if self._made[id(code)] > _MOST_CALLS_IN_A_TEST or CURRENT.get() is not None:
            return None
        try:
            with counts_paused():
                return self._noted(code, module, dict(given))
        except Exception as error:
            reason = describe_error(error.with_traceback(None)).splitlines()[0]
            self.recording.uncopied.setdefault(code.co_qualname, reason)
            return None

    def _noted(self, code: CodeType, module: Mapping[str, Any], given: dict[str, Any]) -> Left | None:
        first, *inner = code.co_qualname.split(".")
        defined = module.get(first)
        for name in inner:
            defined = inspect.getattr_static(defined, name, None)
        is_property = isinstance(defined, property | cached_property)
        function = _function_in(defined, code)
        if function is None or code.co_name in ("__new__", "__del__", "__init_subclass__"):
            return None
        bound = inspect.signature(function, follow_wrapped=False)
        args, kwargs = _arguments(bound, given)
        receiver, attribute = None, ""
        if not inner:
            subject: Recipe = Value("", pickled(defined))
        elif isinstance(defined, staticmethod):
            subject, attribute = Value("", pickled(module[first])), ".".join(inner)
        else:
            (_, receiver), *args = args
            is_new = code.co_name == "__init__"
            subject = self._recipe("self", type(receiver) if is_new else receiver)
            attribute = "" if is_new else code.co_name
        recipes = None if is_property else tuple(self._recipe(*each) for each in args)
        call = Call(subject, attribute, recipes, {key: self._recipe(key, each) for key, each in kwargs.items()})
        return partial(self._left, code.co_qualname, call, receiver)

    def _recipe(self, label: str, value: object) -> Recipe:
        reference, built = self._built.get(id(value), (None, None))
        if reference and built and reference() is value:
            return built
        data = pickled(value)
        if len(data) > _MOST_BYTES:
            raise ValueError(f"{label} is over {_MOST_BYTES:,} bytes")
        return Value("" if issubclass(type(value), type | FunctionType) else label, data)

    def _left(self, title: str, call: Call, receiver: object, result: object, codes: set[CodeType], cost: int) -> None:
        if result is None and call.args is not None:
            call, result = call._replace(is_change=bool(call.attribute) and receiver is not None), receiver
        if call.length < _MOST_CALLS_IN_A_RECIPE and not issubclass(type(result), type):
            with contextlib.suppress(TypeError):  # plain data, which is copied as it is
                self._built[id(result)] = weakref.ref(result), call
        ran = frozenset((code.co_filename, code.co_firstlineno) for code in codes)
        kept = self.recording.calls.setdefault(title, [])
        outline = call.outline
        is_known = any(ran <= each.ran and each.call.outline == outline for each in kept)
        if not is_known and (len(kept) < _PLENTY or ran.difference(*(each.ran for each in kept))):
            kept.append(Recorded(title, self._test, call, ran, cost))


def _function_in(defined: object, code: CodeType) -> FunctionType | None:
    """The function with this code, under any decorators."""
    for _ in range(10):
        if type(defined) is FunctionType and defined.__code__.co_firstlineno == code.co_firstlineno:
            return defined
        inner = (getattr(defined, name, None) for name in ("__wrapped__", "fget", "func"))
        defined = next((each for each in inner if each is not None), None)
    return None


def _arguments(signature: inspect.Signature, given: dict[str, Any]) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
    """The labelled positional arguments, and the keywords. A default may be a sentinel, so it is not copied."""
    parameters = signature.parameters
    labels = [name for name, each in parameters.items() if each.kind <= each.VAR_POSITIONAL]
    has_extras = any(each.kind is each.VAR_POSITIONAL and given[name] for name, each in parameters.items())
    defaults = {name for name, each in parameters.items() if given[name] is each.default}
    needed = [name for name in parameters if name not in defaults or (has_extras and name in labels)]
    bound = inspect.BoundArguments(signature, OrderedDict((name, given[name]) for name in needed))
    return [(labels[min(at, len(labels) - 1)], each) for at, each in enumerate(bound.args)], bound.kwargs
