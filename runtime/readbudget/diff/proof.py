"""Which files differ between the sides, and the check that each side ran its own."""

import os
from pathlib import Path

from readbudget.diff.sides import Revision
from readbudget.errors import UsageError
from readbudget.measurement.grouping import grouped

Contents = dict[str, bytes]


def differing_sources(base: Path, work: Path) -> tuple[Contents, Contents]:
    """What each side has in the Python files that differ. Read this before a test can write to them."""
    old, new = _sources(base), _sources(work)
    return dict(old.items() - new.items()), dict(new.items() - old.items())


def _sources(top: Path) -> Contents:
    paths = (Path(folder, name) for folder, _, names in os.walk(top) for name in names if name.endswith(".py"))
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def check_own_files(side: Revision, others: Contents) -> None:
    """Refuse a side that imported a file of the project from anywhere but its copy. `others` are the other side's."""
    installed = set(map(os.path.realpath, side.finished.installed))
    by_last_name = grouped(others, os.path.basename)
    for module, file in side.finished.modules.items():
        last_name = os.path.basename(file)
        path = f"/{module.replace('.', '/')}{'/__init__' if last_name == '__init__.py' else ''}.py"
        namesakes = [others[name] for name in by_last_name.get(last_name, ()) if f"/{name}".endswith(path)]
        is_the_others = any(namesakes) and os.path.isfile(file) and Path(file).read_bytes() in filter(None, namesakes)
        # A file that only moved has the same content on both sides.
        if is_the_others and side.in_checkout(file) in side.sources:
            continue
        if is_the_others or os.path.realpath(file) in installed or side.redirection.moved(file) != file:
            shown = side.redirection.as_original(file)
            raise UsageError(
                f"On {side.title}, `{module}` came from {shown}, which is not that side's own file. Both sides would "
                "count the same code. Install the project with `pip install --editable .`, and run this again."
            )
