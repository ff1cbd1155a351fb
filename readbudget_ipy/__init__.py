"""Read budgets in Jupyter. `%load_ext readbudget_ipy` adds the `%%patterntest` magic and HTML reports.

matplotlib and ipywidgets load only when a chart or a widget is asked for.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__all__ = ["load_ipython_extension"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    from readbudget_ipy.formatters import register_formatters
    from readbudget_ipy.magic import PatternTestMagics

    register_formatters(shell)
    shell.register_magics(PatternTestMagics(shell))
