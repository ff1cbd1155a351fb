"""Running pytest in the two copies of the project."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from readbudget.diff.janitor import Janitor, signal_groups
from readbudget.diff.messages import ORDERS_VARIABLE, Finished, Orders, Ran
from readbudget.errors import UsageError
from readbudget.interpreter.redirecting import Redirection
from readbudget.pytest.outcome import pack, unpack

_LOG_LINES = 25
_PAUSE = 0.02  # seconds between looks at a process


class Revision:
    finished: Finished  # of its last run

    def __init__(self, title: str, redirection: Redirection, arguments: Sequence[str], *, is_base: bool) -> None:
        self.title, self.redirection, self.is_base = title, redirection, is_base
        self.ran: dict[str, Ran] = {}
        self.sources: dict[str, bytes] = {}  # those of its Python files that the other side has not got, as they are
        self._arguments = arguments
        self._orders, self._messages, self._log = map(redirection.copy.parent.joinpath, ("orders", "messages", "log"))

    def start(self, tests: list[str] | None) -> subprocess.Popen[bytes]:
        """With None, it only collects."""
        moved = self.redirection.moved
        folder = moved(os.getcwd())
        if not os.path.isdir(folder):
            raise UsageError(f"This folder is not in {self.title}, so there is nothing to compare it with.")
        self._orders.write_text(pack(Orders(self.redirection, self._messages, self.is_base, tests)))
        self._messages.write_bytes(b"")
        self._read_to = 0
        self._last: Ran | Finished | None = None
        environment = os.environ | {ORDERS_VARIABLE: str(self._orders), "PWD": folder}
        if not environment.get("PYTHONHASHSEED", "").isdigit():
            environment["PYTHONHASHSEED"] = "0"
        if entries := environment.get("PYTHONPATH"):
            folders = map(os.path.abspath, entries.split(os.pathsep))
            environment["PYTHONPATH"] = os.pathsep.join(map(moved, folders))
        command = [*self.redirection.command("pytest"), "-p", "readbudget.diff.plugin", *map(moved, self._arguments)]
        with self._log.open("wb") as log:
            return subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def read_messages(self) -> None:
        with self._messages.open("rb") as file:
            file.seek(self._read_to)
            *lines, _unfinished = file.read().split(b"\n")
        for line in lines:
            self._read_to += len(line) + 1
            self._last = unpack(line.decode())
            if isinstance(self._last, Ran):
                self.ran[self._last.name] = self._last

    def in_checkout(self, file: str) -> str:
        """A file of its copy by its name in the checkout. It is empty for any other."""
        path = Path(os.path.realpath(file))
        return path.relative_to(self.redirection.copy).as_posix() if path.is_relative_to(self.redirection.copy) else ""

    def conclude(self) -> None:
        if not isinstance(self._last, Finished):
            lines = self._log.read_text(errors="replace").strip().splitlines()[-_LOG_LINES:]
            said = self.redirection.as_original("\n".join(lines))
            raise UsageError(f"pytest did not run to its end on {self.title}. Its last lines were:\n{said}")
        self.finished = self._last


def run_together(sides: Sequence[Revision], tests: list[str] | None, janitor: Janitor) -> None:
    running: dict[Revision, subprocess.Popen[bytes]] = {}
    for side in sides:
        running[side] = side.start(tests)
        janitor.watch(running.values())
    while running:
        time.sleep(_PAUSE)
        for side, process in list(running.items()):
            has_ended = process.poll() is not None
            side.read_messages()
            if has_ended:
                signal_groups([process.pid], signal.SIGKILL)  # a server that it left would hold its port
                del running[side]
                janitor.watch(running.values())
                side.conclude()
