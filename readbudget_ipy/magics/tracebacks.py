"""Show a misuse of the API at the user's own line, with none of our frames."""

import os
from types import TracebackType
from typing import Any

from readbudget.errors import DeclarationError, UsageError
from readbudget.measurement.sites import USER, author_of

_PACKAGE = os.path.dirname(__file__) + os.sep


def is_users_file(filename: str) -> bool:
    return author_of(filename) == USER and not filename.startswith(_PACKAGE)


def shorten_tracebacks(shell: Any) -> None:
    def render(error: Exception) -> list[str]:
        entry = _next_of_users(error.__traceback__)
        error.__traceback__ = entry
        while entry is not None:
            entry.tb_next = _next_of_users(entry.tb_next)
            entry = entry.tb_next
        return list(shell.InteractiveTB.structured_traceback(type(error), error, error.__traceback__, tb_offset=0))

    # `set_custom_exc` would do too, but a shell has only one such handler, and it may be the user's.
    for kind in (UsageError, DeclarationError):
        kind._render_traceback_ = render  # type: ignore[union-attr]


def _next_of_users(entry: TracebackType | None) -> TracebackType | None:
    while entry is not None and not is_users_file(entry.tb_frame.f_code.co_filename):
        entry = entry.tb_next
    return entry
