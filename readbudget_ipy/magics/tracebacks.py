"""Show a misuse of the API at the user's own line, with none of our frames."""

from typing import Any

from readbudget.errors import DeclarationError, UsageError
from readbudget.interpreter.authors import USER
from readbudget.interpreter.frames import without_our_frames


def shorten_tracebacks(shell: Any) -> None:
    def render(error: Exception) -> list[str]:
        without_our_frames(error, keep=[USER])
        return list(shell.InteractiveTB.structured_traceback(type(error), error, error.__traceback__, tb_offset=0))

    # `set_custom_exc` would do too, but a shell has only one such handler, and it may be the user's.
    for kind in (UsageError, DeclarationError):
        kind._render_traceback_ = render  # type: ignore[union-attr]
