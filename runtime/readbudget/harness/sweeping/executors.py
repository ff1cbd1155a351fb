"""Running the sizes of a sweep on an executor: other processes, threads or a Dask cluster."""

import contextlib
import dataclasses
import io
import marshal
import pickle
import threading
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from types import CodeType

import cloudpickle

from readbudget.errors import UsageError
from readbudget.harness.options import Options, Progress
from readbudget.harness.sweeping.targets import RunAtSize
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.measurement.model import Measurement, Problem
from readbudget.measurement.tracebacks import describe_error
from readbudget.reactive.store import preview
from readbudget.report.report import Report

# A run changes `sys.path` and `sys.modules`, and its time is recorded, so a worker's threads take turns.
_TURN = threading.Lock()


def run_on(
    executor: Executor, run: RunAtSize, sizes: list[float], smallest: float, options: Options
) -> dict[float, Report]:
    if hasattr(executor, "get_executor"):  # a Dask client
        executor = executor.get_executor()
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise UsageError(f"executor must be an executor, such as ProcessPoolExecutor(), not {preview(executor)}.")
    work = run, dataclasses.replace(options, watch=None)
    parcel = work if isinstance(executor, ThreadPoolExecutor) else _pickled(work)

    reports: dict[float, Report] = {}
    if options.watch is not None:
        options.watch(lambda: Progress(f"the sweep, {len(reports)} of {len(sizes)} sizes done", "", 0))
    with contextlib.ExitStack() as leaving:
        futures = {}
        for size in reversed(sizes):  # the longest first
            future = executor.submit(_work_at, parcel, size, smallest)
            leaving.callback(future.cancel)
            futures[future] = size
        for future in as_completed(futures):
            try:
                reports[futures[future]] = future.result()
            except UsageError as error:
                raise UsageError(str(error)) from None
            except Exception as error:
                error.__cause__ = None  # a process pool's holds the worker's whole stack
                problem = Problem("error", f"The executor gave no report: {describe_error(error.with_traceback(None))}")
                reports[futures[future]] = Report(Measurement(problems=[problem]), None)
    return reports


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> object:
        # cloudpickle would drop the file's name, and with it every source line of the reports.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(original_of(value)),)
        return super().reducer_override(value)


def _pickled(work: object) -> bytes:
    parcel = io.BytesIO()
    try:
        _Pickler(parcel).dump(work)
    except Exception as error:
        raise UsageError(
            f"The test cannot be sent to the executor: {error}. Create that object inside the test, or drop executor=."
        ) from None
    return parcel.getvalue()


def _work_at(parcel: bytes | tuple[RunAtSize, Options], size: float, smallest: float) -> Report:
    with _TURN:
        run, options = pickle.loads(parcel) if isinstance(parcel, bytes) else parcel
        run(smallest, options)  # the warm-up, since this worker may be new
        return run(size, options)
