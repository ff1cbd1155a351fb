"""What a magic leaves under its cell, besides its result."""

from typing import Any

from IPython.display import display

from readbudget_ipy.html import elements as e


class PatternTestFailed(AssertionError):
    """Stops "Run All". The report above it has the detail, so it shows one line and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def say(text: str, source: str = "") -> None:
    html = e.page(e.note(text), e.preformatted(source) if source else "")
    display({"text/plain": f"{text}\n{source}".rstrip(), "text/html": str(html)}, raw=True)


def hide_echo(shell: Any, result: object) -> None:
    """The result has been shown already, so it must not be shown again as the cell's value."""
    printers, key = shell.display_formatter.ipython_display_formatter.singleton_printers, id(result)

    def restore() -> None:
        printers.pop(key, None)
        shell.events.unregister("post_execute", restore)

    printers[key] = lambda _, keep_id_in_use=result: printers.pop(key)
    shell.events.register("post_execute", restore)
