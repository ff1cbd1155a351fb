"""A widget whose last state is kept in the notebook, for a reader who has no kernel.

A notebook saves only a widget's id, and front ends prefer that id to any HTML in the same output. So a kept widget is
shown as two outputs: the widget, and its *saved copy* in plain HTML, which is replaced after every change. kept.js
hides the copy for as long as the kernel answers.
"""

import uuid
import weakref
from importlib.resources import files
from typing import Any

import anywidget
import traitlets
from IPython import get_ipython
from IPython.display import display
from markupsafe import Markup

from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag

# Above the copy, JupyterLab would say "model not found". It does so only in a trusted notebook, where styles apply.
_HIDE_MISSING_WIDGET = Markup(
    "<style>.jp-OutputArea-child:has(+ * .rb-saved):has(> .lm-Panel):not(:has(.lm-Panel *)){display:none}</style>"
)


def script(package: str, name: str) -> str:
    """The `_esm` of a kept widget: a script in `package`, which ends with `export default kept(...)`."""
    parts = files("readbudget_ipy.widgets") / "kept.js", files(package) / name
    return "\n".join(part.read_text("utf-8") for part in parts)


_made_by_cell: dict[str, weakref.WeakSet["KeptWidget"]] = {}


def _close_widgets_of(info: Any) -> None:
    """Running a cell again wipes its output, but ipywidgets would keep the cell's old widgets open for ever."""
    for widget in list(_made_by_cell.pop(info.cell_id, ())):
        widget.close()


class KeptWidget(anywidget.AnyWidget):
    """A subclass gives `_esm`, `saved_html`, `redraw`, `receive` and `__str__`, and calls `save` after a change."""

    purpose = "use it"
    """Ends the sentence "Run the cell again to ..."."""

    _copy_id = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(_copy_id=f"rb-{uuid.uuid4().hex}")
        self._saved: dict[str, str] = {}  # empty until the widget is displayed
        self._revision = 0
        shell: Any = get_ipython()
        if hasattr(shell, "kernel") and (cell := shell.get_parent().get("metadata", {}).get("cellId")):
            _made_by_cell.setdefault(cell, weakref.WeakSet()).add(self)
            shell.events.register("pre_run_cell", _close_widgets_of)  # it is kept only once
        self.on_msg(lambda _, message, buffers: self._dispatch(message))

    def saved_html(self) -> Markup:
        """The present state, with inline styles and no controls."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Send the whole state, since a view has just opened."""
        raise NotImplementedError

    def receive(self, message: dict[str, Any]) -> None:
        """Act on what the script sent."""
        raise NotImplementedError

    def save(self) -> None:
        """Bring the saved copy up to date. Call it before sending a change, so that whatever is seen is also kept."""
        if self._saved and (bundle := self._copy()) != self._saved:
            self._saved = bundle
            self._revision += 1
            if hasattr(get_ipython(), "kernel"):  # a terminal would print it again
                display(bundle, raw=True, metadata=self._stamp(), display_id=self._copy_id, update=True)
            self.send({"kept": "saved", "revision": self._revision})

    def _copy(self) -> dict[str, str]:
        remark = e.page(e.note(f"This is a saved copy. Run the cell again to {self.purpose}."))
        html = tag("div", self.saved_html(), remark, _HIDE_MISSING_WIDGET, class_=f"rb-saved {self._copy_id}")
        return {"text/html": str(html), "text/plain": str(self)}

    def _stamp(self) -> dict[str, Any]:
        return {"readbudget": {"copy": self._copy_id, "revision": self._revision}}

    def _dispatch(self, message: dict[str, Any]) -> None:
        match message.get("kept"):
            case "hello":
                self.send({"kept": "alive", "revision": self._revision})
                self.redraw()
            case "behind":
                self.send({"kept": "copy", "data": self._saved, "metadata": self._stamp()})
            case _:
                self.receive(message)

    def _ipython_display_(self) -> None:
        if hasattr(get_ipython(), "kernel") and self.comm is not None:
            view, metadata = super()._repr_mimebundle_() or ({}, {})
            display(view | {"text/plain": "", "text/html": ""}, raw=True, metadata=metadata)
        self._saved = self._copy()
        display(self._saved, raw=True, metadata=self._stamp(), display_id=self._copy_id)

    def close(self) -> None:
        """ipywidgets holds every widget until it is closed, and closing one leaves its layout open."""
        if self.comm is not None:
            self.layout.close()
        super().close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"
