"""Gather the reports of a pytest run, from this process or from pytest-xdist's workers, into one saved report."""

import base64
import pickle
import zlib
from collections.abc import Iterable
from pathlib import Path

from readbudget.budgets.judge import Part
from readbudget.measurement.model import Measurement, Problem
from readbudget.report.report import Report


def pack(report: Report) -> str:
    """A report as text, which pytest-xdist and any plugin that logs test results can carry."""
    return base64.b64encode(zlib.compress(pickle.dumps(report), 1)).decode()


def save(packed: Iterable[str], mishaps: list[str], path: Path) -> None:
    """`mishaps` are the reasons that a test may be missing or unsound. With any, the report does not pass."""
    modules: dict[str, list[Part]] = {}
    for text in packed:
        [part] = pickle.loads(zlib.decompress(base64.b64decode(text))).parts
        known = modules.setdefault(part.measurement.path, [])
        same = next((each.measurement for each in known if _one_module(each, part)), None)
        if same is None:
            known.append(part)
        else:
            same.tests += part.measurement.tests
    reports = [Report(*part) for parts in modules.values() for part in parts]
    if mishaps:
        reports.append(Report(Measurement(problems=[Problem("error", mishap) for mishap in mishaps]), None))
    Report.merge(reports).save(path)


def _one_module(one: Part, other: Part) -> bool:
    first, second = ((each.declaration, each.measurement.defined, each.measurement.problems) for each in (one, other))
    return first == second and one.measurement.notes == other.measurement.notes
