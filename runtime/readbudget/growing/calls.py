"""Making one call of an example, at one size of one shape. This runs in the worker."""

import contextlib
import functools
import io
import math
import random
import sys
from collections import Counter
from collections.abc import Coroutine, Sequence
from traceback import walk_tb
from typing import Any, NamedTuple

from readbudget.growing.memos import Memos
from readbudget.growing.shapes import Example
from readbudget.harness.driving.calling import call_uncounted
from readbudget.harness.sweeping.caches import EmptyCaches
from readbudget.interpreter.caps import Stopped, capped
from readbudget.interpreter.confining import refusals
from readbudget.interpreter.profiling import noting_constants
from readbudget.interpreter.stopwatch import LineWatch, Stopwatch
from readbudget.measurement.counters import SourceLine
from readbudget.measurement.tracebacks import describe_error
from readbudget.plain import sampling
from readbudget.plain.counting import Count
from readbudget.plain.scope import scope_of
from readbudget.plain.work import Work

# *Effort* is counted in turns of a Python loop, roughly. Caps are on effort, so that they are the same on every run.
_TURNS_FOR_A_CALL, _ACCESSES_IN_A_TURN = 100, 16  # into a library such as pandas; inside a built-in function
_EXAMPLES_ALLOWED = 30  # every cap is raised by so many times what the example takes
_LONGEST_EXAMPLE = 20.0  # seconds
TOO_DEEP, REFUSED = "reached the recursion limit", "made a call that is refused"

_open = contextlib.ExitStack()  # the count of this process, which outlasts a job


class Run(NamedTuple):
    work: Work
    effort: int = 0
    seconds: float = 0.0
    outputs: tuple[object, ...] = (None, None, None)  # its result, its arguments as it left them, and what it printed
    raised: str = ""
    left_out: str = ""  # why it does not count
    is_stopped: bool = False  # by a cap on its effort, time or memory
    is_over_effort: bool = False
    path: Sequence[SourceLine] = ()  # where it was stopped, or its slowest line

    @property
    def lines(self) -> Counter[SourceLine]:
        return sum(map(Counter, self.work.lines.values()), Counter())


class Tried(NamedTuple):
    failure: str  # of the example itself
    constants: Sequence[object]  # of the code that it ran
    finisher: str


