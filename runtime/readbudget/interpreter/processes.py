"""Hearing of what goes to another process: a job, a pickle, a fork or a command. No module is imported for that."""

import functools
import importlib.util
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from readbudget.interpreter.disguises import Method, MethodPatches
from readbudget.interpreter.pickles import functions_in
from readbudget.interpreter.rewriting.hidden import hidden

Sent = Callable[..., Iterable[object]]
"""Given the arguments of a method, it gives what that is about to send."""

_PYTHON = re.compile(r"python[\d.]*w?(\.exe)?")
_SMALL = 2**16  # bytes


class Program(NamedTuple):
    """A file that a new Python is told to run."""

    name: str
    filename: str


def _given_to_pool(pool: object, /, func: object = None, *others: object, **options: object) -> list[object]:
    return [] if isinstance(pool, sys.modules["multiprocessing.pool"].ThreadPool) else [func]


def _given_to_executor(executor: object, function: object = None, /, *args: object, **kwargs: object) -> list[object]:
    return [function]


def _held_by_process(process: Any, /, *args: object, **kwargs: object) -> list[object]:
    held = vars(process)  # a process that has run has dropped them
    return [type(process).run, held.get("_target"), *held.get("_args", ()), *held.get("_kwargs", {}).values()]


def _written(connection: object, data: object = b"", /, *args: object, **kwargs: object) -> Iterable[object]:
    return functions_in(data)


def _partly_written(socket: Any, data: object = b"", /, *args: object, **kwargs: object) -> Iterable[object]:
    """A socket that does not block takes one buffer's worth, and is then offered all the rest again."""
    if isinstance(data, bytes | bytearray | memoryview) and len(data) > _SMALL and socket.gettimeout() is not None:
        module = sys.modules["socket"]
        return functions_in(data, _SMALL + socket.getsockopt(module.SOL_SOCKET, module.SO_SNDBUF))
    return functions_in(data)


def _run_by_python(popen: object, command: Any, *others: Any) -> Iterator[Program]:
    """Only a command of the form `python [options] file` or `python [options] -m module` says what it will run."""
    if not isinstance(command, str | list | tuple):  # an iterator could be read only once
        return
    try:
        words = iter(shlex.split(command) if isinstance(command, str) else [*map(os.fsdecode, command)])
        folder = Path(os.fsdecode(others[4] or ""))
    except (TypeError, ValueError):
        return
    for word in words if _PYTHON.fullmatch(Path(next(words, "")).name) else ():
        if word in ("-W", "-X"):
            next(words, "")
        elif re.fullmatch(r"-[a-zA-Z]*m", word):
            module = next(words, "")
            yield from (Program(f"python -m {module}", file) for file in _file_of(module.partition(".")[0], folder))
            return
        elif re.match(r"-$|-[a-bd-zA-VYZ]*[cm]", word):
            return
        elif not word.startswith("-"):
            yield Program(f"python {word}", str((folder / word).absolute()))
            return


def _file_of(package: str, folder: Path) -> list[str]:
    nearby = (folder / f"{package}.py", folder / package / "__init__.py", folder / package / "__main__.py")
    if found := [str(each.absolute()) for each in nearby if each.is_file()]:
        return found[:1]
    if package in sys.modules or not package.isidentifier():
        return list(filter(None, [getattr(sys.modules.get(package), "__file__", None)]))
    spec = importlib.util.find_spec(package)
    return [spec.origin] if spec and spec.origin and spec.has_location else []


POOL_METHODS = ("apply_async", "_map_async", "imap", "imap_unordered")  # the others call these
_DOORS: dict[Sent, list[Method]] = {
    _held_by_process: [Method("multiprocessing.process", "BaseProcess", "start")],
    _given_to_executor: [Method("concurrent.futures.process", "ProcessPoolExecutor", "submit")],
    _given_to_pool: [Method("multiprocessing.pool", "Pool", name) for name in POOL_METHODS],
    _written: [
        Method("multiprocessing.connection", "Connection", "_send_bytes"),
        Method("multiprocessing.connection", "PipeConnection", "_send_bytes"),
        Method("socket", "socket", "sendall"),
    ],
    _partly_written: [Method("socket", "socket", "send"), Method("ssl", "SSLSocket", "send")],
    _run_by_python: [Method("subprocess", "Popen", "_execute_child")],
}


class Departures:
    """Tells `hear` of each job as it is handed over, and of the functions in each pickle as it is sent.

    Pickles alone would not do, since a fork needs none, and a pool makes them later, in a thread of its own.
    """

    def __init__(self, hear: Callable[[object], None]) -> None:
        self._hear = hear
        self._patches = [MethodPatches(each, functools.partial(self._telling, sent)) for sent, each in _DOORS.items()]

    def watch(self, on: bool) -> None:
        """It covers the modules that are imported, so call it again after an import."""
        for each in self._patches:
            each.watch(on)
        # What a spawned process is started with goes through a file.
        if pickler := getattr(sys.modules.get("multiprocessing.reduction"), "ForkingPickler", None):
            if on and not hasattr(pickler, "reducer_override"):
                pickler.reducer_override = self._pickling
            elif not on and getattr(pickler, "reducer_override", None) == self._pickling:
                del pickler.reducer_override

    def _telling(self, sent: Sent, original: Callable[..., object]) -> Callable[..., object]:
        @hidden
        def send(*args: object, **options: object) -> object:
            for each in sent(*args, **options):
                self._hear(each)
            return original(*args, **options)

        return send

    def _pickling(self, value: object) -> object:
        if not issubclass(type(value), type):  # a class goes along with each of its objects, as data
            self._hear(value)
        return NotImplemented
