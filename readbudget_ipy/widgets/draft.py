"""One declaration as the tuner edits it, and the way back into the code that it came from."""

import ast
import contextlib
import os
from collections.abc import Container, Mapping
from functools import cached_property
from typing import Any

from IPython import get_ipython

from readbudget.budgets.declare import SPELLINGS, CallBudget, Declaration, Key, parse_declaration
from readbudget.budgets.judge import Part
from readbudget.budgets.rewrite import assignment_in, read_as_run, rewrite_source
from readbudget.errors import UsageError
from readbudget.measurement.model import LimitName
from readbudget.report.report import Report
from readbudget_ipy.widgets.reaches import Ceiling

_HARMLESS = {"__builtins__": {each.__name__: each for each in (dict, int, len, max, min, round, sum)}}


class Draft:
    def __init__(self, recorded: Report, expect_any: bool) -> None:
        """All the parts of `recorded` have the same declaration."""
        self._recorded, self._expect_any = recorded, expect_any
        self.measurement = recorded.parts[0].measurement
        self.name = os.path.basename(self.measurement.path)
        self.not_run = recorded.verdict.not_run
        self.read_code()
        self.reset()

    def read_code(self) -> None:
        """Find the declaration's text, where it is known and can be edited."""
        measurement = self.measurement
        self._code, self._code_limits = measurement.cell_source, measurement.declared
        self._assignment: str | None = None
        with contextlib.suppress(UsageError):  # the file has changed, or its limits are not set in one place
            if measurement.absolute_path:
                self._code = read_as_run(measurement)[0]
            elif measurement.declared and not self._code:  # the test was run from another cell
                self._code = _cell_declaring(measurement.declared)
            self._assignment = assignment_in(self._code)

    def reset(self) -> None:
        self._take(self._recorded)
        self.ceilings: dict[tuple[Key, LimitName], Ceiling] = {}

    def fit(self, headroom: float) -> list[str]:
        suggestion = self.report.suggest(headroom)
        self.declare(self.declaration.restated(suggestion))
        self.ceilings.clear()
        return suggestion.notes

    def release(self, key: Key, names: Container[LimitName]) -> None:
        """These limits at `key` have been changed by hand, so no wider limit may put back their earlier values."""
        for (_, name), ceiling in self.ceilings.items():
            if name in names:
                ceiling.held.pop(key, None)

    def declare(self, declaration: Declaration) -> None:
        self._take(self._recorded.judge(declaration))

    def _take(self, judged: Report) -> None:
        self.judged = judged
        self.report = judged.expecting_excess() if self._expect_any else judged
        """As a rerun would show it."""
        vars(self).pop("source", None)

    @property
    def declaration(self) -> Declaration:
        aggregate = "each" if self.judged.verdict.has_participants else None
        return self.judged.parts[0].declaration or Declaration(aggregate=aggregate)

    @cached_property
    def source(self) -> str:
        """The declaration as "Write to file" would put it, where its text is known and can be edited."""
        if self._assignment is not None and not isinstance(self.declaration, CallBudget):
            with contextlib.suppress(UsageError):
                return rewrite_source(self._assignment, self.declaration, self._code_limits).rstrip("\n")
        return self.declaration.source

    @property
    def is_tried(self) -> bool:
        """Its limits are not those in the code."""
        now, recorded = (report.parts[0].declaration or Declaration() for report in (self.judged, self._recorded))
        in_code = self.measurement.declared
        if in_code is None:
            in_code = {} if self._code and not isinstance(now, CallBudget) else recorded.as_dict()
        return now.as_dict() != in_code

    @property
    def has_file(self) -> bool:
        return bool(self.measurement.absolute_path) and not isinstance(self.declaration, CallBudget)


def drafts_of(report: Report, expect_any: bool) -> list[Draft]:
    """A draft for each declaration. A merged report may have several parts from one file or cell, which share one."""
    groups: dict[object, list[Part]] = {}
    for position, part in enumerate(report.parts):
        measurement, declaration = part
        module = measurement.absolute_path or measurement.path, measurement.digest, measurement.cell_source
        origin = module, measurement.defined, repr(declaration)
        groups.setdefault(position if isinstance(declaration, CallBudget) else origin, []).append(part)
    if len(groups) == 1:  # only for speed: it has worked out its costs already
        return [Draft(report, expect_any)]
    return [Draft(Report.merge(Report(*part) for part in parts), expect_any) for parts in groups.values()]


def _cell_declaring(limits: Mapping[str, object]) -> str:
    """The latest cell whose `read_budgets` works out to `limits` as the notebook is now. Empty if there is none."""
    shell: Any = get_ipython()
    for cell in reversed(shell.history_manager.input_hist_parsed if shell else ()):
        if any(name in cell for name in SPELLINGS):
            with contextlib.suppress(Exception):  # it has no plain assignment, or one that no longer works
                if _value_of(assignment_in(cell), shell.user_ns) == limits:
                    return str(cell)
    return ""


def _value_of(assignment: str, notebook: Mapping[str, object]) -> object:
    """None if it calls a function, since that must not run again."""
    [statement] = ast.parse(assignment).body
    assert isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None
    called = {ast.unparse(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}
    if not called <= _HARMLESS["__builtins__"].keys() - notebook.keys():
        return None
    code = compile(ast.Expression(statement.value), "<read_budgets>", "eval")
    return parse_declaration(eval(code, {**notebook, **_HARMLESS})).as_dict()
