"""A page's interactions as a `%%patterntest` cell."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from types import FrameType, FunctionType

from readbudget.budgets.literals import literal_source
from readbudget.harness.live import Interaction, LiveRun
from readbudget.interpreter.bytecode import globals_read
from readbudget.interpreter.contents import enclosed_by
from readbudget.measurement.sites import innermost
from readbudget.reactive.patterns.handlers import Handler
from readbudget.report.report import Report
from readbudget_ipy.live.call import Given, PatternCall

_WIDTH = 100


class CellSource:
    """It is made as the page is shown, and notes what `show` was given."""

    def __init__(
        self, caller: FrameType, pattern: Callable[..., object], args: Sequence[object], allow_network: bool
    ) -> None:
        self._call = PatternCall(caller, [pattern, *args])
        self.variables = _Variables(caller.f_globals, [pattern, *args])
        self._notebook = caller.f_globals
        self._mocks = Given.of(caller.f_globals.get("fetch_mocks"))
        self._magic = "%%patterntest --allow-network" if allow_network else "%%patterntest"

    def write(self, run: LiveRun) -> str:
        report, body = run.report(), list(self._body(run))
        mocks = [f"fetch_mocks = {self._call.name_for(self._mocks, 'fetch_mocks')}"] if self._mocks.value else []
        imports = ["from unittest.mock import patch", ""] if any(line.startswith("with ") for line in body) else []
        lines = [self._magic, *self._comments(run), *imports, "from readbudget import mount, patterntest, step", ""]
        lines += [*mocks, _limits(report), "", "", "@patterntest", f"def {report.measurement.tests[0].name}():"]
        return "\n".join([*lines, *(f"    {line}" for line in body)]) + "\n"

    def _body(self, run: LiveRun) -> Iterator[str]:
        """Each part runs with the notebook's variables as they were then."""
        call = self._call.source()
        for patches, group in itertools.groupby(range(len(run.interactions) + 1), self._patches):
            numbers = list(group)
            lines = list(_steps([run.interactions[number - 1] for number in numbers if number]))
            if numbers[0] == 0:  # what is mounted renders at the first `yield`
                ending = "yield step.settle()" if run.interactions or patches else "return []"
                lines = [call if run.mounts_itself else f"mount({call})", *(lines or [ending])]
            if patches:
                lines = [f"with {patches}:  # as the page had it", *(f"    {line}" for line in lines)]
            yield from lines

    def _patches(self, interaction: int) -> str:
        return ", ".join(
            f'patch("{self._notebook.get("__name__")}.{name}", {self._call.name_for(Given.of(value))}'
            + (")" if name in self._notebook else ", create=True)")
            for name, value in self.variables.changed_since(interaction).items()
        )

    def _comments(self, run: LiveRun) -> Iterator[str]:
        yield "# In a notebook that does not call show(), first run: %load_ext readbudget_ipy"
        for name in self._call.made_up:
            yield f"# `{name}` had no name in the notebook, and lasts only as long as this kernel. Define it yourself."
        if run.overlapped:
            yield "# Some interactions began while async work was still under way. A test waits for that work"
            yield "# after each step, so its counts may differ from the page's."


class _Variables:
    """The notebook's variables that a page's code reads. They may be assigned again while the page is in use."""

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


def _limits(report: Report) -> str:
    """An error should not cost the user the limits. The cell will fail on that error, as it should."""
    [test] = report.measurement.tests
    sound = [
        replace(each, incomplete=False, shares=[replace(share, problems=[]) for share in each.shares])
        for each in test.intervals
    ]
    return Report(replace(report.measurement, tests=[replace(test, intervals=sound)]), None).suggest().source


def _steps(interactions: Sequence[Interaction]) -> Iterator[str]:
    for (kind, target, nth, _, rejection), group in itertools.groupby(
        interactions, lambda each: each._replace(values=())
    ):
        values = [literal_source(each.values[0]) if each.values else "" for each in group]
        start = f"yield step.{kind}({literal_source(target)}"
        options = [] if nth is None else [f", nth={nth}"]
        if rejection:  # by a name that the cell need not import
            built_in = next(each for each in rejection.__mro__ if each.__module__ == "builtins")
            options.append(f", raises={built_in.__name__}")
        end = "".join(options) + ")"
        if len(values) == 1:
            yield f"{start}, {values[0]}{end}" if kind == "fill" else start + end
        elif kind == "click":
            yield from (f"for _ in range({len(values)}):", f"    {start}{end}")
        else:  # each keystroke was an interaction
            listed = f"for value in [{', '.join(values)}]:"
            yield from [listed] if len(listed) <= _WIDTH else ["for value in [", *(f"    {v}," for v in values), "]:"]
            yield f"    {start}, value{end}"
