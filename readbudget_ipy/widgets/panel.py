"""What the tuner and the demo share: a widget that is one piece of HTML, made again after each use of a control."""

import traceback
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from readbudget.errors import DeclarationError, UsageError
from readbudget_ipy.html import elements as e
from readbudget_ipy.html.elements import tag
from readbudget_ipy.palette import FAIL
from readbudget_ipy.widgets.kept import KeptWidget, script

Actions = Mapping[str, Callable[[str], object]]
"""For the name of each control, what to do with its value."""


class Panel(KeptWidget):
    _esm = script("readbudget_ipy.widgets", "panel.js")
    _css = files("readbudget_ipy.widgets").joinpath("panel.css").read_text("utf-8")

    def __init__(self) -> None:
        super().__init__()
        self.message = e.NOTHING
        """What the last action had to say."""
        self.last_control = ""

    def actions(self) -> Actions:
        raise NotImplementedError

    def live_html(self) -> Markup:
        """The present state, with its controls and `message`."""
        raise NotImplementedError

    def act(self, name: str, value: object = "", view: object = None) -> None:
        """Use the control `name`. A notebook would swallow the errors of a callback, so they become the message."""
        self.message, self.last_control, refused = e.NOTHING, name, True
        try:
            self.actions()[name](str(value))
            refused = False
        except (UsageError, DeclarationError) as error:
            self.message = e.coloured(error, FAIL)
        except Exception as error:
            self.message = e.coloured("That did not work.", FAIL) + e.preformatted(*traceback.format_exception(error))
        self.save()
        self.redraw(view=view, refused=refused)

    def receive(self, message: dict[str, Any]) -> None:
        self.act(**message)

    def redraw(self, **reply: object) -> None:
        self.send({"html": str(e.page(tag("div", self.live_html(), class_="rb-panel"))), **reply})
