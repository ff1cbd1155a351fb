"""How the versions of CPython differ, as far as it matters here. Nothing else asks for the version."""

import linecache
import sys

OLDEST, NEWEST = (3, 11), (3, 15)
IS_KNOWN = sys.implementation.name == "cpython" and OLDEST <= sys.version_info[:2] <= NEWEST
NAME = f"{sys.implementation.name} {sys.version.split()[0]}"

LAZY_ANNOTATIONS = sys.version_info >= (3, 14)
"""A module keeps its annotations as a function, `__annotate__`."""

SUBSCRIPT_IS_BINARY_OP = sys.version_info >= (3, 14)
"""`a[b]` is the instruction BINARY_OP, and no longer BINARY_SUBSCR."""

KEEPS_TYPED_SOURCE = hasattr(linecache, "_getlines_from_code")
"""`linecache` keeps, for each code object, what was typed at the prompt or given with `-c`. It came during 3.13."""

LAZY_IMPORTS = sys.version_info >= (3, 15)
"""`lazy import` puts a placeholder among a module's globals, and imports on its first use."""
