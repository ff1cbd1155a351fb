import pickle
import shlex
import subprocess
import sys

import pytest
from IPython.lib.pretty import pretty

from measurements import cart, report
from readbudget import Sweep, compare
from readbudget.report.report import BudgetExceeded, Report
from readbudget.report.reproduce import failure_command

TIGHT = {"steps": {"total": 50}}


def test_check_raises_the_diagnostic():
    report(cart()).check()
    failed = report(cart(), budgets=TIGHT)
    with pytest.raises(BudgetExceeded) as caught:
        failed.check()
    assert caught.value.report is failed
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(failed)


def test_a_report_pickles_with_its_value_and_without_its_frames():
    measured = Report(report(cart()).measurement, None, value=[1])
    assert len(measured.attempts) == 6
    assert b"pandas" not in pickle.dumps(measured)
    assert pickle.loads(pickle.dumps(measured)).value == [1]


def test_merged_parts_keep_their_declarations_and_stay_apart():
    parts = [report(cart(), path="a.py"), report(cart(), path="b.py", budgets=TIGHT), report(cart(), path="a.py")]
    merged = Report.merge([*parts, report(cart(name="solo"), path="c.py")])
    assert [(test.title, test.passed) for test in merged.verdict.tests] == [
        ("a.py::cart", True),
        ("b.py::cart", False),
        ("a.py::cart #2", True),
        ("solo", True),
    ]
    assert not merged


def test_the_command_selects_what_failed_and_is_quoted():
    budgets = {"tests": {"cart": TIGHT}}
    failed = report(
        cart(params={"s": "a b"}),
        cart(name="fine"),
        budgets=budgets,
        path="-it's $x.py",
        arguments=["--param", "s='a b'"],
    )
    merged = Report.merge([report(cart(), path="good.py"), failed])
    words = ["readbudget", "test", "./-it's $x.py", "-k", "cart", "--param", "s='a b'"]
    assert shlex.split(failure_command(merged.verdict)) == words
    assert failure_command(report(cart(), budgets=TIGHT).verdict) == ""


def test_a_verdict_and_its_text_load_no_heavy_library(pytestconfig):
    script = (
        "import sys, measurements as m\n"
        f"str(m.report(m.cart(), budgets={TIGHT}))\n"
        "print({'pandas', 'numpy', 'libcst', 'msgspec', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath / "tests") == b"set()\n"


def test_the_command_keeps_the_tests_that_take_its_parameters():
    runs = [cart(), cart(name="sized", params={"n": "5"})]
    failed = report(*runs, budgets={"tests": {"cart": TIGHT}}, path="a.py", arguments=["--param", "n=5"])
    assert failure_command(failed.verdict) == "readbudget test a.py --param n=5"


def test_ipython_shows_each_result_in_full():
    measured = report(cart())
    for result in (measured, measured.suggest(), compare(measured, measured), Sweep("n", {1: measured})):
        assert pretty(result) == str(result)
