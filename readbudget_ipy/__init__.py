"""Read budgets in Jupyter. `%load_ext readbudget_ipy` adds `%%patterntest`, `%%measure` and HTML reports.

matplotlib and ipywidgets load only when a chart or a widget is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from readbudget.analysis.compare.comparison import Comparison
from readbudget.errors import UsageError
from readbudget.report.report import Report

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell
    from matplotlib.figure import Figure

    from readbudget.analysis.growth.sweep import Sweep
    from readbudget_ipy.live.widget import LivePage
    from readbudget_ipy.widgets.dashboard import Dashboard
    from readbudget_ipy.widgets.tuner import Tuner

__all__ = ["demo", "plot", "show", "tune"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    from readbudget.measurement.progress import ProgressDisplay
    from readbudget_ipy.formatters import register_formatters, shorten_tracebacks
    from readbudget_ipy.magics.cells import RunningCell
    from readbudget_ipy.magics.measure import MeasureMagics
    from readbudget_ipy.magics.patterntest import PatternTestMagics
    from readbudget_ipy.magics.showing import NotebookProgress

    if hasattr(shell, "kernel"):
        ProgressDisplay.default = NotebookProgress
    register_formatters(shell)
    shorten_tracebacks(shell)
    running = RunningCell(shell)
    shell.register_magics(PatternTestMagics(shell, running), MeasureMagics(shell, running))


def plot(result: Report | Sweep | Comparison, *, test: str | None = None, interval: str | None = None) -> Figure:
    """Chart a report, a sweep or a comparison. For a report, `test` and `interval` choose what is drawn."""
    from readbudget.analysis.growth.sweep import Sweep

    if isinstance(result, Report):
        from readbudget_ipy.figures.report import report_figure

        return report_figure(result, test, interval)
    if not isinstance(result, Sweep | Comparison):
        raise UsageError(f"plot() takes a report, a sweep or a comparison, not a {type(result).__name__}.")
    if test is not None or interval is not None:
        raise UsageError("test= and interval= choose from a report. A sweep or a comparison is drawn whole.")
    from readbudget_ipy.figures.analysis import comparison_figure, sweep_figure

    return sweep_figure(result) if isinstance(result, Sweep) else comparison_figure(result)


def tune(report: Report, *, expect_any: bool = False) -> Tuner:
    """The budget tuner: move limits, and see the recorded run judged again.

    With `expect_any`, the verdict is that of a bare `--expect-fail`: some limit has to be exceeded.
    """
    from readbudget_ipy.widgets.tuner import Tuner

    if not isinstance(report, Report):
        raise UsageError(f"tune() takes a report, not a {type(report).__name__}. Get one with %%patterntest -o NAME.")
    return Tuner(report, expect_any)


def show(
    pattern: Callable[..., object],
    /,
    *args: object,
    read_budget: Mapping[str, float] | None = None,
    allow_network: bool = False,
) -> LivePage:
    """Display `pattern(*args)` as a working page, with the cost of each interaction against `read_budget`."""
    from readbudget.interpreter.frames import frame_at
    from readbudget_ipy.live.showing import open_page

    return open_page(frame_at(1), pattern, args, read_budget, allow_network)


def demo() -> Dashboard:
    """Three tests side by side: one within budget, one with an expensive run, and one with many cheap runs."""
    from readbudget_ipy.widgets.dashboard import Dashboard

    return Dashboard()
