"""The JSON format of saved sweeps: a saved report for each size, with its uncounted times."""

from os import PathLike
from typing import Annotated, NamedTuple

import msgspec

from readbudget.analysis.growth.timing import IntervalId, Time, Times, Trail
from readbudget.measurement.counters import CounterName
from readbudget.report import saved
from readbudget.report.report import Report

FORMAT = "readbudget-sweep"
VERSION = 2  # version 1 had no times, and counted only accesses


class Contents(NamedTuple):
    parameter: str
    reports: dict[float, Report]
    between: dict[float, Report]
    times: dict[float, Times]
    counters: tuple[CounterName, ...]


class _Time(msgspec.Struct):
    test: str
    interval: str
    seconds: Annotated[float, msgspec.Meta(ge=0)]
    slowest: Trail


class _Run(msgspec.Struct):
    size: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | Annotated[float, msgspec.Meta(ge=0)]
    report: msgspec.Raw
    times: list[_Time] = []


class _File(saved.Header, kw_only=True):
    parameter: str
    runs: Annotated[list[_Run], msgspec.Meta(min_length=1)]
    between: list[_Run]
    counters: tuple[CounterName, ...] = ("accesses",)


def save(path: str | PathLike[str], sweep: Contents) -> None:
    runs, between = (
        [_run(size, report, sweep.times.get(size, {})) for size, report in each.items()]
        for each in (sweep.reports, sweep.between)
    )
    file = _File(FORMAT, VERSION, parameter=sweep.parameter, runs=runs, between=between, counters=sweep.counters)
    saved.write(path, msgspec.json.encode(file))


def _run(size: float, report: Report, times: Times) -> _Run:
    return _Run(size, msgspec.Raw(saved.encode(report.verdict)), [_Time(*key, *time) for key, time in times.items()])


def load(path: str | PathLike[str]) -> Contents:
    data = saved.read(path)
    file = saved.decoded(data, path, "sweep", VERSION, lambda text, _: msgspec.json.decode(text, type=_File))
    reports, between = (
        {run.size: Report._of(saved.decode(bytes(run.report), path)) for run in runs}
        for runs in (file.runs, file.between)
    )
    times = {
        run.size: {IntervalId(each.test, each.interval): Time(each.seconds, each.slowest) for each in run.times}
        for run in file.runs
    }
    return Contents(file.parameter, reports, between, times, file.counters)
