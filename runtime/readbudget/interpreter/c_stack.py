"""How much of its C stack a thread has left. This is for Python before 3.14, which does not watch that itself."""

import contextlib
import ctypes
import sys
import threading
import weakref

from readbudget.interpreter.versions import C_CALLS_USE_THE_LIMIT, LIMITS_AT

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
    loan: "_Loan | None" = None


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


class _Loan(ctypes.Structure):
    """What a thread was given beyond the fixed limit of Python 3.12 and 3.13 on calls through C, which hooks use up.

    Its fields are a part of the thread's `PyThreadState`. Only the thread holds it, so that it goes before that does.
    """

    _fields_ = (("python_limit", ctypes.c_int), ("left", ctypes.c_int))
    lent = 0


_AMPLE = 400  # calls through C
_PER_START = 16  # of those, that one call of the user's can take, with the hooks between it and the next
_borrowers: dict[int, _Loan] = {}  # proxies, by thread


def renew_loan(depth: int, python_limit: int) -> int:
    """Near the fixed limit, lend what the stack can hold. Return how many calls may start before the next look."""
    if (loan := _thread.loan) is None:
        loan = _thread.loan = _Loan.from_address(_thread_state() + 3 * _WORD + LIMITS_AT)
    if loan.python_limit != python_limit:  # this build lays its state out otherwise
        return python_limit
    if loan.lent or loan.left < _AMPLE:
        _borrowers[threading.get_ident()] = weakref.proxy(loan)
        safe = min(_AMPLE, unused(depth) * 3 // WORST)  # the worst recursion makes three for each frame
        _lend(loan, max(0, safe - (loan.left - loan.lent)))
    return int(loan.left) // _PER_START


def end_loans() -> None:
    while _borrowers:
        with contextlib.suppress(ReferenceError):
            _lend(_borrowers.popitem()[1], 0)


def _lend(loan: _Loan, calls: int) -> None:
    """A thread that is still deep in a recursion keeps what it has left, since Python aborts if it is overdrawn."""
    change = max(calls - loan.lent, min(0, _AMPLE - loan.left))
    loan.left += change
    loan.lent += change


def _address(_: None) -> int:
    """When C code calls this, the interpreter keeps a record of that on the C stack."""
    if C_CALLS_USE_THE_LIMIT:
        return _word_at(_thread_state() + _ThreadState.cframe.offset)
    running = _word_at(id(sys._getframe()) + object.__basicsize__ + _WORD)  # `f_frame`
    return _word_at(running + _WORD)  # `previous`


def _word_at(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value
