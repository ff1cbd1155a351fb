"""An interrupt stops the run wherever it lands, and leaves the interpreter as it was."""

import asyncio
import gc
import signal
import sys
import weakref

import pytest

from readbudget import cell, computed, edit_with_retry, handler, step
from readbudget.reactive.engine import background
from support import report_of


@pytest.fixture(autouse=True)
def usual_interrupts():
    """A process that was started in the background ignores them."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def settings():
    hooks = sys.get_asyncgen_hooks(), sys.unraisablehook, asyncio._get_running_loop()
    return sys.getrecursionlimit(), gc.get_threshold(), hooks


class Interrupting:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def in_a_weakref_callback():
    weakref.finalize(set(), lambda: signal.raise_signal(signal.SIGINT))


@pytest.mark.parametrize("interrupt", [Interrupting, in_a_weakref_callback])
def test_an_interrupt_in_a_finalizer_is_not_lost(interrupt):
    reached = []

    def work():
        interrupt()
        for _ in range(2):
            pass
        reached.append(True)

    with pytest.raises(KeyboardInterrupt):
        report_of(lambda: [step.action(handler(work))])
    assert not reached


def deep_and_async():
    last = first = cell(0)
    for _ in range(30):
        last = computed(lambda before=last: before.get() + 1)

    async def work():
        await asyncio.sleep(0)
        await edit_with_retry(lambda: first.set(last.get()))

    return [step.action(handler(work))]


def interrupted_at(position):
    """Interrupt the run as its function call number `position` begins. False if it has not that many."""
    calls = 0

    def count(frame, event, _):
        nonlocal calls
        if event == "call" and (calls or frame.f_code is deep_and_async.__code__):
            if frame.f_code.co_name == "finish":  # the runtime has closed
                sys.setprofile(None)
            elif (calls := calls + 1) == position:
                raise KeyboardInterrupt

    sys.setprofile(count)
    try:
        report_of(deep_and_async)
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    assert calls < position, "the interrupt was lost"
    return False


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_at_any_call_stops_the_run_and_leaves_the_settings_alone(monkeypatch):
    monkeypatch.setattr(background, "_GRACE", 0.01)
    report_of(deep_and_async)  # so that imports are done
    before, position = settings(), 1
    gc.disable()  # what an earlier interrupt left half built warns as it is collected, in C code that drops errors
    try:
        while interrupted_at(position):
            assert settings() == before, position
            position += 7
    finally:
        gc.enable()
        gc.collect()
    assert position > 500
