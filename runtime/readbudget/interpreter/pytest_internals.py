"""The private names of pytest that are changed while a pattern test runs. pytest has no public way to do this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest


@contextmanager
def asserts_explained_by(describe: Callable[[object], str]) -> Iterator[None]:
    """To explain a failed `assert`, pytest reads its operands again. In this block, only `describe` is given them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("_pytest.assertion.util._reprcompare", None)
        patch.setattr("_pytest.assertion.rewrite._saferepr", lambda value: describe(value).replace("\n", "\\n"))
        yield
