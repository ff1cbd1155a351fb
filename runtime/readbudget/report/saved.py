"""The JSON format of saved reports. It follows the measurement's classes, so changing one needs a new `VERSION`."""

import json
import os
import re
import stat
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from readbudget.budgets.declare import MAX_LIMIT, CallBudget, Entrance, limits_dict, parse_declaration, parse_limits
from readbudget.budgets.judge import Part
from readbudget.budgets.verdicts import IntervalVerdict, ModuleVerdict, Verdict
from readbudget.errors import UsageError
from readbudget.files import write_atomically
from readbudget.measurement.model import Action, Interval, LimitName, Measurement, Share, TestRun
from readbudget.measurement.records import COLUMNS, OUTCOMES, AttemptLog, Record
from readbudget.report.upgrade import upgraded

FORMAT = "readbudget-report"
VERSION = 3

_START = 200  # bytes, which hold the name of the format
_OURS = re.compile(r'\s*{\s*"format"\s*:\s*"readbudget-')
_Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_LIMIT)]
_T = TypeVar("_T")
_list: Any = list.__class_getitem__  # `list[...]`, for the classes that are made below


def _schema(record: type, /, **changes: object) -> Any:
    """How a record is saved: with all of its fields, but for `changes`, where None leaves one out."""
    fields = {name: kind for name, kind in (record.__annotations__ | changes).items() if kind is not None}
    return msgspec.defstruct(record.__name__, fields.items())


class Header(msgspec.Struct):
    format: str = ""
    version: int = 0


# `cause` is an index into the share's `causes`.
_COLUMN_TYPES: dict[str, object] = dict.fromkeys(COLUMNS, list[_Count]) | {
    "outcome": list[Annotated[int, msgspec.Meta(ge=0, lt=len(OUTCOMES))]],
    "changed": list[Literal[0, 1]],
    "seconds": list[float],
}
_Attempts = _schema(Record, **_COLUMN_TYPES)
# Attempts are coded a share at a time, so that only one share's columns are in memory twice.
_Share = _schema(Share, causes=list[str], attempts=msgspec.Raw)
# `status`, `total`, `max_run` and `passed` are for other programs: loading works them out again.
_Interval = _schema(Interval, shares=_list(_Share), override=dict[str, int] | None, status=str, total=int, max_run=int)
_Test = _schema(
    TestRun, expect_fail=tuple[LimitName, ...], undemanded=list[_Count], intervals=_list(_Interval), passed=bool
)
_Module = _schema(
    Measurement,
    absolute_path=None,
    declared=None,
    cell_source=None,
    partly_run=None,
    has_participants=None,
    tests=_list(_Test),
    declaration=dict[str, object] | None,
    entrance=Entrance | None,  # set if the declaration is a call's budget
)
_File = _schema(Header, format=str, version=int, passed=bool, modules=_list(_Module))


def check_target(path: str | PathLike[str], asker: str) -> None:
    """Refuse a path where saving would destroy something, or that was surely meant as a test to run."""
    given = os.fspath(path)
    target = os.path.expanduser(given)
    if os.path.realpath(target).lower().endswith((".py", ".ipynb")) or "::" in given or os.path.isdir(target or "."):
        raise UsageError(f"{asker} needs a file to write, such as report.json, not {given!r}.")
    try:
        if not stat.S_ISREG(os.stat(target).st_mode):
            return
        with open(target, "rb") as file:
            start = file.read(_START)
    except FileNotFoundError:
        return
    except OSError as error:
        raise UsageError(f"{asker} cannot use {given}: {error.strerror}.") from None
    empty = len(start) < _START and not start.strip()
    if not empty and not _OURS.match(start.decode(json.detect_encoding(start), "replace")):
        raise UsageError(
            f"{asker} will not replace {given}, which is not a saved report. Delete it, or choose another name."
        )


def write(path: str | PathLike[str], data: bytes, asker: str = "save()") -> None:
    check_target(path, asker)
    target = Path(path).expanduser()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data)
    except OSError as error:
        raise UsageError(f"Cannot save the report as {path}: {error.strerror}.") from None


def read(path: str | PathLike[str]) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def encode(verdict: Verdict) -> bytes:
    return msgspec.json.encode(_File(FORMAT, VERSION, verdict.passed, [_save_module(each) for each in verdict.modules]))


def decode(data: bytes, path: str | PathLike[str]) -> list[Part]:
    """`path` is for messages."""

    def parts(text: str, version: int) -> list[Part]:
        current = text if version == VERSION else upgraded(text, version)
        return [_load_module(module) for module in msgspec.json.decode(current, type=_File).modules]

    return decoded(data, path, "report", VERSION, parts)


