"""Replace a file whole or not at all."""

import os
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """A symbolic link is followed, and an existing file keeps its permissions."""
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # a device or a pipe must be written to, not replaced
        return
    target = path.resolve()
    draft = target.with_name(f".readbudget-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
