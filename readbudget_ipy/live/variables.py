"""The notebook's variables that a page's code reads. They may be assigned again while the page is in use."""

from collections.abc import Iterable, Iterator
from types import FunctionType

from readbudget.interpreter.bytecode import globals_read
from readbudget.interpreter.contents import enclosed_by
from readbudget.measurement.sites import innermost
from readbudget.reactive.patterns.handlers import Handler


class Variables:
    def __init__(self, notebook: dict[str, object], given: Iterable[object]) -> None:
        """`given` are the pattern and its arguments."""
        self._notebook = notebook
        self._names = sorted(set(self._read_by(given)))
        self._history: dict[int, dict[str, object]] = {}
        self.note(0)

    def note(self, interaction: int) -> None:
        """It is about to begin. Loading the page is number 0."""
        self._history[interaction] = {name: self._notebook[name] for name in self._names if name in self._notebook}

    def changed_since(self, interaction: int) -> dict[str, object]:
        """The values that it began with, of the variables that now hold something else."""
        then = self._history[interaction]
        return {name: value for name, value in then.items() if self._notebook.get(name, self) is not value}

    def _read_by(self, given: Iterable[object]) -> Iterator[str]:
        """Through the notebook's own functions and classes, as far as their code names them."""
        pending, seen = list(given), set()
        for value in pending:
            if id(value) in seen:
                continue
            seen.add(id(value))
            kind = value if isinstance(value, type) else type(value)
            if kind.__module__ == self._notebook.get("__name__"):
                pending += [*vars(kind).values(), *kind.__bases__]
            elif isinstance(value, Handler | property):
                pending.append(value.function if isinstance(value, Handler) else value.fget)
            elif callable(value) and isinstance(function := innermost(value), FunctionType):
                if function.__globals__ is not self._notebook:
                    continue
                yield from (names := set(globals_read(function.__code__)))
                pending += [*map(self._notebook.get, names), *(function.__defaults__ or ())]
                pending += enclosed_by(function).values()
