"""Counting and timing the shapes of one example. All of this runs in the worker."""

import contextlib
import io
import math
import random
import sys
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from traceback import walk_tb
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from readbudget.analysis.growth.sweep import Sweep
from readbudget.analysis.growth.timing import Trail
from readbudget.growing.causes import Cause, causes_of
from readbudget.growing.curves import bend, exponent, power_of
from readbudget.growing.item_shapes import EACH
from readbudget.growing.shapes import Example, Shape
from readbudget.harness.driving.calling import call_uncounted
from readbudget.harness.options import Options
from readbudget.harness.sweeping.caches import EmptyCaches
from readbudget.harness.sweeping.sweeps import sweep_over
from readbudget.harness.sweeping.targets import trail_of
from readbudget.interpreter.caps import Stopped, capped
from readbudget.interpreter.confining import refusals
from readbudget.interpreter.memory import referents
from readbudget.interpreter.profiling import noting_constants
from readbudget.interpreter.stopwatch import LineWatch, Position, Stopwatch
from readbudget.measurement.counters import SourceLine
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain import sampling
from readbudget.plain.counting import Count
from readbudget.plain.scope import scope_of
from readbudget.plain.work import Work

# A *step* is about one turn of a Python loop. Budgets are in steps, so that they are the same on every run.
_SCREEN_STEPS, _RECHECK_STEPS = 300_000, 150_000
_STEPS_FOR_A_CALL, _ACCESSES_IN_A_STEP = 100, 16  # into a library such as pandas; inside a built-in function
_EXAMPLE_SECONDS, _COUNTED_SECONDS, _SCREEN_SECONDS, _TIMED_SECONDS = 20.0, 2.0, 0.3, 8.0
STEEP = 1.35  # n log n has an exponent of about 1.15
_TELLING_COUNT = 20
_PLAINLY_LINEAR, _PLAINLY_STEEP = 1.15, 1.6
_TIMEABLE, _LONG_ENOUGH, _LONG, _LONGEST = 0.002, 0.1, 1.0, 2.5  # seconds

_open = contextlib.ExitStack()  # the count of this process, which outlasts a job


class Run(NamedTuple):
    """One call."""

    work: Work
    steps: int = 0
    seconds: float = 0.0
    outputs: tuple[object, ...] = ()  # its result, its arguments as it left them, and what it printed
    raised: str = ""
    left_out: str = ""  # why it does not count
    is_stopped: bool = False
    path: Sequence[Position] = ()  # where it was stopped, or its slowest line

    @property
    def lines(self) -> Counter[SourceLine]:
        return sum(map(Counter, self.work.lines.values()), Counter())


class Tried(NamedTuple):
    failure: str  # of the example itself
    constants: Sequence[object] = ()  # of the code that it ran
    finisher: str = ""


class Screened(NamedTuple):
    steep: dict[SourceLine, float]  # with a measure of how soon each will matter
    steps: int
    size: int = 0  # the largest that ran
    raised: str = ""
    left_out: str = ""
    was_stopped: bool = False
    is_output_bound: bool = False  # some lines curve upward, but no faster than the result


class Rechecked(NamedTuple):
    causes: list[Cause]
    steps: int


class Timed(NamedTuple):
    seconds: dict[int, float]
    is_steep: bool | None  # None if it was stopped before that could be told

    @property
    def is_telling(self) -> bool:
        """Whether the calls got long enough for another shape to be unlikely to say otherwise."""
        return max(self.seconds.values(), default=0) > _LONG / 2


