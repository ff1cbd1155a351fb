"""What a page's handlers print. They run outside any notebook cell, so Jupyter would show it nowhere."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO, cast

from readbudget_ipy.live.attributes import encodable

_MOST_CHARACTERS = 2000
_MOST_LINES = 12


class Printed:
    def __init__(self) -> None:
        self.is_new = False  # since `take`
        self._text = ""
        self._thread: int | None = None

    def take(self) -> str:
        """The end of all that has been printed."""
        self.is_new = False
        return encodable("\n".join(self._text.splitlines()[-_MOST_LINES:]))

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        out, err = (cast(IO[str], _Diverted(stream, self._catch)) for stream in (sys.stdout, sys.stderr))
        self._thread = threading.get_ident()
        try:
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
                yield
        finally:
            self._thread = None

    def _catch(self, text: str) -> bool:
        """A notebook cell may be running on another thread, and what that prints is its own."""
        if caught := threading.get_ident() == self._thread:
            self._text, self.is_new = (self._text + text)[-_MOST_CHARACTERS:], True
        return caught


class _Diverted:
    def __init__(self, stream: IO[str], catch: Callable[[str], bool]) -> None:
        self._stream, self._catch = stream, catch

    def write(self, text: str) -> int:
        return len(text) if self._catch(text) else self._stream.write(text)

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)
