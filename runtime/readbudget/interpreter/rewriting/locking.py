"""The one lock of the rewriting."""

import threading

lock = threading.RLock()
"""Held while any function's code is changed. Hooks use it for their own state, so that no two locks can deadlock."""
