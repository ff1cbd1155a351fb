"""Starting a pattern for `show`."""

from collections.abc import Callable, Mapping
from types import FrameType

from IPython import get_ipython
from IPython.display import display

from readbudget.budgets.declare import Declaration, parse_limits
from readbudget.errors import UsageError
from readbudget.harness.live import LiveRun
from readbudget.harness.marking import PatternTest
from readbudget.harness.options import Options
from readbudget.interpreter.frames import without_our_frames
from readbudget.interpreter.memory import fewer_collections
from readbudget.measurement.sites import innermost
from readbudget_ipy.live.source import CellSource
from readbudget_ipy.live.widget import LivePage
from readbudget_ipy.magics.showing import hide_echo


def open_page(
    caller: FrameType,
    pattern: Callable[..., object],
    args: tuple[object, ...],
    read_budget: Mapping[str, float] | None,
    allow_network: bool,
) -> LivePage:
    if not callable(pattern) or isinstance(pattern, PatternTest):
        raise UsageError(
            f"show() takes a pattern, which is a function that returns UI, not {pattern!r}. "
            "Pass the function without calling it, and its arguments after it: show(todo, 100)."
        )
    declaration = None if read_budget is None else Declaration(steps=parse_limits(read_budget, "read_budget"))
    name = getattr(innermost(pattern), "__name__", "")
    mocks = caller.f_globals.get("fetch_mocks", {})
    title = f"using_{name if name.isidentifier() else 'page'}"
    run = LiveRun(title, declaration, Options(allow_network=allow_network), mocks)
    source = CellSource(caller, pattern, args, allow_network)
    with fewer_collections():
        if (error := run.start(pattern, args)) is not None:
            run.close()
            raise without_our_frames(error)
        page = LivePage(run, source)
    if (shell := get_ipython()) is not None:
        shell.extension_manager.load_extension("readbudget_ipy")  # the copied test starts with its magic
        display(page)
        hide_echo(shell, page)
    return page
