"""A line that says how far a slow run has got. The result takes its place, so a saved notebook keeps no trace of it."""

from IPython import get_ipython
from IPython.display import DisplayHandle, display

from readbudget.measurement.progress import ProgressDisplay
from readbudget_ipy.html import elements as e

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;"})


class NotebookProgress(ProgressDisplay):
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
