"""What `diff` found, as data. The text, the Markdown and the JSON lay out these same parts."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from readbudget.budgets.tolerance import Tolerance
from readbudget.diff.causes import Cause, causes_of
from readbudget.diff.messages import Ran
from readbudget.diff.sides import Revision
from readbudget.measurement.counters import CounterName
from readbudget.pytest.changes import CostChange
from readbudget.report.saved import write
from readbudget.wording import plural


@dataclass
class TestMove:
    name: str
    change: str  # as in `accesses 400 -> 20,100`
    before: dict[str, int]
    after: dict[str, int]
    file_changed: bool  # the test's own file


@dataclass
class Result:
    base: str  # the commit
    tolerance: str
    compared: int = 0
    causes: list[Cause] = field(default_factory=list)
    dearer: list[TestMove] = field(default_factory=list)  # the worst first
    cheaper: list[TestMove] = field(default_factory=list)
    not_compared: dict[str, list[str]] = field(default_factory=dict)  # by the reason
    refusal: str = ""  # why there is no verdict
    rerun: str = ""  # the command for the worst test

    @property
    def status(self) -> int:
        return 1 if self.dearer else 2 if self.refusal else 0

    def save(self, path: str) -> None:
        header = {"format": "readbudget-diff", "version": 1, "status": self.status}
        write(path, msgspec.json.encode(header | msgspec.to_builtins(self)), "--json")


def result_of(commit: str, base: Revision, work: Revision, tolerance: Tolerance) -> Result:
    result = Result(commit, str(tolerance))
    left: defaultdict[str, list[str]] = defaultdict(list)
    for reason, name in _not_on_both(base, work):
        left[reason].append(name)
    risen: dict[str, list[CounterName]] = {}
    counted = [False, False]
    for name in (name for name in work.finished.tests if name in base.finished.tests):
        before, after = base.ran.get(name), work.ran.get(name)
        costs = (before.cost, after.cost) if before and after else (None, None)
        change = CostChange(costs[0], costs[1], tolerance) if costs[0] and costs[1] else None
        file_changed = work.finished.tests[name].file in work.sources
        if before and after and (before.state, after.state) == ("passed", "over budget"):
            result.dearer.append(_described(name, change, f"it now fails: {after.detail}", file_changed))
            risen[name] = change.risen if change else []
        elif (why := _why_not(before, after, base.title)) or change is None:
            reason, detail = why or ("not counted", "")
            left[reason].append(f"{name}: {detail}" if detail else name)
            continue
        elif change.fails:
            remark = "" if change.risen else "nothing is counted now"
            remark = "it is now only partly counted" if change.lost_sight else remark
            result.dearer.append(_described(name, change, remark, file_changed))
            risen[name] = change.risen
        elif change.fallen:
            result.cheaper.append(_described(name, change, "", file_changed))
        result.compared += 1
        counted = [was or (cost is not None and any(cost.counts)) for was, cost in zip(counted, costs, strict=True)]

    result.causes, result.not_compared = causes_of(risen, base, work), dict(left)
    leading = result.causes[0].tests[0] if result.causes else ""
    result.dearer.sort(key=lambda each: (each.name != leading, sum(each.before.values()) - sum(each.after.values())))
    if broken := [name for name in work.finished.errors if name not in base.finished.errors]:
        files = plural(len(broken), "file")
        result.refusal = f"pytest cannot collect {files} of the working tree, so a rise could be hidden."
    elif not result.compared:
        result.refusal = "No test passed, and was counted, on both sides."
    elif not all(counted):
        side = work if counted[0] else base
        result.refusal = (
            f"Nothing of the project was counted on {side.title}. A test's own lines and its fixtures are free, and "
            "installed packages are not looked into. Install the project with `pip install --editable .`."
        )
    return result


def _described(name: str, change: CostChange | None, remark: str, file_changed: bool) -> TestMove:
    before, after = ({}, {}) if change is None else (change.before.counts._asdict(), change.after.counts._asdict())
    return TestMove(name, "; ".join(filter(None, [str(change or ""), remark])), before, after, file_changed)


def _why_not(before: Ran | None, after: Ran | None, base: str) -> tuple[str, str] | None:
    """Why a test of both sides cannot be compared, and a detail."""
    if before is None or after is None:
        return "not run", ""
    if before.state == after.state == "passed":
        return None if before.cost and after.cost else (f"not counted ({after.detail or before.detail})", "")
    failed = [each for each in (after, before) if each.state in ("failed", "over budget")]
    if not failed:
        return "skipped", ""
    where = "both sides" if len(failed) == 2 else "the working tree" if failed[0] is after else base
    return f"failed on {where}", failed[0].detail


def _not_on_both(base: Revision, work: Revision) -> Iterator[tuple[str, str]]:
    for side in (work, base):
        yield from ((f"could not be collected on {side.title}", f"{k}: {v}") for k, v in side.finished.errors.items())
    yield from (("new", name) for name in _only_in(work, base))
    if not any("::" in path for path in work.finished.paths):  # or the base has collected more than was asked for
        yield from (("removed", name) for name in _only_in(base, work))


def _only_in(side: Revision, other: Revision) -> list[str]:
    """A test of a file that the other side could not collect may well be there too."""
    unknown = tuple(other.finished.errors)
    return [name for name in side.finished.tests if name not in other.finished.tests and not name.startswith(unknown)]
