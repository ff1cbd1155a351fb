"""The errors of a live page that have not been dealt with."""

import itertools
from collections.abc import Container
from typing import NamedTuple

from readbudget.measurement.model import Kind
from readbudget.reactive.engine.attempts import Uncaught
from readbudget.reactive.ui.tree import Identity, PageNode


class StandingError(NamedTuple):
    serial: int
    label: str  # of the interaction that caused it
    message: str
    action: int
    blanks: bool  # it is a render's, so a part of the page is missing
    control: Identity | None  # the one whose next use is another try


class Errors:
    """An error stands until it is dismissed, or tried again with success. A render's stands while the render fails."""

    def __init__(self) -> None:
        self.standing: list[StandingError] = []
        self.unread: set[int] = set()  # the intervals that have had errors since the page last judged them
        self._serials = itertools.count(1)
        self._used: dict[int, Identity | None] = {}  # by interval, while its work may be under way
        self._tried_again: set[int] = set()

    @property
    def dismissible(self) -> int:
        """The serial of the latest error that can be dismissed, or 0."""
        return max((each.serial for each in self.standing if not each.blanks), default=0)

    def begin(self, interval: int, control: PageNode) -> None:
        """`control` is being used."""
        self._tried_again |= {each.serial for each in self.standing if each.control is control.identity}
        self._used[interval] = control.identity

    def add(self, label: str, message: str, uncaught: Uncaught, kind: Kind, is_of_a_key: bool) -> None:
        """The next key in a box is another try only at getting its text accepted."""
        self.unread.add(uncaught.interaction)
        blanks, control = kind == "render", self._used.get(uncaught.interaction)
        if control and control.kind in ("text", "number") and not is_of_a_key:
            control = None
        for old in self.standing:
            if old.action == uncaught.action and (blanks or old.label == label):
                label = old.label if old.message == message else label  # a rerun did not cause what was there already
                self.standing.remove(old)
                break
        new = StandingError(next(self._serials), label, message, uncaught.action, blanks, None if blanks else control)
        self.standing.insert(0, new)

    def drop_mended(self, failing_renders: Container[int], busy: bool) -> None:
        self.standing = [each for each in self.standing if not each.blanks or each.action in failing_renders]
        if not busy:
            self.standing = [each for each in self.standing if each.serial not in self._tried_again]
            self._used, self._tried_again = {}, set()

    def dismiss(self, up_to: int) -> None:
        self.standing = [each for each in self.standing if each.blanks or each.serial > up_to]
