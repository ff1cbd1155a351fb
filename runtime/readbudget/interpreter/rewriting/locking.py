"""The one lock of the rewriting, and what each thread is in the middle of."""

import threading

lock = threading.RLock()
"""Held while any function's code is changed. Hooks use it for their own state, so that no two locks can deadlock."""


class _Thread(threading.local):
    busy = False  # it is compiling or importing, and stubs let its calls through as they are
    depth = 0  # how many stubs are making a function to call, one inside another


thread = _Thread()
