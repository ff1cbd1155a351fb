"""A page's interactions as a `%%patterntest` cell."""

import ast
import builtins
import itertools
import symtable
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import FrameType

import executing

from readbudget.budgets.literals import literal_source
from readbudget.harness.live import Interaction, LiveRun
from readbudget.report.report import Report

_WIDTH = 100


def call_source(caller: FrameType, pattern: Callable[..., object], args: Sequence[object]) -> str:
    """`pattern(*args)` as another cell can say it: in the words given to `show`, unless they need local variables."""
    node = executing.Source.executing(caller).node
    if isinstance(node, ast.Call) and node.args and not isinstance(node.args[0], ast.Starred):
        text = ast.unparse(ast.Call(node.args[0], node.args[1:], []))
        local = caller.f_locals.keys() if caller.f_locals is not caller.f_globals else ()
        used = set(_free_names(symtable.symtable(text, "<call>", "eval")))
        if used.isdisjoint(local) and used <= caller.f_globals.keys() | vars(builtins).keys():
            return text
    names = {id(value): name for name, value in caller.f_globals.items() if not name.startswith("_")}
    words = [names.get(id(value)) or getattr(value, "__name__", None) or repr(value) for value in (pattern, *args)]
    return f"{words[0]}({', '.join(words[1:])})"


def _free_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global())
    for child in table.get_children():
        yield from _free_names(child)


def cell_source(run: LiveRun, call: str, flags: str, mocked: bool) -> str:
    report = run.report()
    [test] = report.measurement.tests
    # An error should not cost the user the limits. The cell will fail on that error, as it should.
    sound = [
        replace(each, incomplete=False, shares=[replace(share, problems=[]) for share in each.shares])
        for each in test.intervals
    ]
    limits = Report(replace(report.measurement, tests=[replace(test, intervals=sound)]), None).suggest().source
    warning = [
        "# Some interactions began while async work was still under way. A test waits for that work",
        "# after each step, so its counts may differ from the page's.",
    ]
    lines = [f"%%patterntest{flags}", *(warning if run.overlapped else [])]
    lines += ["from readbudget import mount, patterntest, step", ""]
    lines += [*(["fetch_mocks = fetch_mocks"] if mocked else []), limits, "", "", "@patterntest", f"def {test.name}():"]
    body = [call if run.mounts_itself else f"mount({call})", *(list(_steps(run.interactions)) or ["return []"])]
    return "\n".join([*lines, *(f"    {line}" for line in body)]) + "\n"


def _steps(interactions: Sequence[Interaction]) -> Iterator[str]:
    for (kind, target, nth), group in itertools.groupby(interactions, lambda each: each[:3]):
        values = [literal_source(each.values[0]) if each.values else "" for each in group]
        start = f"yield step.{kind}({literal_source(target)}"
        end = ")" if nth is None else f", nth={nth})"
        if len(values) == 1:
            yield f"{start}, {values[0]}{end}" if kind == "fill" else start + end
        elif kind == "click":
            yield from (f"for _ in range({len(values)}):", f"    {start}{end}")
        else:  # each keystroke was an interaction
            listed = f"for value in [{', '.join(values)}]:"
            yield from [listed] if len(listed) <= _WIDTH else ["for value in [", *(f"    {v}," for v in values), "]:"]
            yield f"    {start}, value{end}"
