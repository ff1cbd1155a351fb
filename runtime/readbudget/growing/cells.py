"""Growing the variables of a notebook cell, which is run in the worker as if it were a function of them."""

import ast
import copy
from collections.abc import Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any

from readbudget.analysis.growth.fit import shortfall
from readbudget.analysis.growth.timing import duration
from readbudget.errors import UsageError
from readbudget.growing.counting import totals
from readbudget.growing.curves import STEEP, exponent, extrapolated, fit_of
from readbudget.growing.findings import Growth
from readbudget.growing.funnel import Search
from readbudget.growing.shapes import Example, Shape
from readbudget.growing.timing import confirm
from readbudget.growing.worker import Worker, WorkerFailed
from readbudget.growing.writing import Names, is_large, length_of, sample_of
from readbudget.interpreter.awaiting import wait
from readbudget.interpreter.bytecode import is_coroutine
from readbudget.interpreter.sending import pickled
from readbudget.interpreter.source import lines_of
from readbudget.measurement.progress import shown_progress
from readbudget.measurement.syntax import last_written
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain.counting import Count
from readbudget.plain.scope import Libraries, scope_of
from readbudget.plain.tallies import open_tallies

_LARGE_TEXT = 10_000
_MOST_SENT = 300_000  # rows of a large variable
_SMALL_SAMPLE = 20
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60}


