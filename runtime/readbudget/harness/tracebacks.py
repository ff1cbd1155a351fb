"""An exception from a pattern as a short message. It knows of views, which `measurement` does not."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from readbudget.measurement.tracebacks import describe_error
from readbudget.reactive.store import preview, view_remedy

_DESCRIBED: ContextVar[list[tuple[BaseException, str]]] = ContextVar("readbudget_described")


def describe(error: BaseException, cell: str) -> str:
    text = describe_error(error, cell, preview, view_remedy)
    _DESCRIBED.get([]).append((error, text))
    return text


@contextmanager
def described_errors() -> Iterator[list[tuple[BaseException, str]]]:
    """Each exception that is described in the block, with its text. A report keeps only the text."""
    token = _DESCRIBED.set([])
    try:
        yield _DESCRIBED.get()
    finally:
        _DESCRIBED.reset(token)