def decoded(data: bytes, path: str | PathLike[str], kind: str, latest: int, load: Callable[[str, int], _T]) -> _T:
    """A saved "report" or "sweep". `load` is given its text, and its version, which is `latest` at most."""
    wanted, remedy = f"readbudget-{kind}", f"Make one with `--json FILE` or `{kind.title()}.save(path)`."
    try:
        text = data.decode(json.detect_encoding(data))
        header = msgspec.json.decode(text, type=Header)
        if header.format == wanted and 1 <= header.version <= latest:
            return load(text, header.version)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        if wanted.encode() in data[:_START]:
            raise UsageError(f"{path} is a saved {kind}, but damaged or cut short: {error}. {remedy}") from None
        raise UsageError(f"{path} is not a saved {kind}: {error}. {remedy}") from None
    if header.format == f"readbudget-{(other := 'sweep' if kind == 'report' else 'report')}":
        raise UsageError(f"{path} is a saved {other}, and not a {kind}. Open it with `{other.title()}.load(path)`.")
    if header.format == wanted and header.version > latest:
        raise UsageError(
            f"{path} is in version {header.version} of the {kind} format, and this readbudget reads up to {latest}. "
            "Upgrade readbudget-ipy to load it."
        )
    raise UsageError(f'{path} is not a saved {kind}: it lacks "format": "{wanted}" and a version. {remedy}')


def _save_module(module: ModuleVerdict) -> msgspec.Struct:
    declaration = _encodable(module.declaration.as_dict()) if module.declaration else None
    entrance = module.declaration.entrance if isinstance(module.declaration, CallBudget) else None
    tests = [
        _save(_Test, test.run, passed=test.passed, intervals=list(map(_save_interval, test.intervals)))
        for test in module.tests
    ]
    return _save(_Module, module.measurement, declaration=declaration, entrance=entrance, tests=tests)


def _save_interval(verdict: IntervalVerdict) -> msgspec.Struct:
    interval, judged = verdict.interval, {"status": verdict.status, "total": verdict.total, "max_run": verdict.max_run}
    override = interval.override and limits_dict(interval.override)
    return _save(_Interval, interval, override=override, shares=list(map(_save_share, interval.shares)), **judged)


def _save_share(share: Share) -> msgspec.Struct:
    columns = {name: share.attempts.column(name) for name in COLUMNS}
    causes = {cause: index for index, cause in enumerate(dict.fromkeys(columns["cause"]))}
    columns["cause"] = list(map(causes.__getitem__, columns["cause"]))
    columns["changed"] = list(bytes(columns["changed"]))  # True as 1
    attempts = msgspec.Raw(msgspec.json.encode(_Attempts(**columns)))
    return _save(_Share, share, causes=_encodable(list(causes)), attempts=attempts)


def _save(schema: type[msgspec.Struct], record: object, **converted: object) -> msgspec.Struct:
    """A record as its class in the schema. Fields that were not `converted` carry over by name."""
    for name in schema.__struct_fields__:
        if name not in converted:
            converted[name] = (value := getattr(record, name)) and _encodable(value)
    return schema(**converted)


def _encodable(value: object) -> object:
    """File names and error messages can hold lone surrogates, which JSON cannot."""
    if isinstance(value, str):
        return value if value.isascii() and type(value) is str else value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return [_encodable(item) for item in value] if isinstance(value, (list, tuple)) else value


def _load_module(module: Any) -> Part:
    declaration = None if module.declaration is None else parse_declaration(module.declaration, "declaration")
    if module.entrance is not None:
        declaration = CallBudget.of(None, module.entrance).restated(declaration or {})
    return Part(_load(Measurement, module, tests=[_load_test(test) for test in module.tests]), declaration)


def _load_test(test: Any) -> TestRun:
    _check_indexes(test.undemanded, test.actions, "an undemanded action")
    if not all(interval.shares for interval in test.intervals):
        raise ValueError(f"an interval of {test.name} has no shares")
    if len({interval.name for interval in test.intervals}) < len(test.intervals):
        raise ValueError(f"two intervals of {test.name} have one name")
    return _load(TestRun, test, intervals=[_load_interval(each, test.actions) for each in test.intervals])


def _load_interval(interval: Any, actions: list[Action]) -> Interval:
    override = None if interval.override is None else parse_limits(interval.override, "override")
    shares = [_load_share(share, actions) for share in interval.shares]
    return _load(Interval, interval, override=override, shares=shares)


def _load_share(share: Any, actions: list[Action]) -> Share:
    columns = msgspec.structs.asdict(msgspec.json.decode(share.attempts, type=_Attempts))
    if len(set(map(len, columns.values()))) > 1:
        raise ValueError("the columns of its attempts differ in length")
    _check_indexes(columns["action"], actions, "an attempt's action")
    _check_indexes(columns["cause"], share.causes, "an attempt's cause")
    _check_indexes([line.action for line in share.lines + share.plain_work], actions, "a line's action")
    if not {each.attempt for each in share.plain_attempts} <= set(columns["attempt"] if share.plain_attempts else ()):
        raise ValueError("an attempt with calls and queries is not listed")
    columns["cause"] = list(map(share.causes.__getitem__, columns["cause"]))
    return _load(Share, share, attempts=AttemptLog.from_columns(columns))


def _load(record: type[_T], saved: msgspec.Struct, **converted: object) -> _T:
    fields = {name: value for name, value in msgspec.structs.asdict(saved).items() if name in record.__annotations__}
    return record(**fields | converted)


def _check_indexes(indexes: Sequence[int], table: Sequence[object], what: str) -> None:
    if max(indexes, default=-1) >= len(table):
        raise ValueError(f"{what} is not listed")
