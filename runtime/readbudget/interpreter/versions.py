"""How the versions of CPython differ, as far as it matters here. Nothing else asks for the version."""

import sys

LAZY_ANNOTATIONS = sys.version_info >= (3, 14)
"""A module keeps its annotations as a function, `__annotate__`."""

SUBSCRIPT_IS_BINARY_OP = sys.version_info >= (3, 14)
"""`a[b]` is the instruction BINARY_OP, and no longer BINARY_SUBSCR."""

KEEPS_TYPED_SOURCE = sys.version_info >= (3, 13)
"""`linecache` keeps what was typed at the prompt or given with `-c`."""

LAZY_IMPORTS = sys.version_info >= (3, 15)
"""`lazy import` puts a placeholder among a module's globals, and imports on its first use."""
