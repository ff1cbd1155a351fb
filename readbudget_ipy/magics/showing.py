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


class _EchoHider:
    """Stands in for a shell's `format` until the cell ends.

    Registering a printer would be neater, but Solara replaces the formatter that holds them.
    """

    def __init__(self, shell: Any) -> None:
        self.shown: dict[int, object] = {}
        self._shell, self._format = shell, shell.display_formatter.format
        shell.display_formatter.format = self
        shell.events.register("post_execute", self._withdraw)

    def __call__(self, value: object, *args: Any, **options: Any) -> Any:
        return self._format(value, *args, **options) if self.shown.pop(id(value), None) is None else ({}, {})

    def _withdraw(self) -> None:
        self._shell.display_formatter.format = self._format
        self._shell.events.unregister("post_execute", self._withdraw)


def hide_echo(shell: Any, result: object) -> None:
    """The result has been shown already, so it must not be shown again as the cell's value."""
    hider = shell.display_formatter.format
    (hider if isinstance(hider, _EchoHider) else _EchoHider(shell)).shown[id(result)] = result
