"""Labels and names are kept short and harmless, wherever they are shown."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from readbudget import cell, computed, effect, handler, step
from readbudget.interpreter.bytecode import ends_in
from readbudget.measurement.names import MOST_CHARACTERS, safe_name
from readbudget.reactive.patterns import naming
from readbudget_ipy.html.report import report_html
from support import report_of

ODD = ["red\x1b[31m\x9b\r", "half\ud800", "x" * 1_000_000]


@pytest.mark.parametrize("name", ODD, ids=["escape", "surrogate", "long"])
def test_no_display_shows_an_odd_name_as_it_is(name):
    def test(who):
        value = cell(0, name=name)
        effect(computed(value.get, name).get, name)
        effect(lambda: 1 / (1 - value.get()), name)
        yield step.action(handler(value.set, name), 1, by=name)
        yield step.assertion(lambda: value.get() == 2, label=name)
        raise ValueError(name)

    test.__name__ = name
    report = report_of(test, {"steps": {"total": 0}}, participants=[name, "bob"], lines=True)
    frames = [frame.to_csv() for frame in (report.attempts, report.intervals, report.failures, report.lines)]
    for shown in (report.text(verbose=True), str(report_html(report)), repr(report), *frames):
        assert len(json.dumps(shown, ensure_ascii=False).encode()) < 100_000
        assert not {"\x1b", "\x9b", "\r"} & set(shown)


@pytest.mark.parametrize("label", ODD, ids=["escape", "surrogate", "long"])
def test_an_odd_label_still_finds_its_budget(label):
    def test():
        return [step.assertion(cell(True).get, label=text) for text in (label, label + "2")]

    report = report_of(test, {"tests": {"test": {"labels": {label: {"total": 0}}}}})
    assert report.intervals["status"].tolist() == ["passed", "failed", "passed"]
    assert report.judge(report.suggest()).passed


@given(st.text(st.characters(), max_size=50), st.integers(1, 10))
def test_a_safe_name_is_short_and_stays_as_it_is(text, times):
    name = safe_name(text * times)
    assert len(name) <= MOST_CHARACTERS and safe_name(name) == name


def test_ordinary_names_are_untouched():
    assert safe_name(name := "größe\N{NO-BREAK SPACE}👩\N{ZERO WIDTH JOINER}💻 a\\b") == name


def test_a_function_is_read_once_for_the_names_of_all_its_cells(monkeypatch):
    read, names = [], []
    monkeypatch.setattr(naming, "ends_in", lambda code: read.append(code.co_name) or ends_in(code))

    def test():
        one = cell(1)
        two, three = cell(2), cell(3)
        names.extend(each.name for each in (one, two, three))
        return []

    assert report_of(test, {}).passed
    assert (names, read) == (["one", "two", "three"], ["test"])
