"""Steps that a test makes and never gives to the harness, as when `yield` is forgotten."""

from collections.abc import Iterator
from contextvars import ContextVar
from types import CodeType, FrameType

from readbudget.errors import PatternError
from readbudget.interpreter.bytecode import line_at, offset_of
from readbudget.measurement.model import source_label
from readbudget.measurement.sites import file_label
from readbudget.wording import some_of


class MadeSteps:
    """The steps that one test has made."""

    def __init__(self, most: int) -> None:
        self.most = most
        # By id, each with the code that made it and the offset in that. A script takes out those that it is given.
        self.waiting: dict[int, tuple[object, CodeType, int]] = {}
        # The code and globals of each function that made one. Code is slow to hash, so by its id.
        self.makers: dict[int, tuple[CodeType, dict[str, object]]] = {}

    def add(self, step: object, frame: FrameType) -> None:
        code = frame.f_code
        self.waiting[id(step)] = step, code, offset_of(frame)
        self.makers[id(code)] = code, frame.f_globals
        if len(self.waiting) > self.most:
            raise PatternError(too_many_steps(self.most))

    def never_given(self, cell: str) -> Iterator[str]:
        """The message for a test that has ended, if it left any."""
        if self.waiting:
            named = [
                f"{step!r} at {source_label(file_label(code.co_filename, cell), line_at(code, offset))}"
                for step, code, offset in self.waiting.values()
            ]
            yield (
                f"The test made steps that it never yielded or returned: {some_of(named, most=3)}. "
                "They would never run. Put `yield` before each, with `skip=True` if need be."
            )


MADE_STEPS: ContextVar[MadeSteps | None] = ContextVar("readbudget_made_steps", default=None)
"""Those of the running test."""


def too_many_steps(most: int) -> str:
    return f"The test was still making steps after {most:,}. End that loop, or raise max_attempts if it is finite."
