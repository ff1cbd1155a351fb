"""How much of its C stack a thread has left. This is for Python before 3.14, which does not watch that itself."""

import ctypes
import sys
import threading

from readbudget.interpreter.versions import C_CALLS_USE_THE_LIMIT

WORST = 2750 if C_CALLS_USE_THE_LIMIT else 5500
"""The most bytes that one unit of recursion depth takes. That is in a recursion through `sort`."""

_RESERVE = 2**17  # for what lies under the first frame, and for raising the error
_WORD = ctypes.sizeof(ctypes.c_size_t)
_thread_state = ctypes.PYFUNCTYPE(ctypes.c_size_t)(("PyThreadState_Get", ctypes.pythonapi))


def _size() -> int:
    if sys.platform == "win32":
        return 2_000_000
    import resource

    size = resource.getrlimit(resource.RLIMIT_STACK)[0]
    return 2**23 if size == resource.RLIM_INFINITY else size


SIZE = _size() - _RESERVE


class _ThreadState(ctypes.Structure):
    """The start of `PyThreadState` in Python 3.11."""

    _fields_ = (("links", ctypes.c_void_p * 3), ("numbers", ctypes.c_int * 7), ("cframe", ctypes.c_void_p))


class _Thread(threading.local):
    start = 0  # the stack begins at this address or under it, and grows downwards


_thread = _Thread()


def is_measured() -> bool:
    """Whether `unused` has been asked in this thread. It is nearest the truth if it was first asked early."""
    return bool(_thread.start)


def unused(depth: int) -> int:
    """At least so many bytes are left. `depth` is the recursion depth."""
    here = next(map(_address, [None]))
    start = here + depth * WORST
    _thread.start = min(start, _thread.start or start)
    return SIZE - (_thread.start - here)


def _address(_: None) -> int:
    """When C code calls this, the interpreter keeps a record of that on the C stack."""
    if C_CALLS_USE_THE_LIMIT:
        return _word_at(_thread_state() + _ThreadState.cframe.offset)
    running = _word_at(id(sys._getframe()) + object.__basicsize__ + _WORD)  # `f_frame`
    return _word_at(running + _WORD)  # `previous`


def _word_at(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value