class CellFunction:
    """Called with values for its variables, it runs in a copy of the notebook's globals, and returns its results."""

    def __init__(self, filename: str, namespace: dict[str, Any], variables: Sequence[str]) -> None:
        self._variables = variables
        self._code = compile(_tree_of(filename), filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        names = [node for node in ast.walk(_tree_of(filename)) if isinstance(node, ast.Name)]
        assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        self._results = sorted(assigned & last_written(_tree_of(filename)))
        if any(node.id == "get_ipython" for node in names):
            raise UsageError("--grow runs the cell outside the kernel, so it cannot hold a magic or a shell command.")
        used = sorted({node.id for node in names}.intersection(namespace).difference(variables))
        # What an earlier run left in a variable that the cell sets, such as a closed file, is hardly needed.
        self._used = {name: namespace[name] for name in used if name not in assigned or _can_go(namespace[name])}
        # The functions of one notebook arrive sharing their globals, which is where they look for the variables.
        self._neighbour = FunctionType((lambda: None).__code__, namespace)
        self._start: dict[str, object] = {}
        self._counted: CodeType | None = None

    def __call__(self, *values: object) -> list[object]:
        namespace, filename = self._neighbour.__globals__, self._code.co_filename
        self._start = self._start or {"display": lambda *values, **options: None, **namespace, **self._used}
        namespace.update({name: _fresh(value) for name, value in self._start.items()})
        namespace.update(zip(self._variables, values, strict=True))
        if open_tallies and self._counted is None:
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            self._counted = Count().compile(_tree_of(filename), filename, "exec", flags, namespace)
        started = eval(self._counted if open_tallies and self._counted else self._code, namespace)
        if is_coroutine(self._code):
            wait(started)
        return [namespace.get(name) for name in self._results]


def _tree_of(filename: str) -> ast.Module:
    """The cell's value is assigned to `_`, so that it is a part of the result."""
    try:
        tree = ast.parse("".join(lines_of(filename)), filename)
    except SyntaxError as error:
        raise UsageError(describe_error(error.with_traceback(None), filename)) from None
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.copy_location(ast.Assign([ast.Name("_", ast.Store())], last.value), last)
    return ast.fix_missing_locations(tree)


def _can_go(value: object) -> bool:
    try:
        return bool(pickled(value))
    except Exception:
        return False


def _fresh(value: object) -> object:
    """One run must not find what another has added to a collection."""
    return copy.copy(value) if isinstance(value, list | dict | set) and not is_large(value) else value


def grow_cell(filename: str, namespace: dict[str, Any], variables: Sequence[str], libraries: Libraries) -> Growth:
    """`filename` is the name under which the cell's source is known."""
    if missing := [name for name in variables if name not in namespace]:
        raise UsageError(f"--grow takes variables that an earlier cell has set, and {missing[0]!r} is not one.")
    names, values = Names(), {name: namespace[name] for name in variables}
    names.taken.update(values)
    call = f"{names.name(CellFunction(filename, namespace, list(values)), 'cell')}({', '.join(values)})"
    lengths = {name: length for name, value in values.items() if (length := _length_if_large(value))}
    shapes = [_sampling(values, lengths, names)] if lengths else None
    values |= {name: sample_of(values[name], _SMALL_SAMPLE) for name in lengths}
    full = max(lengths.values(), default=0)
    example = Example("this cell", call, values, names, scope_of(libraries).libraries, filename)
    with Worker() as worker, shown_progress() as watch:
        search = Search(example, worker, shapes)
        result = search.run(watch)
        try:
            result.summary = _summary(result, search, full)
        except WorkerFailed as error:
            result.problems = [*result.problems, f"The cell could not be timed. {error}"]
    return result


def _length_if_large(value: object) -> int:
    if isinstance(value, str | bytes):
        return len(value) if len(value) > _LARGE_TEXT else 0
    return length_of(value) if is_large(value) else 0


def _sampling(values: Mapping[str, object], lengths: Mapping[str, int], names: Names) -> Shape:
    """The first `n` rows of the longest variable, and the same share of each other that is large."""
    full = max(lengths.values())
    sources = [names.source(value) if name not in lengths else "" for name, value in values.items()]
    for at, (name, value) in enumerate(values.items()):
        if name in lengths:
            sent = names.name(value if lengths[name] <= _MOST_SENT else sample_of(value, _MOST_SENT, is_copied=False))
            size = "n" if lengths[name] == full else f"1 + n * {lengths[name]} // {full}"
            sources[at] = f"{names.name(sample_of)}({sent}, {size})"
    longest = values[max(lengths, key=lengths.__getitem__)]
    unit = "characters" if isinstance(longest, str | bytes) else "rows" if hasattr(longest, "shape") else "items"
    words = f"the first {unit} of {' and '.join(lengths)}"
    return Shape(words, f"({', '.join(sources)},)", unit, 1, min(full, _MOST_SENT))


def _summary(result: Growth, search: Search, full: int) -> str:
    """The growth of the whole cell, in the shape that costs it most. `full` is the size of a variable that is large."""
    ran = {shape: each for shape, each in search.screened.items() if not each.left_out and not each.raised}
    if result.found:
        shape, growth, seconds = result.found[0].shape, result.found[0].growth, result.found[0].seconds
    elif ran and not result.problems:
        shape = max(ran, key=lambda each: (ran[each].is_output_bound, each.unit != "characters", ran[each].effort))
        if shape in search.timed:  # and cleared
            growth, seconds = "linear", search.timed[shape].seconds
        else:
            sizes = {min(max(1, ran[shape].size * 2**power // 4), shape.largest) for power in range(4)}
            counts = search.worker.ask(totals, shape, sorted(sizes))
            growth = "unknown" if shortfall(list(counts)) else fit_of(counts).growth
            seconds = search.worker.ask(confirm, shape, counts if ran[shape].is_output_bound else {}).seconds
    else:
        return ""
    if not seconds:
        return f"Its growth is {growth}."
    size = max(seconds)
    summary = f"Its growth is {growth}. It took {duration(seconds[size])} at {shape.size_in_words(size)}"
    if size >= full:
        return f"{summary}."
    # Until a square shows in the time, there is no telling how much it will add.
    is_hidden = bool(result.found) and exponent(seconds) < STEEP
    about = "at least" if is_hidden else "about"
    estimate = _long_duration(extrapolated(seconds, full, "linear" if is_hidden else growth))
    return f"{summary}, and would take {about} {estimate} at the full {shape.size_in_words(full)}."


def _long_duration(seconds: float) -> str:
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), "")
    return duration(seconds / _UNITS[unit]).replace(" s", f" {unit}") if unit else duration(seconds)
