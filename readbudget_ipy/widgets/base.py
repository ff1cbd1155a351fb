"""What the tuner and the dashboard share: a static twin, a stylesheet, and callbacks that show their errors."""

import traceback
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import ipywidgets as w
from markupsafe import Markup

from readbudget.errors import DeclarationError, UsageError
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL

# Selecting and copying works over plain HTTP too, where the clipboard API is missing.
_COPY = (
    "getSelection().selectAllChildren(this.parentNode.querySelector('pre'));"
    "this.textContent = document.execCommand('copy') ? 'Copied' : 'Selected'"
)


class Panel(w.VBox):  # type: ignore[misc]
    """A widget that carries a static twin, for readers who have no kernel."""

    def __init__(self) -> None:
        super().__init__()
        self.message = html("rb-message")
        self._sheet = html("rb-sheet", f"<style>{files(__package__).joinpath('widgets.css').read_text()}</style>")
        self._messages: set[w.HTML] = set()
        self._busy = False
        self.add_class("rb-panel")

    def lay_out(self, *children: w.Widget) -> None:
        self.children = [self._sheet, *children]

    def static_html(self) -> Markup:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = super()._repr_mimebundle_(**options) or {}
        return {**bundle, "text/html": str(self.static_html()), "text/plain": str(self)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def guarded(self, action: Callable[..., None], message: w.HTML | None = None) -> Callable[..., None]:
        """`action` as a callback. A notebook would swallow its errors, so they are shown, in `message`."""
        shown = self.message if message is None else message
        self._messages.add(shown)

        def callback(*arguments: Any) -> None:
            if self._busy:  # the panel is setting its own controls
                return
            self._busy = True
            for each in self._messages:
                each.value = ""
            try:
                action(*arguments)
            except (UsageError, DeclarationError) as error:
                shown.value = e.page(e.coloured(error, FAIL))
            except Exception as error:
                shown.value = e.page(
                    e.coloured("That did not work.", FAIL), e.preformatted(*traceback.format_exception(error))
                )
            finally:
                self._busy = False

        return callback

    def on_change(self, control: w.Widget, action: Callable[[Any], None]) -> None:
        callback = self.guarded(action)
        control.observe(lambda change: callback(change.new), "value")

    def close(self) -> None:
        """ipywidgets holds every widget until it is closed, and closing a box leaves its parts open."""
        if self.comm is not None:
            for part in _parts(self)[1:]:
                part.close()
        super().close()


def _parts(widget: w.Widget) -> list[w.Widget]:
    held = [*getattr(widget, "children", ()), getattr(widget, "layout", None), getattr(widget, "style", None)]
    return [widget, *(part for each in held if each is not None for part in _parts(each))]


def html(name: str = "rb-text", value: str = "") -> w.HTML:
    return w.HTML(value, _dom_classes=[name])


def box(name: str, *children: w.Widget) -> w.Box:
    """A box that widgets.css lays out, by its class `name`."""
    return w.Box(children, _dom_classes=name.split())


def set_visible(widget: w.Widget, visible: object) -> None:
    widget.layout.display = None if visible else "none"


def copyable(title: object, text: str) -> Markup:
    """Text under a title, with a button that copies it. It works only in a widget, where scripts may run."""
    button = tag("button", "Copy", onclick=_COPY, class_="jupyter-button rb-copy")
    return tag("div", button, title, e.preformatted(text, style="user-select:all;clear:both"))
