"""What the magics share: how a result is bound, and how a cell fails or is stopped."""

import argparse
import contextlib
import os
import re
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from IPython.core.error import UsageError as MagicUsageError
from IPython.core.magic import Magics

from readbudget.errors import UsageError
from readbudget.harness.driving.interrupts import where_stopped
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.process import compiler_warnings, keeping_interrupts
from readbudget_ipy.magics.cells import RunningCell

_OUTPUT_NAME = re.compile(r"""(?:^|\s)-o[\s="']*(\w+)""")


class BaseMagics(Magics):
    shell: Any

    def __init__(self, shell: Any, running: RunningCell) -> None:
        super().__init__(shell)
        self.running = running
        self._own_file = ""
        self._output = ""

    def compiled_name(self, source: str) -> str:
        """The file name under which tracebacks and reports find `source`, the text of the running cell."""
        self._own_file = str(self.shell.compile.cache(source, self.shell.displayhook.prompt_count))
        return self._own_file

    def awaits(self, python: str) -> bool:
        """Whether a cell has `await` outside a function."""
        with compiler_warnings("ignore"):
            return bool(self.shell.should_run_async(python, transformed_cell=python))

    @contextlib.contextmanager
    def running_with(self, line: str, parse: Callable[[str], argparse.Namespace]) -> Iterator[argparse.Namespace]:
        """Around a whole magic. Whatever stops it early is said in one line, and leaves no earlier result in `-o`."""
        self._output = named[1] if (named := _OUTPUT_NAME.search(line)) else ""  # even if the line cannot be parsed
        try:
            with keeping_interrupts():
                self._output = (flags := parse(line)).output or ""
                yield flags
        except UsageError as error:
            frames = traceback.walk_tb(error.__traceback__)
            if any(author_of(frame.f_code.co_filename) == USER for frame, _ in frames):
                raise  # it is about the cell's code, and not the magic's line
            raise MagicUsageError(str(error)) from None
        except KeyboardInterrupt as interrupt:
            message = f"The run was {where_stopped(interrupt, self._name_file)}"
            interrupt.args = (message,)
            interrupt._render_traceback_ = lambda: [f"KeyboardInterrupt: {message}"]  # type: ignore[attr-defined]
            raise
        finally:
            if type(self.shell.user_ns.get(self._output)).__module__.startswith("readbudget."):
                del self.shell.user_ns[self._output]

    def bind(self, result: object) -> None:
        if self._output:
            self.shell.user_ns[self._output] = result
        self._output = ""

    def _name_file(self, filename: str) -> str:
        if filename == self._own_file:
            return ""
        cell = self.shell.compile.format_code_name(filename)
        return " ".join(cell) if cell else os.path.basename(filename)
