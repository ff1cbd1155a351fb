"""`diff` from its start to its result."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from readbudget.budgets.tolerance import Tolerance
from readbudget.diff import copies, git
from readbudget.diff.janitor import Janitor
from readbudget.diff.proof import check_own_files, differing_sources
from readbudget.diff.result import Result, result_of
from readbudget.diff.sides import Revision, run_together
from readbudget.errors import UsageError
from readbudget.interpreter.redirecting import Redirection
from readbudget.measurement.progress import Progress, Watch


class Request(NamedTuple):
    ref: str
    pytest_arguments: Sequence[str]
    tolerance: Tolerance | None  # None leaves it to pytest's configuration
    shared: Sequence[str]
    parallel: bool


def diff(request: Request, watch: Watch) -> Result:
    top = git.top_of(Path.cwd())
    commit = git.base_of(top, request.ref)
    for path in request.shared:
        if not Path(path).exists():
            raise UsageError(f"--share names {path}, which does not exist.")
    checkout = copies.survey(top, (Path(path).resolve() for path in request.shared))
    with Janitor() as janitor:
        # Code that loops over its own path counts alike only if the two paths are equally long.
        old, new = (Redirection(top, janitor.folder / name / top.name, checkout.linked) for name in ("old", "new"))
        base = Revision(f"the base ({commit[:9]})", old, request.pytest_arguments, is_base=True)
        work = Revision("the working tree", new, request.pytest_arguments, is_base=False)
        watch(lambda: Progress("a copy of each side"))
        copies.fill(checkout, new.copy, checkout.entries)
        copies.copy_commit(checkout, commit, old.copy)
        base.sources, work.sources = differing_sources(old.copy, new.copy)

        turns = [[base, work]] if request.parallel else [[work], [base]]
        watch(lambda: Progress("pytest's collection"))
        for turn in turns:
            run_together(turn, None, janitor)
        # A test that only one side has could pay for a first use there, and so hide a rise or make one up.
        tests = [name for name in work.finished.tests if name in base.finished.tests]
        suite = f"the suite: of {len(tests):,}"
        watch(lambda: Progress(f"{suite}, {len(work.ran):,} done here and {len(base.ran):,} on the base"))
        for turn in turns if tests else ():
            run_together(turn, tests, janitor)
        check_own_files(base, work.sources)
        check_own_files(work, base.sources)
        result = result_of(commit, base, work, request.tolerance or work.finished.tolerance)
    if result.dearer:
        result.rerun = _command(request, work, result.dearer[0].name)
    return result


def _command(request: Request, work: Revision, test: str) -> str:
    ours = [] if request.tolerance is None else [f"--tolerance={request.tolerance}"]
    ours += [f"--share={path}" for path in request.shared]
    theirs = [word for word in request.pytest_arguments if word not in work.finished.paths]
    return shlex.join(["readbudget", "diff", request.ref, *ours, "--", *theirs, work.finished.tests[test].argument])
