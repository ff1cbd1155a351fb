"""An exception from a pattern as a short message. It knows of views, which `measurement` does not."""

from readbudget.measurement.tracebacks import describe_error
from readbudget.reactive.store import preview, view_remedy


def describe(error: BaseException, cell: str) -> str:
    return describe_error(error, cell, preview, view_remedy)
