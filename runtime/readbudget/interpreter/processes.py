"""Hearing of what `multiprocessing` and `ProcessPoolExecutor` hand to another process. Neither is imported here."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from readbudget.interpreter.disguises import disguised_patch
from readbudget.interpreter.patches import Patch
from readbudget.interpreter.rewriting.hidden import hidden


def _given_to_pool(pool: object, /, func: object = None, *others: object, **options: object) -> list[object]:
    return [] if isinstance(pool, sys.modules["multiprocessing.pool"].ThreadPool) else [func]


def _given_to_executor(executor: object, function: object = None, /, *args: object, **kwargs: object) -> list[object]:
    return [function]


def _held_by_process(process: Any, /, *args: object, **kwargs: object) -> list[object]:
    held = vars(process)  # a process that has run has dropped them
    return [type(process).run, held.get("_target"), *held.get("_args", ()), *held.get("_kwargs", {}).values()]


_POOL_METHODS = ("apply_async", "_map_async", "imap", "imap_unordered")  # the others call these
_DOORS: dict[tuple[str, str, str], Callable[..., Iterable[object]]] = {
    ("multiprocessing.process", "BaseProcess", "start"): _held_by_process,
    ("concurrent.futures.process", "ProcessPoolExecutor", "submit"): _given_to_executor,
    **{("multiprocessing.pool", "Pool", method): _given_to_pool for method in _POOL_METHODS},
}


class Departures:
    """Tells `hear` of each job as it is handed over, and of all but the classes in what is pickled, as for a queue.

    Pickling alone would not do, since a fork needs none, and a pool does it later, in a thread of its own.
    """

    def __init__(self, hear: Callable[[object], None]) -> None:
        self._hear = hear
        self._patches: dict[tuple[str, str, str], Patch] = {}

    def watch(self, on: bool) -> None:
        """It covers the modules that are imported, so call it again after an import."""
        for door, sent in _DOORS.items():
            module, kind, method = door
            if on and door not in self._patches and (owner := getattr(sys.modules.get(module), kind, None)):
                self._patches[door] = self._patch(owner, method, sent)
        for patch in self._patches.values():
            patch.set(on)
        if pickler := getattr(sys.modules.get("multiprocessing.reduction"), "ForkingPickler", None):
            if on and not hasattr(pickler, "reducer_override"):
                pickler.reducer_override = self._pickling
            elif not on and getattr(pickler, "reducer_override", None) == self._pickling:
                del pickler.reducer_override

    def _patch(self, owner: type, method: str, sent: Callable[..., Iterable[object]]) -> Patch:
        @hidden
        def send(*args: Any, **options: Any) -> Any:
            for each in sent(*args, **options):
                self._hear(each)
            return patch.original(*args, **options)

        patch: Patch = disguised_patch(owner, method, send)
        return patch

    def _pickling(self, value: object) -> object:
        if not issubclass(type(value), type):  # a class goes along with each of its objects, as data
            self._hear(value)
        return NotImplemented