class Caller:
    """A source is an expression in `n`, for the tuple of the example's values."""

    def __init__(self, example: Example) -> None:
        _open.close()
        self.example = example
        self.overruns = 0  # counted calls that were stopped by their time
        self._wanted = scope_of(example.libraries).wanted
        self._call = self._compiled(", ".join(example.values), example.call)
        self.maker = functools.cache(lambda source: self._compiled("n", source))
        self._caches = EmptyCaches()
        self._count: Count | None = None
        self._has_paths = False
        self._most_effort = math.inf
        self._finisher = ""
        self._uncounted: dict[str, None] = {}
        self._usual = Run(Work())
        self._memos: Memos | None = None
        self._run_example()  # for its imports, and its caches
        self._caches.spare_the_filled()
        self._memos = Memos(example.names.objects.values())

    def _compiled(self, parameters: str, source: str) -> Any:
        """It has this file's name, and so is not counted."""
        return eval(compile(f"lambda {parameters}: {source}", __file__, "eval"), dict(self.example.names.objects))

    def call(self, *values: object) -> object:
        started = self._call(*values)
        result = call_uncounted(lambda: started, (), {})
        if result is not started:
            self._finisher = "asyncio.run" if isinstance(started, Coroutine) else "list"
        return result

    def try_example(self) -> Tried:
        constants: dict[object, None] = {}
        with noting_constants(self._wanted, constants):
            run = self._run_example()
        return Tried(run.left_out or (run.raised and f"raised {run.raised}"), list(constants), self._finisher)

    def _run_example(self) -> Run:
        return self._run(self.example.source, 0, _LONGEST_EXAMPLE, Stopwatch())

    def counted(self, source: str, size: int, seconds: float, most_effort: int, paths: bool = False) -> Run:
        if self._count is None or paths != self._has_paths:
            self.stop_counting()
            self._count = _open.enter_context(Count(self.example.libraries, watch=self._stop_at_cap, paths=paths))
            self._has_paths = paths
            self._run_example()  # its functions get their counters
            self._usual = self._run_example()
        run = self._run(source, size, seconds, Stopwatch(), most_effort + _EXAMPLES_ALLOWED * self._usual.effort)
        self.overruns += run.is_stopped and not run.is_over_effort
        return run

    def _stop_at_cap(self) -> None:
        if _effort() > self._most_effort:
            raise Stopped("did too much work")

    def timed(self, source: str, size: int, seconds: float, by_line: bool = False) -> Run:
        self.stop_counting()
        return self._run(source, size, seconds, LineWatch(self._wanted) if by_line else Stopwatch())

    def stop_counting(self) -> list[str]:
        """Returns the user's functions that have run and could not be counted, each with the reason."""
        for each in self._count.uncounted if self._count else ():
            self._uncounted[f"{each.name} ({each.reason})"] = None
        self._count = None
        _open.close()
        return list(self._uncounted)

    def _run(self, source: str, size: int, seconds: float, watch: Stopwatch, most_effort: float = math.inf) -> Run:
        try:
            with capped(_LONGEST_EXAMPLE):
                values = self.maker(source)(size)
        except (Exception, Stopped) as error:
            return Run(Work(), left_out=f"could not be built: {_in_brief(error)}")
        self._start_afresh()
        run, result, printed = Run(Work()), None, io.StringIO()
        seconds = min(seconds + _EXAMPLES_ALLOWED * self._usual.seconds, _LONGEST_EXAMPLE)
        try:
            with capped(seconds), contextlib.redirect_stdout(printed), watch:
                try:
                    self._most_effort = most_effort
                    result = self.call(*values)
                finally:
                    self._most_effort = math.inf
                    lap = watch.lap()
                    run = run._replace(seconds=lap.seconds, path=lap.path)
        except (Stopped, MemoryError) as stop:
            why = str(stop) if isinstance(stop, Stopped) else "ran out of memory"
            run = run._replace(left_out=why, is_stopped=not why.startswith("waited"), path=self._path_of(stop))
        except RecursionError:  # from here on the cost is flat, which says nothing of its growth
            run = run._replace(left_out=TOO_DEEP)
        except BaseException as error:
            run = run._replace(raised=_in_brief(error) if size else describe_error(error, self.example.cell))
        if refusals:
            run = run._replace(left_out=f"{REFUSED}: {refusals[0]}", is_stopped=False)
        if self._count:
            run = run._replace(effort=_effort(), is_over_effort=_effort() > most_effort, work=self._count.take())
        return run._replace(outputs=(result, values, printed.getvalue()))

    def _start_afresh(self) -> None:
        self._caches.empty_the_changed()
        if self._memos:
            self._memos.forget()
        random.seed(0)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(0)
        refusals.clear()
        if self._count:
            self._count.take()

    def _path_of(self, error: BaseException) -> list[SourceLine]:
        lines = ((frame.f_code, line) for frame, line in walk_tb(error.__traceback__))
        path = (SourceLine(code.co_filename, line, code.co_qualname) for code, line in lines)
        return [each for each in dict.fromkeys(path) if self._wanted(each.filename)]


def _effort() -> int:
    """Since the count was last taken. Its samplers know that without every line's counter being read."""
    priced = sampling.PRICED["accesses"].position // _ACCESSES_IN_A_TURN
    calls = sampling.PRICED["calls"].position * _TURNS_FOR_A_CALL
    return sampling.STARTS.position + sampling.TICKS.position + priced + calls


def _in_brief(error: BaseException) -> str:
    return describe_error(error.with_traceback(None)).splitlines()[0][:200]
