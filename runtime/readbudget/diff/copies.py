"""The two copies of the project that are tested. A suite may write files, so neither side runs in the checkout."""

import os
import shutil
import sysconfig
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from readbudget.diff import git
from readbudget.errors import UsageError

MAX_BYTES = 4 * 10**9
_NEVER_COPIED = {".git", "__pycache__"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Checkout(NamedTuple):
    top: Path
    entries: list[str]  # its files, links and folders, each folder before what it holds
    linked: list[str]  # environments, and what the user asked not to copy. Both sides use the original


def survey(top: Path, shared: Iterable[Path]) -> Checkout:
    checkout = Checkout(top, [], [])
    originals = {Path(sysconfig.get_path("purelib")).resolve(), *shared}
    sizes: Counter[str] = Counter()
    for entry in _walk(top, originals, checkout.linked, top):
        name = Path(entry.path).relative_to(top)
        checkout.entries.append(name.as_posix())
        sizes[name.parts[0]] += entry.stat(follow_symlinks=False).st_size
    if sizes.total() > MAX_BYTES:
        [(largest, size)] = sizes.most_common(1)
        raise UsageError(
            f"The checkout is too large to copy: {sizes.total() / 1e9:.1f} GB, of which {size / 1e9:.1f} GB is in "
            f"{largest}. If the tests only read that, add `--share {top / largest}`."
        )
    return checkout


def _walk(folder: Path, originals: set[Path], linked: list[str], top: Path) -> Iterator[os.DirEntry[str]]:
    for entry in list(os.scandir(folder)):
        path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
        if path in originals or (is_folder and any(os.path.exists(path / mark) for mark in _ENVIRONMENT_MARKS)):
            linked.append(path.relative_to(top).as_posix())
        elif entry.name not in _NEVER_COPIED and os.access(path, os.R_OK, follow_symlinks=False):
            if is_folder or entry.is_file() or entry.is_symlink():  # not a socket or a pipe
                yield entry
            if is_folder:
                yield from _walk(path, originals, linked, top)


def copy_commit(checkout: Checkout, commit: str, target: Path) -> None:
    """A commit's files, with those that git ignores, such as a generated version file or a built extension."""
    git.export(checkout.top, commit, target, target.parent / "index")
    ignored = set(git.ignored(checkout.top))
    for name in checkout.entries:
        if os.path.dirname(name) in ignored:
            ignored.add(name)
    fill(checkout, target, filter(ignored.__contains__, checkout.entries))


def fill(checkout: Checkout, target: Path, names: Iterable[str]) -> None:
    """Copy what `target` lacks."""
    for name in (*names, *checkout.linked):
        source, copy = checkout.top / name, target / name
        if os.path.lexists(copy):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if name in checkout.linked:
            copy.symlink_to(source)
        elif source.is_dir() and not source.is_symlink():
            copy.mkdir()
        else:
            shutil.copy2(source, copy, follow_symlinks=False)
    _repoint_links(checkout, target)


def _repoint_links(checkout: Checkout, target: Path) -> None:
    """A link into the checkout must lead into the copy, and one that leaves the checkout must still arrive."""
    for folder, folders, files in os.walk(target):
        for link in filter(Path.is_symlink, map(Path(folder).joinpath, folders + files)):
            name = link.relative_to(target)
            if name.as_posix() not in checkout.linked:
                aim = Path(os.path.normpath(checkout.top / name.parent / link.readlink()))
                aim = aim.parent.resolve() / aim.name
                link.unlink()
                link.symlink_to(target / aim.relative_to(checkout.top) if aim.is_relative_to(checkout.top) else aim)
