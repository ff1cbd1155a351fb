"""Progress for `run` and `sweep`."""

import contextlib
import dataclasses
from collections.abc import Iterator

from readbudget.harness.options import Options
from readbudget.measurement.progress import shown_progress


@contextlib.contextmanager
def with_progress(options: Options) -> Iterator[Options]:
    """`options` for a call from the API, which shows progress unless they already watch it."""
    with contextlib.nullcontext() if options.watch else shown_progress() as display:
        yield options if display is None else dataclasses.replace(options, watch=display.watch)
