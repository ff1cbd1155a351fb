"""The fresh process in which every call is made. Run as a module, this file is that process."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import IO, Concatenate, ParamSpec, TypeVar, cast

from readbudget.errors import UsageError
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.caps import capped, start_capping
from readbudget.interpreter.modules import module_files
from readbudget.interpreter.sending import pickled
from readbudget.measurement.tracebacks import describe_error

P = ParamSpec("P")
T = TypeVar("T")
Kept = TypeVar("Kept")

MOST_BYTES = 3 * 2**30
_LONGEST_JOB = 120  # seconds of CPU time
_STEADY = {"PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


class WorkerFailed(Exception):
    """A job raised an error, or the worker died in it. The message says which."""


class Worker(contextlib.AbstractContextManager["Worker"]):
    """It starts on its first job, starts again if a job kills it, and is killed as its `with` block ends."""

    def __init__(self) -> None:
        self._running = contextlib.ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self._making = b""
        self._is_made = self._is_killed = False

    def __exit__(self, *error: object) -> None:
        self._process, self._is_made = None, False
        self._running.close()

    def kill(self) -> None:
        """From another thread: the job that is running fails, and so does every later one."""
        self._is_killed = True
        if (process := self._process) is not None:
            process.kill()

    def keep(self, make: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Have the worker keep `make(*args)` for `ask`, in place of what it kept before."""
        self._making, self._is_made = _parcel("keep", make, args, kwargs), False

    def ask(self, method: Callable[Concatenate[Kept, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a method of the kept object."""
        if not self._is_made:
            self._exchange(self._making)
            self._is_made = True
        return cast(T, self._exchange(_parcel("ask", method, args, kwargs)))

    def _start(self) -> subprocess.Popen[bytes]:
        folder = self._running.enter_context(tempfile.TemporaryDirectory(prefix="readbudget-grow-"))
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        process = subprocess.Popen(
            [sys.executable, "-B", "-P", "-m", __name__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _STEADY | {"PYTHONPATH": path, "TMPDIR": folder, "MPLBACKEND": "agg"},
            start_new_session=True,  # an interrupt is for this process, which then kills the worker
        )
        self._running.enter_context(contextlib.suppress(BrokenPipeError))
        self._running.enter_context(process)
        self._running.callback(process.kill)
        _send(process.stdin, pickle.dumps(_users_modules()))
        return process

    def _exchange(self, parcel: bytes) -> object:
        if self._is_killed:
            raise WorkerFailed("The worker was stopped.")
        process = self._process = self._process or self._start()
        try:
            _send(process.stdin, parcel)
            reply = _receive(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.__exit__()
            raise WorkerFailed(f"The worker process ended, with status {process.returncode}.") from None
        result, failure = pickle.loads(reply)
        if failure:
            raise WorkerFailed(failure)
        return result


def _parcel(*job: object) -> bytes:
    try:
        return pickled(job)
    except Exception as error:
        raise UsageError(
            f"The example cannot be copied to another process: {error}. "
            "Create that object inside the function, or grow a function that does not use it."
        ) from None


def _users_modules() -> dict[str, str]:
    """Some were loaded from a file that is not on the path, as pytest's tests may be."""
    return {
        name: os.path.abspath(file)
        for name, file in module_files().items()
        if file.endswith(".py") and author_of(file) == USER
        if name.rpartition(".")[2] in (os.path.basename(file)[:-3], os.path.basename(os.path.dirname(file)))
    }


def _send(pipe: IO[bytes] | None, parcel: bytes) -> None:
    assert pipe is not None
    pickle.dump(parcel, pipe)
    pipe.flush()


def _receive(pipe: IO[bytes] | None) -> bytes:
    assert pipe is not None
    return cast(bytes, pickle.load(pipe))


def _serve(folder: str) -> None:
    from readbudget.interpreter.confining import confine

    jobs, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    start_capping(MOST_BYTES)
    confine(folder, pickle.loads(_receive(jobs)))
    kept = None
    while jobs.peek(1):
        try:
            parcel = _receive(jobs)
            with capped(_LONGEST_JOB):
                verb, job, args, kwargs = pickle.loads(parcel)
                if verb == "keep":
                    kept, result = job(*args, **kwargs), None
                else:
                    result = job(kept, *args, **kwargs)
            reply = pickled((result, ""))
        except BaseException as error:
            reply = pickled((None, describe_error(error)))
        _send(replies, reply)
    os._exit(0)  # its parent has gone, and no thread of the user's may keep it alive


if __name__ == "__main__":
    _serve(sys.argv[1])
