"""Line mode: an engine whose meter charges each access to the user's own line."""

import os
from itertools import takewhile
from operator import attrgetter
from traceback import walk_stack
from types import FrameType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.frames import frame_at, users_lines
from readbudget.measurement.collector import LineTally
from readbudget.reactive.engine.cluster import Cluster
from readbudget.reactive.engine.state import Engine

_ENGINE_FOLDER = os.path.dirname(__file__) + os.sep


class LineEngine(Engine):
    def __init__(self, cluster: Cluster, participant: int) -> None:
        self.raw_accesses = 0
        self._tally: dict[tuple[int, str, int, str], int] = {}
        self._user_files: set[str] = set()  # only for speed
        super().__init__(cluster, participant)
        self.counts_lines = True

    def _charge(self, count: int) -> None:
        rise = count - self.raw_accesses
        self.raw_accesses = count
        if rise > 0 and self.log is not None:
            # The first frame up is always ours; the second is usually the reader.
            frame = frame_at(2)
            filename = frame.f_code.co_filename
            if filename in self._user_files:
                key = self.attempt.action, filename, frame.f_lineno, frame.f_code.co_qualname
            else:
                key = self.attempt.action, *self._reading_line(frame)
            tally = self._tally
            tally[key] = tally.get(key, 0) + rise

    accesses = property(attrgetter("raw_accesses"), _charge)

    def _reading_line(self, frame: FrameType | None) -> tuple[str, int, str]:
        """The innermost line of the user's within this attempt; failing that, a library's, or the action's own."""
        stack = takewhile(lambda line: not line[0].f_code.co_filename.startswith(_ENGINE_FOLDER), walk_stack(frame))
        for reader, line in users_lines(stack):
            filename = reader.f_code.co_filename
            if author_of(filename) == USER:
                self._user_files.add(filename)
            return filename, line, reader.f_code.co_qualname
        return *self.actions.sites[self.attempt.action][:2], ""

    def take_lines(self) -> LineTally:
        tally, self._tally = self._tally, {}
        return tally
