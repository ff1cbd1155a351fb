"""Hearing of what goes to another process: a job or a pickle. No module is imported for that."""

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.pickles import functions_in, methods_of
from readbudget.interpreter.rewriting.hidden import hidden

Sent = Callable[..., Iterable[object]]
"""Given the arguments of a method, it gives what that is about to send."""

_SMALL = 2**16  # bytes


def _given_to_pool(pool: object, /, func: object = None, *others: object, **options: object) -> list[object]:
    return [] if isinstance(pool, sys.modules["multiprocessing.pool"].ThreadPool) else [func]


def _given_to_executor(executor: object, function: object = None, /, *args: object, **kwargs: object) -> list[object]:
    return [function]


def _held_by_process(process: Any, /, *args: object, **kwargs: object) -> list[object]:
    held = vars(process)  # a process that has run has dropped them
    return [type(process).run, held.get("_target"), *held.get("_args", ()), *held.get("_kwargs", {}).values()]


def _given_to_process(connection: object, data: object = b"", /, *args: object) -> Iterable[object]:
    return functions_in(data, is_job=True)


def _written(socket: object, data: object = b"", /, *args: object, **kwargs: object) -> Iterable[object]:
    return functions_in(data)


def _partly_written(socket: Any, data: object = b"", /, *args: object, **kwargs: object) -> Iterable[object]:
    """A socket that does not block takes one buffer's worth, and is then offered all the rest again."""
    if isinstance(data, bytes | bytearray | memoryview) and len(data) > _SMALL and socket.gettimeout() is not None:
        module = sys.modules["socket"]
        return functions_in(data, _SMALL + socket.getsockopt(module.SOL_SOCKET, module.SO_SNDBUF))
    return functions_in(data)


POOL_METHODS = ("apply_async", "_map_async", "imap", "imap_unordered")  # the others call these
_SENDERS: dict[Sent, list[Method]] = {
    _held_by_process: [Method("multiprocessing.process", "BaseProcess", "start")],
    _given_to_executor: [Method("concurrent.futures.process", "ProcessPoolExecutor", "submit")],
    _given_to_pool: [Method("multiprocessing.pool", "Pool", name) for name in POOL_METHODS],
    _given_to_process: [
        Method("multiprocessing.connection", "Connection", "_send_bytes"),
        Method("multiprocessing.connection", "PipeConnection", "_send_bytes"),
    ],
    _written: [Method("socket", "socket", "sendall")],
    _partly_written: [Method("socket", "socket", "send"), Method("ssl", "SSLSocket", "send")],
}


class Departures:
    """Tells `hear` of each job as it is handed over, and of the functions in each pickle as it is sent.

    Pickles alone would not do, since a fork needs none, and a pool makes them later, in a thread of its own.
    """

    def __init__(self, hear: Callable[[object], None]) -> None:
        self._hear = hear
        self.doors: Doors = {
            method: functools.partial(self._telling, sent) for sent, methods in _SENDERS.items() for method in methods
        }

    def watch_pickler(self, on: bool) -> None:
        """What a spawned process is started with goes through a file, and so through no door."""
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

    def _pickling(self, value: Any) -> object:
        for each in methods_of(value) if issubclass(type(value), type) else [value]:
            self._hear(each)
        return NotImplemented
