"""The static HTML and the matplotlib charts."""

import subprocess
import sys

import matplotlib
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from ipy.notebook_samples import crowded, words
from measurements import cart, costing, duet, interval, report, share, trial
from readbudget import UsageError
from readbudget.measurement.model import Problem
from readbudget_ipy import plot
from readbudget_ipy.html.report import report_html
from readbudget_ipy.palette import FAIL

FAILING = {"initialization": {"total": 400, "per_run": 350}, "steps": {"total": 50}}


def texts(figure):
    return [each.get_text() for each in figure.findobj(Text)]


def stacked_widths(axes, row):
    return [each.get_width() for each in axes.patches if each.get_center()[1] == pytest.approx(row)]


def test_html_gives_the_verdict_counts_and_cause_in_words():
    markup = report_html(report(cart(), budgets=FAILING))
    assert words(markup).startswith("FAILED cart: 1 of 4 limits exceeded")
    assert "initialization 302 / 400 301 / 350 passed step 1 set_qty 304 / 50 301 failed" in words(markup)
    assert "301 cart.total, line 13, 1 run, because lines[*].qty changed" in words(markup)
    assert "<style" not in markup and "<script" not in markup and "<svg" not in markup


def test_html_escapes_names_and_messages():
    broken = trial(interval(share(problem=("error", "<img src=x>")), label="<img>"), name="<img>")
    for each in (crowded({"steps": {"total": 0}}, 30, 10), report(broken, problems=[Problem("error", "<img>")])):
        assert "<img" not in report_html(each) and "<img" in words(report_html(each))


def test_html_stays_short_and_folds_passing_tests():
    long = report_html(crowded({"steps": {"per_run": 0}}, actions=10))
    assert long.count("<tr") <= 13 and "<details" in long
    markup = report_html(report(*(trial(costing(n), name=f"t{n}") for n in (1, 2, 99)), budgets=FAILING))
    assert markup.count("<details") == 2 and words(markup).startswith("FAILED 2 of 3 tests passed")


def test_plot_stacks_each_total_by_action_against_its_limit():
    figure = plot(report(cart(), budgets=FAILING))
    totals, runs = figure.axes
    assert isinstance(figure, Figure)
    assert sorted(stacked_widths(totals, 1)) == pytest.approx([1, 2, 301])
    assert [line.get_xdata()[0] for line in totals.lines] == [400, 50, 50]
    assert [each.get_width() for each in totals.patches if to_hex(each.get_facecolor()) == FAIL] == [304 - 50]
    assert [each.get_width() for each in runs.patches] == [301, 1, 2]


def test_plot_shows_the_interval_that_broke_per_run_unless_told_otherwise():
    judged = report(cart(), budgets={"initialization": {"per_run": 0}, "steps": {"total": 50}})
    assert "Largest runs in initialization" in texts(plot(judged))
    assert "Largest runs in step 2 check" in texts(plot(judged, interval="check"))


def test_a_huge_initialization_is_drawn_smaller_and_says_so():
    figure = plot(report(trial(costing(10), first=costing(10_000))))
    assert stacked_widths(figure.axes[0], 0) == stacked_widths(figure.axes[0], 1) == [10]
    assert {"initialization (drawn \N{DIVISION SIGN}1,000)", "10,000"} <= set(texts(figure))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda: crowded({"steps": {"total": 300, "per_run": 0}}),
        lambda: report(trial(), budgets={"initialization": {"total": 0}}),
        lambda: report(duet(), budgets={"aggregate": "sum", "steps": {"total": 2**53 - 1}}),
        lambda: report(*(trial(costing(n), name=f"t{n}") for n in range(9))),
    ],
)
def test_awkward_reports_are_drawn_without_math_warnings_or_global_changes(make):
    before = repr(dict.items(matplotlib.rcParams))
    figure = plot(make())
    assert figure.png().startswith(b"\x89PNG") and figure.get_figheight() < 12
    assert repr(dict.items(matplotlib.rcParams)) == before


def test_plot_does_not_import_pyplot():
    script = (
        "import sys, readbudget, readbudget_ipy\n"
        "assert readbudget_ipy.plot(readbudget.measure(sum, [1]))._repr_mimebundle_()[0]['image/png']\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot([1]), "not a list"),
        (lambda: plot(report()), "no counts"),
        (lambda: plot(report(cart()), test="crat"), "Did you mean 'cart'"),
        (lambda: plot(report(cart()), interval="set_qt"), "Did you mean 'set_qty'"),
    ],
)
def test_plot_refuses_with_a_reason(call, message):
    with pytest.raises(UsageError, match=message):
        call()
