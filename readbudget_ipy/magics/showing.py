"""What a magic leaves under its cell, besides its result."""

from typing import Any

from IPython import get_ipython
from IPython.display import DisplayHandle, display

from readbudget.measurement.progress import ProgressDisplay
from readbudget_ipy.html import elements as e

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;"})


class PatternTestFailed(AssertionError):
    """Stops "Run All". The report above it has the detail, so it shows one line and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def say(text: str, source: str = "") -> None:
    html = e.page(e.note(text), e.preformatted(source) if source else "")
    display({"text/plain": f"{text}\n{source}".rstrip(), "text/html": str(html)}, raw=True)


class NotebookProgress(ProgressDisplay):
    """A line that says how far a slow run has got. The result takes its place, so a saved notebook does not keep it."""

    def __init__(self) -> None:
        super().__init__()
        self._handle: DisplayHandle | None = None
        # `show` runs while every thread's work is being counted, so it must call no library that can be looked into.
        self._card = str(e.page(e.card(e.muted("{text}"))))

    def show(self, text: str) -> None:
        bundle = {"text/plain": text, "text/html": self._card.replace("{text}", text.translate(_ESCAPES))}
        if self._handle is not None:
            self._handle.update(bundle, raw=True)
        elif hasattr(get_ipython(), "kernel"):  # a terminal cannot update an output in place
            self._handle = display(bundle, raw=True, display_id=True)

    def finish(self, stopped: bool) -> None:
        if self._handle is not None and stopped:
            self.show("Stopped.")
        elif self._handle is not None:
            self._handle.update({"text/plain": "", "text/html": ""}, raw=True)

    def replace_with(self, result: object) -> None:
        if self._handle is None:
            display(result)
        else:
            self._handle.update(result)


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
