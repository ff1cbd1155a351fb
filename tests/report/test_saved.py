import json
import os
from pathlib import Path

import pytest

from measurements import cart, duet, failures, report
from readbudget.errors import UsageError
from readbudget.measurement.model import Limits, LineCount, Problem
from readbudget.report.report import Report

VERSION_1 = Path(__file__).with_name("version_1.json")


def varied():
    run = cart(variant="small", params={"n": "100"}, expect_fail=("total",), undemanded=[4])
    run.intervals[1].shares[0].lines.append(LineCount(0, "café.py", 14, "return sum(...)", 301))
    run.intervals[2].override = Limits()
    return Report.merge(
        [
            report(run, budgets={"steps": {"total": 50}}, path="café.py", digest="ab", notes=["A note."]),
            report(duet(), budgets={"aggregate": "sum", "steps": {"total": 20}}, arguments=["--lines"]),
            report(problems=[Problem("error", "boom")]),
        ]
    )


def test_everything_survives(tmp_path):
    path = tmp_path / "new folder" / "r.json"
    varied().save(path)
    assert Report.load(path).parts == varied().parts
    assert Report.load(path).attempts.equals(varied().attempts)
    assert json.loads(path.read_bytes())["passed"] is False


def test_a_file_of_version_1_still_loads():
    assert Report.load(VERSION_1).parts == varied().parts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again(tmp_path, encoding):
    text = json.dumps(json.loads(VERSION_1.read_bytes()), indent=2, sort_keys=True, ensure_ascii=False)
    (tmp_path / "r.json").write_text(text, encoding, newline="\r\n")
    assert Report.load(tmp_path / "r.json").parts == varied().parts


def test_the_verdict_is_worked_out_again_not_trusted(tmp_path):
    path = tmp_path / "r.json"
    report(cart(), budgets={"steps": {"total": 50}}).save(path)
    path.write_text(path.read_text().replace('"passed":false', '"passed":true').replace('"total":304', '"total":1'))
    assert failures(Report.load(path)) == [("step 1", "total")]


def test_no_absolute_path_is_saved_and_any_text_can_be(tmp_path):
    report(absolute_path="/home/me/a.py", problems=[Problem("error", "bad \udc80")]).save(tmp_path / "r.json")
    assert "/home/me" not in (tmp_path / "r.json").read_text()
    assert r"bad \udc80" in str(Report.load(tmp_path / "r.json"))


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", b"print(1)", b"\x89PNG\xff", b'{"cells": [], "version": 1}'])
def test_other_files_are_refused(tmp_path, data):
    (tmp_path / "r.json").write_bytes(data)
    with pytest.raises(UsageError, match=r"r\.json is not a saved report"):
        Report.load(tmp_path / "r.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "Upgrade"),
        ('"tests":[]}]}', "", "cut short"),
        ('"accesses":[301,1]', '"accesses":[301]', "differ in length"),
        ('"accesses":[301,1]', '"accesses":[-301,1]', "damaged"),
        ('"action":[0,2]', '"action":[0,99]', "not listed"),
        ('"declaration":{"steps"', '"declaration":{"step"', "unknown key"),
        ('"declaration":{"steps"', '"Declaration":{"steps"', "missing required field `declaration`"),
    ],
)
def test_damaged_and_later_files_are_refused(tmp_path, old, new, message):
    (tmp_path / "r.json").write_bytes(VERSION_1.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(UsageError, match=message):
        Report.load(tmp_path / "r.json")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "r.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space left"):
        varied().save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["test_x.py", "TOUR.IPYNB"])
def test_saving_never_overwrites_source(tmp_path, name):
    (source := tmp_path / name).write_text("mine")
    (link := tmp_path / "link.json").symlink_to(source)
    for path in (source, link):
        with pytest.raises(UsageError, match="needs a file to write"):
            report(cart()).save(path)
    assert source.read_text() == "mine"


def test_the_keys_of_the_format_do_not_change_by_accident(tmp_path):
    """The format follows the measurement's classes. If this fails, it needs a new version and an upgrade."""

    def keys(value):
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return {*(value if isinstance(value, dict) else ()), *(key for part in parts for key in keys(part))}

    varied().save(tmp_path / "r.json")
    assert keys(json.loads((tmp_path / "r.json").read_bytes())) == keys(json.loads(VERSION_1.read_bytes()))
