import json
import os
import re
from pathlib import Path

import pytest

from measurements import call, cart, duet, failures, report
from readbudget.budgets.declare import CallBudget
from readbudget.errors import UsageError
from readbudget.measurement.model import Limits, LineCount, Problem, Uncounted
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


def test_reports_that_the_first_release_saved_open_whole():
    """It saved these frames too. They cover participants, retries, skips, errors, lines and calls."""
    loaded = Report.load(VERSION_1.with_name("version_1_mixed.json"))
    for name, frame in json.loads(VERSION_1.with_name("version_1_mixed_frames.json").read_bytes()).items():
        now = json.loads(getattr(loaded, name)[frame["columns"]].to_json(orient="split", index=False))
        # A call's failure is no longer worded as a step's.
        assert json.dumps(now) == re.sub(r'"(revenue|sum), step 1: (?=total)', r'"\1: ', json.dumps(frame))
    calls = [(part.declaration.source, Report(*part).passed) for part in loaded.parts[2:]]
    assert calls == [
        ('read_budget={"total": 29}', False),
        ("read_budget={}", True),
        ('read_budget={"total": 1}', False),
    ]


def test_what_version_2_added_survives(tmp_path):
    made = call(CallBudget.of(Limits(runs=1), "marker"), uncounted=[Uncounted("f", "a.py", 1, "it has no source")])
    [run] = made.measurement.tests
    run.unmounted, run.lines_asked, run.expect_fail = ["<p> (a.py:3)"], True, ("runs",)
    [step] = run.intervals
    step.priced_libraries, step.cpu_seconds, step.shares[0].plain_work = ["attrs"], 0.5, step.shares[0].lines[:1]
    made.save(tmp_path / "r.json")
    assert Report.load(tmp_path / "r.json").parts == made.parts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again(tmp_path, encoding):
    text = json.dumps(json.loads(VERSION_1.read_bytes()), indent=2, sort_keys=True, ensure_ascii=False)
    (tmp_path / "r.json").write_text(text, encoding, newline="\r\n")
    assert Report.load(tmp_path / "r.json").parts == varied().parts
    report().save(tmp_path / "r.json")  # it is still known for a report, and so may be replaced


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
        ('"version":1', '"version":99', "Upgrade"),
        ('"tests":[]}]}', "", "cut short"),
        ('"shares":', '"Shares":', "lacks a part of version 1"),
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
    path.write_bytes(VERSION_1.read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UsageError, match="No space left"):
        varied().save(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [VERSION_1.read_bytes()]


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
    added = {
        "underway",
        "other_drivers",
        "entrance",
        "unmounted",
        "lines_asked",
        "cpu_seconds",
        "uncounted",
        "priced_libraries",
        "plain_work",
    }
    added |= {"plain_attempts", "tree", "statements"}
    assert keys(json.loads((tmp_path / "r.json").read_bytes())) == keys(json.loads(VERSION_1.read_bytes())) | added


@pytest.mark.parametrize("text", ["[project]\n", '{"name": "x"}', '{"about": "readbudget-report"}', " " * 500 + "x"])
def test_saving_replaces_nothing_but_a_report(tmp_path, text):
    (path := tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(UsageError, match="not a saved report"):
        report(cart()).save(path)
    assert path.read_text() == text


@pytest.mark.parametrize("old", [b"", b"\n", VERSION_1.read_bytes()[:90]])
def test_an_empty_file_or_a_damaged_report_may_be_replaced(tmp_path, old):
    (path := tmp_path / "r.json").write_bytes(old)
    report(cart()).save(path)
    assert Report.load(path).passed
    report(cart()).save(os.devnull)


def test_a_loop_of_links_is_refused(tmp_path):
    (path := tmp_path / "r.json").symlink_to(path)
    for action in (report(cart()).save, Report.load):
        with pytest.raises(UsageError, match="symbolic links"):
            action(path)
