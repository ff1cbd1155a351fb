"""Which of the user's functions to rewrite: those that name `type` or a listed call, or a variable that holds one."""

from collections import defaultdict
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from weakref import WeakSet

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.contents import enclosed_by, has_import, names_in
from readbudget.interpreter.rewriting.census import Census
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.reactive.store.plain_calls.listed import NAMES, is_users, reads_whole


def is_users_file(filename: str) -> bool:
    return author_of(filename) == USER


_census = Census(is_users_file)
_seen: WeakSet[FunctionType] = WeakSet()
# A notebook or script may set a name after it has defined a function that uses it. So each runtime asks again.
_in_main: defaultdict[CodeType, WeakSet[FunctionType]] = defaultdict(WeakSet)


class Chooser:
    """Each runtime has one. It looks once at each piece of code and each table, however many functions share it."""

    def __init__(self) -> None:
        self._by_code: dict[tuple[CodeType, int], bool] = {}  # with the id of its globals
        self._by_table: dict[int, bool] = {}
        self._has_asked = False

    def newly_chosen(self) -> list[FunctionType]:
        """Those that need hooks, among the functions that have been made since any runtime last asked."""
        if not (new := _census.update()) and self._has_asked:
            return []
        new = [function for function in new if function not in _seen]
        chosen = list(filter(self.needs_hooks, new))
        if not self._has_asked:
            self._has_asked = True
            for code, functions in list(_in_main.items()):
                if (one := next(iter(functions), None)) is None:
                    del _in_main[code]
                elif self._names_a_call(code, one.__globals__):
                    chosen += functions
        for function in set(new).difference(chosen):
            if function.__globals__.get("__name__") == "__main__":
                _in_main[original_of(function.__code__)].add(function)
        self._by_table.clear()  # an id may be used again
        _seen.update(new)
        return chosen

    def needs_hooks(self, function: FunctionType) -> bool:
        code, namespace = original_of(function.__code__), function.__globals__
        if not is_users(code.co_filename, namespace.get("__name__")):
            return False
        if (key := (code, id(namespace))) not in self._by_code:
            self._by_code[key] = self._names_a_call(code, namespace)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        return self._by_code[key] or _any_listed([*defaults, *enclosed_by(function).values()])

    def _names_a_call(self, code: CodeType, namespace: dict[str, object]) -> bool:
        names = names_in(code)
        if "type" in names or not NAMES.isdisjoint(names) or has_import(code):  # an import may bring any call
            return True
        values, modules = [namespace[name] for name in names if name in namespace], set()
        for value in values:
            if type(value) is ModuleType and value not in modules:
                modules.add(value)
                values += map(vars(value).get, vars(value).keys() & names)
        return _any_listed(values) or any(map(self._is_table_of_calls, values))

    def _is_table_of_calls(self, value: object) -> bool:
        if not (type(value) is dict or type(value) is list or type(value) is tuple):
            return False
        if id(value) not in self._by_table:
            self._by_table[id(value)] = _any_listed(value.values() if type(value) is dict else value)
        return self._by_table[id(value)]


def _any_listed(values: Iterable[object]) -> bool:
    return any(map(reads_whole, list(filter(callable, values))))  # a list, since another thread may change the table
