"""How the versions of CPython differ, as far as it matters here. Nothing else asks for the version."""

import linecache
import sys

OLDEST, NEWEST = (3, 11), (3, 15)
IS_KNOWN = sys.implementation.name == "cpython" and OLDEST <= sys.version_info[:2] <= NEWEST
NAME = f"{sys.implementation.name} {sys.version.split()[0]}"

LAZY_ANNOTATIONS = sys.version_info >= (3, 14)
"""A module keeps its annotations as a function, `__annotate__`."""


KEEPS_TYPED_SOURCE = hasattr(linecache, "_getlines_from_code")
"""`linecache` keeps, for each code object, what was typed at the prompt or given with `-c`. It came during 3.13."""

WATCHES_THE_C_STACK = sys.version_info >= (3, 14)
"""Recursion through C code raises RecursionError before the stack runs out, however high the limit is."""

C_CALLS_USE_THE_LIMIT = sys.version_info < (3, 12)
"""A call of a C function counts towards the recursion limit, as a frame does."""

LIMITS_AT = {(3, 12): 8, (3, 13): 24}.get(sys.version_info[:2], 0)
"""Recursion through C code has a fixed limit of its own. A thread's limits lie so many bytes after its links."""
