"""The static HTML and the matplotlib charts."""

import io
import subprocess
import sys

import matplotlib
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from ipy.notebook_samples import crowded, words
from measurements import PRICE, TOTAL, attempt, call, cart, costing, duet, interval, report, share, trial
from readbudget import Sweep, UsageError, compare
from readbudget.budgets.declare import CallBudget
from readbudget.measurement.model import Action, Limits, LineCount, Problem
from readbudget_ipy import bars, plot
from readbudget_ipy.html.charts import bars_html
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
    assert [line.get_xdata()[0] for line in totals.lines if line.get_marker() == "|"] == pytest.approx([400, 50, 50])
    assert [each.get_width() for each in totals.patches if to_hex(each.get_facecolor()) == FAIL] == pytest.approx(
        [304 - 50]
    )
    assert [each.get_width() for each in runs.patches] == pytest.approx([301, 1, 2])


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
    assert figure.png().startswith(b"\x89PNG") and figure.get_figheight() < 14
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


def crowd(size):
    """Participant `k` makes 10 + k accesses, against a limit of 9."""
    names = tuple(f"p{k}" for k in range(size))
    step = interval(*(share(attempt(TOTAL, 10 + k), who=who) for k, who in enumerate(names)))
    return report(trial(step, participants=names), budgets={"aggregate": "each", "steps": {"total": 9}})


def test_no_participant_is_dropped_without_a_word():
    assert all(f"step 1 edit, p{k}" in texts(plot(crowd(6))) for k in range(6))
    assert "step 1 edit, worst of 4 more (4 failed)" in texts(plot(crowd(5 + 4)))


def test_steps_that_fail_per_run_alone_are_marked_with_its_numbers():
    steps = [interval(share(*[attempt(PRICE, 30)] * 5)) if k % 3 else costing(120) for k in range(60)]
    judged = report(trial(*steps), budgets={"steps": {"total": 500, "per_run": 100}})
    assert sum(each.exceeded for each in bars.step_totals(judged.verdict.tests[0])) == 60 // 3
    assert {"All 60 steps: 20 over per_run", "120 / 500 (per_run 120 / 100 exceeded)"} <= set(texts(plot(judged)))


def test_no_two_colours_share_a_name():
    places = [("row", 7, 1), ("coordinator", 7, 0), ("row", 7, 2), ("row", 9, 1)]
    actions = [Action("matches", kind, "", line, "", column) for kind, line, column in places]
    [test] = report(trial(interval(share(*(attempt(k, 9 - k) for k in range(4)))), actions=actions)).verdict.tests
    assert [name.removeprefix("matches ") for _, name in bars.Legend(test).entries] == [
        "(line 7, row, #1)",
        "(line 7, coordinator)",
        "(line 7, row, #2)",
        "(line 9)",
    ]


def test_runs_and_costliest_lines_are_drawn():
    judged = call(CallBudget.of(Limits(runs=1)), attempt(1, 7), attempt(1, 7))
    assert {"Most runs", "2 / 1 (exceeded)", "5: if each not in seen:", "4,950 (98%)"} <= set(texts(plot(judged)))
    assert "most runs / limit" in words(report_html(report(cart(), budgets={"steps": {"runs": 1}})))


def test_an_expected_failure_has_no_red_and_is_not_called_passed():
    expected = report(cart(expect_fail=("total",)), budgets=FAILING)
    assert words(report_html(expected)).startswith("EXPECTED FAILURE") and FAIL not in report_html(expected)
    assert FAIL not in [to_hex(each.get_color()) for each in plot(expected).findobj(Text)]


def test_verbose_html_hides_no_line():
    step = costing(30)
    step.shares[0].lines += [LineCount(TOTAL, "a.py", line, f"read({line})", 1) for line in range(1, 31)]
    assert report_html(report(trial(step)), verbose=True).count("read(") == 30


def test_only_the_name_gives_way_in_a_narrow_row():
    [test] = report(trial(costing(10), first=costing(100))).verdict.tests
    before_the_name = bars_html(bars.total_bars(test, bars.Legend(test), 9, 0)).partition("ellipsis")[0]
    assert "(drawn \N{DIVISION SIGN}10)" in before_the_name


EVERY_KIND = [
    lambda: report(cart(), budgets=FAILING),
    lambda: crowded({"steps": {"total": 0, "per_run": 0, "runs": 0}}, steps=14, actions=7),
    lambda: Sweep("n", {n: report(trial(costing(n))) for n in (10, 11, 10_000, 11_000, 12_000)}),
    lambda: compare(crowded(steps=2, actions=1), crowded(steps=3, actions=9)),
]


@pytest.mark.parametrize("make", EVERY_KIND)
def test_text_is_whole_apart_and_readable_when_narrow_whatever_the_settings(make):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "figure.autolayout": True}):
        figure = plot(make())
        figure.savefig(io.BytesIO(), bbox_inches="tight")  # as pyplot's inline backend does
        image = Image.open(io.BytesIO(figure.png()))
    assert image.getpixel((0, 0)) == (255, 255, 255, 255)  # so that its text can be read in any theme
    ticks = [label for axes in figure.axes if axes.axison for label in axes.get_xticklabels() + axes.get_yticklabels()]
    shown = [*figure.texts, *(text for axes in figure.axes for text in axes.texts), *ticks]
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in shown]
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 and box.y0 >= 0 for box in boxes)
    assert not any(
        box.shrunk(1, 0.9).overlaps(other.shrunk(1, 0.9)) for at, box in enumerate(boxes) for other in boxes[:at]
    )
    pixels_per_point = 400 / (figure.get_figwidth() * 72)
    assert min(text.get_fontsize() for text in shown) * pixels_per_point >= 10


def test_the_alt_text_says_what_is_drawn():
    data, metadata = plot(report(cart(), budgets=FAILING))._repr_mimebundle_()
    alt = metadata["image/png"]["alt"]
    assert "FAILED cart" in alt and "step 1 set_qty: 304 / 50 (exceeded)" in alt and f'alt="{alt}"' in data["text/html"]
