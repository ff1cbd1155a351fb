"""What `diff` asks of git. None of it changes the checkout, the index or the stash."""

import os
import subprocess
from pathlib import Path

from readbudget.errors import UsageError

_SUBMODULE = "160000"  # its mode in a tree


def top_of(folder: Path) -> Path:
    """The root of the checkout that holds `folder`."""
    refusal = f"{folder} is not in a git checkout. Run `readbudget diff` where you would run pytest."
    return Path(_git(folder, "rev-parse", "--show-toplevel", refusal=refusal).rstrip("\n")).resolve()


def base_of(top: Path, ref: str) -> str:
    """The commit at which the checked-out branch left `ref`."""
    refusal = f"git knows no commit `{ref}`. Give a branch, tag or commit that this clone has, such as origin/main."
    commit = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", refusal=refusal)
    if _git(top, "rev-parse", "--is-shallow-repository").strip() == "true":
        refusal = f"This shallow clone lacks the commit at which HEAD left `{ref}`. Run `git fetch --unshallow`."
    else:
        refusal = f"HEAD and `{ref}` have no commit in common. Name the branch that this one began from."
    return _git(top, "merge-base", "HEAD", commit.strip(), refusal=refusal).strip()


def export(top: Path, commit: str, target: Path, index: Path) -> None:
    """Write out the files of a commit and of its submodules, by way of a spare index file."""
    target.mkdir(parents=True, exist_ok=True)
    _git(top, "-c", "core.splitIndex=false", "read-tree", commit, index=index)
    _git(top, "checkout-index", "--all", f"--prefix={target.as_posix()}/", index=index)
    for entry in _git(top, "ls-files", "--stage", "-z", index=index).split("\0"):
        if entry.startswith(_SUBMODULE):
            details, _, name = entry.partition("\t")
            if (top / name / ".git").exists():
                export(top / name, details.split()[1], target / name, index)


def ignored(top: Path) -> list[str]:
    """The files that git ignores. A folder that is wholly ignored stands for all that it holds."""
    names = _git(top, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    return [name.rstrip("/") for name in names.split("\0") if name]


def _git(folder: Path, *words: str, index: Path | None = None, refusal: str = "") -> str:
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"} | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(["git", *words], cwd=folder, env=environment, capture_output=True)
    except FileNotFoundError:
        raise UsageError("`readbudget diff` needs git. Install it, or put it on the PATH.") from None
    if done.returncode:
        said = os.fsdecode(done.stderr).strip()
        raise UsageError("\n".join(filter(None, [refusal or f"`git {' '.join(words)}` failed in {folder}.", said])))
    return os.fsdecode(done.stdout)
