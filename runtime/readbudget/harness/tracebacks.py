"""An exception from a pattern as a short message. It knows of views, which `measurement` does not."""

from readbudget.measurement.tracebacks import describe_error
from readbudget.reactive.store.foreign import view_remedy
from readbudget.reactive.store.snapshot import preview


def describe(error: BaseException, cell: str) -> str:
    return describe_error(error, cell, preview, view_remedy)
