import runpy
import subprocess
import sys

import pytest

from measurements import costing, report, trial
from readbudget import compare, measure, run, sweep
from readbudget.analysis.growth.sweep import Sweep
from readbudget.report.listing import listing_of
from readbudget.report.text import listing_text
from readbudget_ipy.figures.analysis import comparison_figure, sweep_figure
from readbudget_ipy.html.analysis import comparison_html, sweep_html
from readbudget_ipy.html.report import report_html

HOSTILE = "<script>$x^$_"
PAIRS = """from readbudget import *
read_budgets = {"steps": {"total": 100}}

@patterntest
def pairs():
    rows = cell([{"id": i} for i in range(10)])
    def repeats():
        found = 0
        for a in rows.get():
            for b in rows.get():
                found += a["id"] == b["id"]  # <b>
        return found == 10
    yield step.assertion(lambda: rows.get()[0]["id"] == 0)
    yield step.assertion(repeats)
"""


@pytest.fixture
def pairs(tmp_path):
    (path := tmp_path / "pairs.py").write_text(PAIRS)
    return path


def test_the_listing_shows_the_lines_of_what_is_over_budget(pairs):
    result = run(pairs, lines=True)
    assert listing_text(listing_of(result.verdict.tests[0])).splitlines() == [
        "Accesses by line in step 2 repeats, 321 in all:",
        "  pairs.repeats, in pairs.py",
        "                     7 │ def repeats():",
        "                     8 │     found = 0",
        "   11   3% ░         9 │     for a in rows.get():",
        "  110  34% ████     10 │         for b in rows.get():",
        '  200  62% ████████ 11 │             found += a["id"] == b["id"]  # <b>',
    ]
    assert "the whole test, 324 in all" in str(result.judge({}))
    assert "# &lt;b&gt;" in report_html(result) and "by line" not in report_html(run(pairs))


def test_a_shortened_listing_accounts_for_every_access(tmp_path):
    (tmp_path / "scan.py").write_text("def scan(rows):\n" + "    sum(rows)\n" * 30)
    namespace = runpy.run_path(str(tmp_path / "scan.py"))
    [test] = measure(namespace["scan"], [1, 2], lines=True).verdict.tests
    assert listing_of(test).footnote == "44 accesses on 22 other lines"
    assert listing_text(listing_of(test, verbose=True)).count("sum(rows)") == 30


def swept(steps, sizes=(10, 100, 1000)):
    runs = {n: trial(*[costing(at + n * n, label=HOSTILE) for at in range(steps)], name=HOSTILE) for n in sizes}
    return Sweep("n", {n: report(each) for n, each in runs.items()})


def compared(*totals):
    return compare(*(report(trial(*[costing(n, label=HOSTILE) for n in each], name=HOSTILE)) for each in totals))


def test_users_text_stays_text():
    for html in (sweep_html(swept(1)), comparison_html(compared([1], [2]))):
        assert "&lt;script&gt;" in html and "<script>" not in html
    assert "quadratic" in sweep_html(swept(1)) and "Too few sizes" in sweep_html(swept(1, [10]))


def test_the_sweep_figure_draws_the_totals_log_log():
    [axes] = sweep_figure(swept(1)).axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "symlog")
    assert [list(line.get_ydata()) for line in axes.lines] == [[100, 10_000, 1_000_000], [0, 0, 0]]


def test_the_sweep_figure_starts_just_below_its_least_total():
    [axes] = sweep_figure(sweep(sum, args=lambda n: (range(n),), n=[5000, 10_000, 20_000])).axes
    assert axes.get_ylim() == (1000, 2 * 20_000)
    assert list(axes.get_yticks()) == [1000, 10_000]


def test_the_comparison_figure_draws_both_totals():
    assert [bar.get_width() for bar in comparison_figure(compared([5, 7], [50, 7, 3])).axes[0].patches] == [5, 50, 0, 3]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "draw",
    [
        lambda: sweep_figure(swept(500)),
        lambda: sweep_figure(swept(0, [0])),
        lambda: sweep_figure(Sweep("n", {5: report()})),
        lambda: comparison_figure(compared([1] * 500, [2] * 500)),
        lambda: comparison_figure(compared([1], [1])),
    ],
)
def test_figures_render_at_the_extremes(draw):
    figure = draw()
    assert figure.png().startswith(b"\x89PNG") and figure.get_figheight() < 11


def test_html_needs_no_matplotlib():
    code = "import sys, readbudget_ipy.html.analysis; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
