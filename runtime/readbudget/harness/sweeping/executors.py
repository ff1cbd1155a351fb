"""Making a sweep's runs on an executor: other processes, threads or a Dask cluster."""

import contextlib
import dataclasses
import pickle
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from operator import methodcaller
from typing import TypeVar

from readbudget.analysis.growth.timing import Times
from readbudget.errors import UsageError
from readbudget.harness.sweeping.bench import Bench
from readbudget.interpreter.sending import pickled
from readbudget.measurement.model import Measurement, Problem
from readbudget.measurement.progress import Progress, unwatched
from readbudget.measurement.tracebacks import describe_error
from readbudget.reactive.store import preview
from readbudget.report.report import Report

T = TypeVar("T")

# A run changes `sys.path` and `sys.modules`, and is timed, so a worker's threads take turns.
_TURN = threading.Lock()


class Workers:
    """It does what a `Bench` does. Each task has a bench of its own, since its worker may be new."""

    def __init__(self, executor: Executor, bench: Bench) -> None:
        if hasattr(executor, "get_executor"):  # a Dask client
            executor = executor.get_executor()
        if isinstance(executor, type) or not hasattr(executor, "submit"):
            raise UsageError(f"executor must be an executor, such as ProcessPoolExecutor(), not {preview(executor)}.")
        self._executor = executor
        self._watch = bench.options.watch
        bench = dataclasses.replace(bench, options=dataclasses.replace(bench.options, watch=unwatched))
        try:
            self._parcel = bench if isinstance(executor, ThreadPoolExecutor) else pickled(bench)
        except Exception as error:
            remedy = "Create that object inside the test, or drop executor=."
            raise UsageError(f"The test cannot be sent to the executor: {error}. {remedy}") from None

    def count(self, sizes: Sequence[float]) -> dict[float, Report]:
        return self._side_by_side("count", sizes)

    def count_if_possible(self, sizes: Sequence[float]) -> dict[float, Report]:
        return self._side_by_side("count_if_possible", sizes)

    def time(self, sizes: Sequence[float], rounds: int) -> dict[float, Times]:
        return self._in_one_task(methodcaller("time", sizes, rounds))

    def find_slowest_lines(self, sizes: Sequence[float]) -> dict[float, Times]:
        return self._in_one_task(methodcaller("find_slowest_lines", sizes))

    def _in_one_task(self, job: Callable[[Bench], dict[float, Times]]) -> dict[float, Times]:
        """Times can be compared only if one worker took them all."""
        try:
            return self._executor.submit(_work, self._parcel, job).result()
        except Exception:
            return {}

    def _side_by_side(self, method: str, sizes: Sequence[float]) -> dict[float, Report]:
        reports: dict[float, Report] = {}
        self._watch(lambda: Progress(f"the sweep, {len(reports)} of {len(sizes)} sizes done"))
        with contextlib.ExitStack() as leaving:
            futures = {}
            for size in reversed(sizes):  # the longest first
                future = self._executor.submit(_work, self._parcel, methodcaller(method, [size]))
                leaving.callback(future.cancel)
                futures[future] = size
            for future in as_completed(futures):
                try:
                    reports |= future.result()
                except UsageError as error:
                    raise UsageError(str(error)) from None
                except Exception as error:
                    error.__cause__ = None  # a process pool's holds the worker's whole stack
                    message = f"The executor gave no report: {describe_error(error.with_traceback(None))}"
                    reports[futures[future]] = Report(Measurement(problems=[Problem("error", message)]), None)
        return dict(sorted(reports.items()))


def _work(parcel: bytes | Bench, job: Callable[[Bench], T]) -> T:
    with _TURN, pickle.loads(parcel) if isinstance(parcel, bytes) else parcel as bench:
        return job(bench)
