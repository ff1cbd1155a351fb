"""Cleaning up after `diff`, however it ends. A process of its own does that, since one that is killed can do nothing.

It is run as a script. Each line of its input lists the process groups that are running, and its input ends when its
parent does.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Self

_GRACE = 3.0  # seconds in which fixtures may tear down what they set up


class Janitor:
    """Lends a folder, and stops the processes that it has been told of."""

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="readbudget-")).resolve()
        command = [sys.executable, "-I", "-S", __file__, str(self.folder)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True)
        self._watched: list[subprocess.Popen[bytes]] = []
        return self

    def watch(self, processes: Iterable[subprocess.Popen[bytes]]) -> None:
        """Each leads a group. These replace the ones that it was told of before."""
        self._watched = list(processes)
        print(*(each.pid for each in self._watched), file=self._process.stdin, flush=True)

    def __exit__(self, *error: object) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        for process in self._watched:
            process.wait()
        self._process.wait()


def signal_groups(groups: Iterable[int], number: int) -> list[int]:
    """Returns the groups that still had a process."""
    reached = []
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, number)
            reached.append(group)
    return reached


def _clean_up(folder: str) -> None:
    last = "".join(sys.stdin.readlines()[-1:])
    groups = signal_groups(map(int, last.split()), signal.SIGINT)
    deadline = time.monotonic() + _GRACE
    while (groups := signal_groups(groups, 0)) and time.monotonic() < deadline:
        time.sleep(0.05)
    signal_groups(groups, signal.SIGKILL)
    for parent, folders, _files in os.walk(folder):  # a test may have taken away the right to delete
        for path in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(path):
                os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _clean_up(sys.argv[1])
