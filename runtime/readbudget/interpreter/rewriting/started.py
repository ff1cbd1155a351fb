"""Keeping track of the user's generators and coroutines.

Python shows a generator to the garbage collector even while it is freeing it. A weak reference that is made then is
left dangling, and would crash the process. So where there is any doubt, only the generator's code is noted.
"""

import gc
import sys
import traceback
import weakref
from collections.abc import Callable, Iterable
from types import CodeType, CoroutineType
from typing import Any

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.generators import PREFIXES, code_of, frame_of, has_begun, is_running
from readbudget.interpreter.rewriting.locking import thread
from readbudget.interpreter.rewriting.logs import Log, Reader
from readbudget.interpreter.rewriting.twins import origin_of

GENERATORS = Log[Any]()
UNKEPT = Log[CodeType]()
"""The code of each generator that was seen at a moment when it could not be kept."""

# Of those, the ones that have no hooks.
_kept: weakref.WeakSet[Any] = weakref.WeakSet()
_unkept: list[CodeType] = []
_frozen: list[CodeType] = []  # those of generators that `gc.freeze()` has put out of sight
_READERS = (
    Reader(UNKEPT, lambda codes: _unkept.extend(each for each in codes if origin_of(each) is None)),
    Reader(GENERATORS, lambda found: _kept.update(each for each in found if origin_of(code_of(each)) is None)),
)


def hear_of_generators(generators: Iterable[Any], are_frozen: bool = False) -> None:
    for each in generators:
        if author_of((code := code_of(each)).co_filename) == USER and frame_of(each) and not _is_kept(each):
            if _may_be_going(each):
                UNKEPT.add([code])
                _frozen.extend([code] if are_frozen else [])
            else:
                GENERATORS.add([each])


def hear_of_codes(codes: Iterable[CodeType]) -> None:
    UNKEPT.add([each for each in codes if author_of(each.co_filename) == USER])


def unhooked_generators(may_be_alive: Callable[[CodeType], bool]) -> list[Any]:
    """Those without hooks. `may_be_alive` is asked of a code before the whole process is searched for it."""
    for reader in _READERS:
        reader.catch_up()
    if _unkept:
        codes = list({id(each): each for each in _unkept if may_be_alive(each)}.values())
        thaw = any(each in _frozen for each in codes) and gc.get_freeze_count() > 0
        found = _generators_of(codes, thaw) if codes else []
        _kept.update(each for each in found if not is_running(each))  # to watch these takes a weak reference anyway
        _frozen.clear()
        hear_of_generators(found, are_frozen=thaw)
        _unkept.clear()
    return list(_kept) if _kept else []


def _generators_of(codes: list[CodeType], thaw: bool) -> list[Any]:
    try:
        if thaw:
            gc.unfreeze()
        return [each for each in gc.get_referrers(*codes) if issubclass(type(each), tuple(PREFIXES)) and frame_of(each)]
    finally:
        if thaw:
            gc.freeze()


def _is_kept(generator: object) -> bool:
    """Python clears the references to what it is about to free, and `in` would make a new one."""
    return bool(weakref.getweakrefcount(generator)) and generator in _kept


def _may_be_going(generator: Any) -> bool:
    """Whether it could be in the middle of being closed, or of the warning that it was never awaited."""
    if thread.busy:  # whatever reports that a generator has ignored its closing may import something
        return True
    if is_running(generator):
        is_here = any(frame is frame_of(generator) for frame, _ in traceback.walk_stack(sys._getframe()))
        return not is_here or _is_closing()
    if not has_begun(generator):
        return type(generator) is CoroutineType
    return not getattr(generator, PREFIXES[type(generator)] + "suspended", True)


def _is_closing() -> bool:
    """Whether this thread is closing some generator."""
    error, seen = sys.exception(), set()
    while error is not None and id(error) not in seen:
        if type(error) is GeneratorExit:
            return True
        seen.add(id(error))
        error = error.__context__
    return False