class Trials:
    def __init__(self, example: Example) -> None:
        _open.close()
        self._example = example
        self._wanted = scope_of(example.libraries).wanted
        self._call = self._compiled(", ".join(example.values), example.call)
        self._makers: dict[str, Callable[[int], tuple[object, ...]]] = {}
        self._caches = EmptyCaches()
        self._count: Count | None = None
        self._has_paths = False
        self._most_steps = math.inf
        self._overruns = 0
        self._finisher = ""
        self._uncounted: dict[str, None] = {}
        self._run(example.source, 0, _EXAMPLE_SECONDS, Stopwatch())  # for its imports, and its caches
        self._caches.spare_the_filled()

    def _compiled(self, parameters: str, source: str) -> Any:
        """It has this file's name, and so is not counted."""
        return eval(compile(f"lambda {parameters}: {source}", __file__, "eval"), dict(self._example.names.objects))

    def _maker(self, source: str) -> Callable[[int], tuple[object, ...]]:
        return self._makers.get(source) or self._makers.setdefault(source, self._compiled("n", source))

    # One call

    def _finished(self, *values: object) -> object:
        started = self._call(*values)
        result = call_uncounted(lambda: started, (), {})
        if result is not started:
            self._finisher = "asyncio.run" if isinstance(started, Coroutine) else "list"
        return result

    def _run(self, source: str, size: int, seconds: float, watch: Stopwatch, most_steps: float = math.inf) -> Run:
        printed, count = io.StringIO(), self._count
        self._caches.empty_the_changed()
        random.seed(0)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(0)
        try:
            with capped(_EXAMPLE_SECONDS):
                values = self._maker(source)(size)
        except (Exception, Stopped) as error:
            return Run(Work(), left_out=f"could not be built: {_in_brief(error)}")
        refusals.clear()
        run, result = Run(Work()), None
        if count:
            count.take()
        try:
            with capped(seconds), contextlib.redirect_stdout(printed), watch:
                try:
                    self._most_steps = most_steps
                    result = self._finished(*values)
                finally:
                    self._most_steps = math.inf
                    lap = watch.lap()
                    run = run._replace(seconds=lap.seconds, path=lap.path)
        except (Stopped, MemoryError) as stop:
            places = (
                Position(at.f_code.co_filename, line, at.f_code.co_qualname) for at, line in walk_tb(stop.__traceback__)
            )
            path = list(dict.fromkeys(each for each in places if self._wanted(each.filename)))
            why = str(stop) if isinstance(stop, Stopped) else "ran out of memory"
            run = run._replace(left_out=why, is_stopped=not why.startswith("waited"), path=path)
        except BaseException as error:
            run = run._replace(raised=_in_brief(error) if size else describe_error(error))
        if refusals:
            run = run._replace(left_out=f"called {refusals[0]}", is_stopped=False)
        if count:
            run = run._replace(steps=_steps(), work=count.take())
        return run._replace(outputs=(result, values, printed.getvalue()))

    def _counted(self, source: str, size: int, most_steps: int, paths: bool = False) -> Run:
        if self._count is None or paths != self._has_paths:
            self._stop_counting()
            self._count = _open.enter_context(Count(self._example.libraries, watch=self._stop_at_cap, paths=paths))
            self._has_paths = paths
            self._run(self._example.source, 0, _EXAMPLE_SECONDS, Stopwatch())  # its functions get their counters
        # Work that is not counted, such as a regular expression's, may overrun in one shape after another.
        seconds = max(_SCREEN_SECONDS, _COUNTED_SECONDS / 2**self._overruns) if size and not paths else _EXAMPLE_SECONDS
        run = self._run(source, size, seconds, Stopwatch(), most_steps)
        self._overruns += run.is_stopped and run.steps <= most_steps
        return run

    def _stop_at_cap(self) -> None:
        if self._most_steps < math.inf and _steps() > self._most_steps:
            raise Stopped("did too much work")

    def _timed(self, shape: Shape, size: int, seconds: float, watch: Stopwatch | None = None) -> Run:
        self._stop_counting()
        return self._run(shape.source, size, seconds, watch or Stopwatch())

    def _stop_counting(self) -> None:
        self.uncounted()
        self._count = None
        _open.close()

    def uncounted(self) -> list[str]:
        """The user's functions that ran and could not be counted, each with the reason."""
        self._uncounted |= (
            {f"{each.name} ({each.reason})": None for each in self._count.uncounted} if self._count else {}
        )
        return list(self._uncounted)

    # The stages of the funnel

    def try_example(self) -> Tried:
        constants: dict[object, None] = {}
        with noting_constants(self._wanted, constants):
            run = self._run(self._example.source, 0, _EXAMPLE_SECONDS, Stopwatch())
        failure = run.left_out or (run.raised and f"raised {run.raised}")
        return Tried(failure, list(constants), self._finisher)

    def screen(self, shape: Shape) -> Screened:
        """Count at three small sizes, and find the lines whose own counts curve upward."""
        is_text = shape.unit in ("characters", "bytes")  # which is paid for in blocks of 64
        base = max(1, min(shape.largest // 4, max(8, (128 if is_text else 32) // shape.scale), 64))
        runs: dict[int, Run] = {}
        for size in (base, 2 * base, 4 * base):
            last = runs[size] = self._counted(shape.source, size, _SCREEN_STEPS)
            if last.left_out:
                break
        steps = sum(run.steps for run in runs.values())
        if was_stopped := last.is_stopped and last.steps > _SCREEN_STEPS:
            runs = self._creep(shape, _SCREEN_STEPS)
            steps += sum(run.steps for run in runs.values()) + _SCREEN_STEPS
        sizes = _three_of([size for size, run in runs.items() if not run.left_out])
        if not sizes:
            return Screened({}, steps, left_out=last.left_out, was_stopped=last.is_stopped)
        runs = {size: runs[size] for size in sizes}
        curved, last = _curved_lines(runs), runs[sizes[-1]]
        steep = {line: bend(own) / (1 + last.steps) for line, own in _beyond_outputs(curved, runs).items()}
        return Screened(steep, steps, sizes[-1], last.raised, "", was_stopped, len(steep) < len(curved))

    def _creep(self, shape: Shape, most_steps: int, paths: bool = False) -> dict[int, Run]:
        """Work that explodes can be followed only in small strides, from a size of 1."""
        runs, size = {}, 1
        while size <= shape.largest and not (run := self._counted(shape.source, size, most_steps, paths)).left_out:
            runs[size], size = run, math.ceil(size * 1.3)
        return runs

    def recheck(self, shape: Shape, screened: Screened) -> Rechecked:
        """Count at larger sizes, since many curves level off."""
        most, runs, size = 20 * _RECHECK_STEPS, {}, max(1, screened.size // 4)
        if screened.was_stopped:
            runs = self._creep(shape, 2 * _SCREEN_STEPS, paths=True)
        while not screened.was_stopped and size <= min(shape.largest, 16 * screened.size):
            if (run := self._counted(shape.source, size, most, paths=True)).left_out:
                break
            runs[size], size = run, 2 * size
            if run.steps > _RECHECK_STEPS and len(runs) > 3:
                break
        steps = sum(run.steps for run in runs.values())
        if not (sizes := _three_of(list(runs))):
            return Rechecked([], steps)
        runs = {size: runs[size] for size in sizes}
        steep = _beyond_outputs({line: own for line, own in _curved_lines(runs).items() if power_of(own) > STEEP}, runs)
        if steep and EACH in shape.source:
            lines = self._counted(_with_wider_integers(shape), sizes[0], most, paths=True).lines
            steep = {line: own for line, own in steep.items() if lines[line] <= 4 * max(own[sizes[0]], _TELLING_COUNT)}
        return Rechecked(causes_of(steep, runs[sizes[-1]].work), steps)

    def screen_by_time(self, shape: Shape) -> Trail | None:
        """The way to the slowest line, if time curves upward at sizes that take a few milliseconds."""
        size, before = max(2, 128 // shape.scale), math.inf
        while size <= shape.largest and size * shape.scale <= 20_000:
            run = self._timed(shape, size, _SCREEN_SECONDS)
            if run.left_out:
                return trail_of(run.path) if run.is_stopped else None
            if run.seconds > _TIMEABLE and before < math.inf:
                if run.seconds < before * 4**STEEP or self._timed(shape, size, _LONG).seconds < before * 4**STEEP:
                    return None
                return trail_of(self._timed(shape, size, _LONG, LineWatch(self._wanted)).path)
            size, before = 4 * size, run.seconds
        return None

    def confirm(self, shape: Shape, size: int, is_counted: bool) -> Timed:
        """Time ever larger sizes, until the growth is plain. With steep counts, only a straight line clears it."""
        seconds: dict[int, float] = {}
        ceiling, stops, is_checked = shape.largest + 1, 0, False
        while size < ceiling and stops < 3:
            run = self._timed(shape, size, _TIMED_SECONDS if seconds and is_counted else _LONGEST)
            if run.left_out:
                ceiling, stops, reached = size, stops + 1, max(seconds, default=0)
                size = (reached + size + 1) // 2 if run.is_stopped else ceiling
                continue
            seconds[size] = run.seconds
            if run.seconds < _TIMEABLE or (run.seconds < _LONG and exponent(seconds) > _PLAINLY_STEEP):
                seconds[size] = min(run.seconds, self._timed(shape, size, _LONGEST).seconds or math.inf)
            took, power = seconds[size], exponent(seconds)
            if not is_counted and took > _TIMEABLE and not is_checked:
                if self._is_excused(shape, seconds):
                    return Timed({}, False)
                is_checked = True
            is_long = took > (_LONG_ENOUGH if power > _PLAINLY_STEEP or not is_counted else _LONG)
            if is_long and (power > STEEP or power < _PLAINLY_LINEAR or took > _LONGEST):
                break
            stride = 4 ** (1 / max(power, 2)) if took > _TIMEABLE / 20 else 2
            size = max(size + 1, min(round(size * stride), shape.largest, (size + ceiling) // 2 if stops else ceiling))
        power, took = exponent(seconds), max(seconds.values(), default=0)
        if stops and took < _LONG_ENOUGH and power <= _PLAINLY_STEEP:
            return Timed(seconds, None)
        if is_counted:
            return Timed(seconds, power >= _PLAINLY_LINEAR)
        return Timed(seconds, power > _PLAINLY_STEEP and took > _LONG_ENOUGH / 2)

    def _is_excused(self, shape: Shape, seconds: Mapping[int, float]) -> bool:
        """Whether its result grows as fast as its time, or its new integers act as quantities."""
        runs = {size: self._timed(shape, size, _LONGEST) for size in _three_of(list(seconds))}
        if runs and _keeps_up(_power_of_outputs(runs), exponent(seconds)):
            return True
        size = max(seconds)
        wider = shape._replace(source=_with_wider_integers(shape))
        return wider != shape and all(self._timed(wider, size, _LONG).seconds > 4 * seconds[size] for _ in range(2))

    def sweep(self, shape: Shape, sizes: Iterable[int], raises: bool) -> Sweep:
        """The one that the test of a finding makes."""

        def call(*values: object) -> object:
            with contextlib.suppress(*[Exception] if raises else []):
                return self._finished(*values)
            return None

        call.__name__ = self._example.title
        self._stop_counting()
        with capped(_EXAMPLE_SECONDS):
            return sweep_over(call, "n", sizes, Options(), self._maker(shape.source), None, self._example.libraries)

    def totals(self, shape: Shape, sizes: Iterable[int]) -> dict[int, int]:
        runs = {size: self._counted(shape.source, size, 20 * _RECHECK_STEPS) for size in sizes}
        return {size: run.lines.total() for size, run in runs.items() if not run.left_out}


def _steps() -> int:
    priced = sampling.PRICED["accesses"].position // _ACCESSES_IN_A_STEP
    calls = sampling.PRICED["calls"].position * _STEPS_FOR_A_CALL
    return sampling.STARTS.position + sampling.TICKS.position + priced + calls


def _in_brief(error: BaseException) -> str:
    return describe_error(error.with_traceback(None)).splitlines()[0][:200]


def _three_of(sizes: Sequence[int]) -> list[int]:
    """The largest, and two more that are well below it."""
    chosen: list[int] = []
    for size in reversed(sizes):
        if not chosen or size * 1.5 <= chosen[0]:
            chosen.insert(0, size)
    return chosen[-3:] if chosen[2:] else []


def _curved_lines(runs: Mapping[int, Run]) -> dict[SourceLine, dict[int, int]]:
    """Those whose counts curve upward, with their counts."""
    by_size = {size: run.lines for size, run in runs.items()}
    telling = {line: count for line, count in by_size[max(runs)].items() if count >= _TELLING_COUNT}
    counts = {line: {size: lines[line] for size, lines in by_size.items()} for line in telling}
    return {line: own for line, own in counts.items() if bend(own) >= max(_TELLING_COUNT, telling[line] / 10)}


def _beyond_outputs(
    curved: dict[SourceLine, dict[int, int]], runs: Mapping[int, Run]
) -> dict[SourceLine, dict[int, int]]:
    outputs = _power_of_outputs(runs) if curved else 0
    return {line: own for line, own in curved.items() if not _keeps_up(outputs, power_of(own))}


def _with_wider_integers(shape: Shape) -> str:
    """A new integer is meant as a name. If it acts as a quantity, a larger one costs more."""
    return shape.source.replace(EACH, "for i in range(8 * n, 9 * n)")


def _keeps_up(outputs: float, cost: float) -> bool:
    return outputs > max(STEEP, 0.75 * cost)


def _power_of_outputs(runs: Mapping[int, Run]) -> float:
    weights = {size: list(map(_weight, run.outputs)) or [0, 0, 0] for size, run in runs.items()}
    curves = [{size: each[at] for size, each in weights.items()} for at in range(3)]
    return max(min(power_of(each), exponent(each) + 0.4) for each in curves)


def _weight(value: object) -> int:
    """Roughly, the bytes that it holds. A list's spare room is left out, since that comes in jumps."""
    weight, seen, waiting = 0, set(), [value]
    while waiting:
        each = waiting.pop()
        weight += 8
        if id(each) not in seen and not isinstance(each, type | ModuleType | FunctionType | BuiltinFunctionType):
            seen.add(id(each))
            if isinstance(each, str | bytes | bytearray):
                weight += len(each)
            elif type(each).__module__.startswith(("numpy", "pandas", "polars")) and hasattr(each, "shape"):
                weight += 8 * math.prod(each.shape)
            else:
                waiting += referents(each)
    return weight
