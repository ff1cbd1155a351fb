"""The cell that is running, as its author typed it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from readbudget.budgets.declare import Declaration
from readbudget.errors import UsageError

_HEAD = re.compile(r"(?:\s*%%.*\n)*?\s*^%%(?:patterntest|measure)\b.*\n", re.MULTILINE)


class CellText(NamedTuple):
    head: str  # up to the end of the magic's line; empty if the magic was called from code
    body: str

    @property
    def source(self) -> str:
        """The body at the cell's own line numbers."""
        return "\n" * (self.head.count("\n") or 1) + self.body

    def with_declaration(self, budgets: Mapping[str, Any], present: Declaration | None) -> str:
        """The whole cell with other limits. It loses `--suggest`, or else it would fit itself to every regression."""
        from readbudget.budgets.rewrite import rewrite_source

        if not self.head:
            raise UsageError("--suggest can rewrite only a cell that starts with %%patterntest. Use report.suggest().")
        body = rewrite_source(self.body, budgets, present=present.as_dict() if present else None)
        return re.sub(r"""[ \t]+(["']?)--suggest\1(?=\s)""", "", self.head) + body


class RunningCell:
    """IPython strips prompts from the body that it hands a magic, even inside strings, so the raw text is kept here."""

    def __init__(self, shell: Any) -> None:
        self._raw = ""
        self.id: str | None = None
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)

    def _begin(self, info: Any) -> None:
        if not self._raw:  # a magic such as %%capture runs its body as a cell within the cell
            self._raw, self.id = info.raw_cell, info.cell_id

    def _end(self, result: object) -> None:
        self._raw, self.id = "", None

    def take(self, body: str) -> CellText:
        """The text of the cell whose body IPython gave as `body`."""
        raw, self._raw = self._raw, ""
        head = _HEAD.match(raw)
        return CellText(head.group(), raw[head.end() :]) if head else CellText("", body)
