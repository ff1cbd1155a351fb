"""Replace a file whole or not at all."""

import contextlib
import os
import stat
import zlib
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """A symbolic link is followed, and an existing file keeps its owner and permissions. Any fault is an `OSError`."""
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old is not None and not stat.S_ISREG(old.st_mode):
        path.write_bytes(data)  # a device or a pipe must be written to, not replaced
        return
    target = path.resolve()
    prefix = f".readbudget-{zlib.crc32(os.fsencode(target.name)):08x}-"
    while not _replaced(target, target.with_name(f"{prefix}{os.urandom(8).hex()}.tmp"), data, old):
        pass
    with contextlib.suppress(OSError):
        for name in os.listdir(target.parent):
            if name.startswith(prefix):  # left by a writer of this file that was killed
                target.with_name(name).unlink()


def _replaced(target: Path, draft: Path, data: bytes, old: os.stat_result | None) -> bool:
    """False if another writer of the same file finished first, and cleared this draft away."""
    try:
        with draft.open("xb") as file:
            if old is not None and os.name == "posix":
                with contextlib.suppress(OSError):  # only root may give a file away
                    os.fchown(file.fileno(), -1, old.st_gid)
                    os.fchown(file.fileno(), old.st_uid, -1)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(target)
        except FileNotFoundError:
            return False
        return True
    finally:
        draft.unlink(missing_ok=True)
