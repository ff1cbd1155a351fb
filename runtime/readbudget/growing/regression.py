"""The source of a pytest test for a finding: it fails today, and passes once the growth is gone."""

import ast
import builtins
import inspect
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, ModuleType

import cloudpickle

from readbudget.analysis.growth.shapes import N_LOG_N
from readbudget.analysis.growth.sweep import Sweep
from readbudget.growing.curves import exponent
from readbudget.growing.shapes import Example, Shape
from readbudget.growing.writing import replaced
from readbudget.interpreter.bytecode import all_codes, end_of
from readbudget.interpreter.contents import enclosed_by
from readbudget.interpreter.source import lines_of, per_file
from readbudget.wording import source_text

_LONGEST_PICKLE = 20_000
_SPAN = 16  # between the two sizes of a timed test

_BY_COUNTS = """\
def test_{name}_scales():
    sweep({callee}, args=make, n={sizes}{libraries}).check("n log n")
"""
_BY_TIME = """\
def seconds(n):
    values = make(n)
    began = time.process_time()
    {callee}(*values)
    return time.process_time() - began


def test_{name}_scales():
    # No count shows this growth, so the test takes the time.
    assert min(seconds({large}) for _ in range(2)) < {factor} * seconds({small}) + {slack:.2g}
"""


def test_for(example: Example, shape: Shape, seconds: Mapping[int, float], sweep: Sweep | None, raises: bool) -> str:
    """It uses `sweep` if that was seen to fail, and otherwise takes the time."""
    variables, name = ", ".join(example.values), re.sub(r"\W+", "_", example.title).strip("_")
    imports, parts = [], [f"def make(n):\n    return {shape.source}\n"]
    is_swept = sweep is not None and any(each.fit and each.fit.rank > N_LOG_N for each in sweep.series)
    call = example.call
    if example.finisher and (raises or not is_swept):
        call = f"{example.finisher}({call})"
        imports += ["import asyncio"] if example.finisher == "asyncio.run" else []
    callee = call.removesuffix(f"({variables})")
    if raises:
        imports.append("import contextlib")
        parts.append(f"def call({variables}):\n    with contextlib.suppress(Exception):\n        return {call}\n")
    elif not callee.isidentifier():
        parts.append(f"def call({variables}):\n    return {call}\n")
    callee = "call" if parts[1:] else callee
    if is_swept and sweep is not None:
        scope = example.libraries
        libraries = "" if scope is True else f", libraries={scope if scope is False else sorted(scope)}"
        imports.append("from readbudget import sweep")
        parts.append(_BY_COUNTS.format(name=name, callee=callee, sizes=list(sweep.reports), libraries=libraries))
    else:
        large, small = max(seconds), max(1, max(seconds) // _SPAN)
        factor = min(3.0, _SPAN ** ((exponent(seconds) - 1) / 2))
        imports.append("import time")
        values = {"large": large, "small": small, "factor": round(factor * large / small), "slack": seconds[large] / 10}
        parts.append(_BY_TIME.format(name=name, callee=callee, **values))
    used = set(re.findall(r"\w+", f"{shape.source} {example.call}"))
    objects = {each: value for each, value in example.names.objects.items() if each in used}
    named = [line for each, value in objects.items() for line in _defining(each, value, f"{each}(" in example.call)]
    imports += [line for line in named if line.startswith(("import ", "from "))]
    header = sorted(set(imports), key=lambda line: (line.startswith("from "), line))
    definitions = [line for line in dict.fromkeys(named) if line not in imports]
    return "\n\n".join(filter(None, ["\n".join(header) + "\n", "".join(f"{each}\n" for each in definitions), *parts]))


def _defining(name: str, value: object, is_under_test: bool) -> Iterator[str]:
    """The statements that give a test this object. Code under test is never copied, or no fix would reach it."""
    home, own = getattr(value, "__module__", None) or "__main__", getattr(value, "__qualname__", "")
    if isinstance(value, ModuleType):
        yield f"import {name}" if name == value.__name__ else f"import {value.__name__} as {name}"
    elif value is replaced:
        yield inspect.getsource(value).rstrip()
    elif getattr(builtins, name, None) is value:
        pass
    elif home != "__main__" and getattr(sys.modules.get(home), own, None) is value:
        home = home.lstrip("_") if getattr(sys.modules.get(home.lstrip("_")), own, None) is value else home
        yield f"from {home} import {own}" if own == name else f"from {home} import {own} as {name}"
    elif isinstance(value, FunctionType) and (text := _text_of_lambda(value)):
        known = value.__globals__ | (closure := enclosed_by(value))
        for each in dict.fromkeys([*closure, *(used for code in all_codes(value.__code__) for used in code.co_names)]):
            if each in known and known[each] is not value:
                yield from _defining(each, known[each], callable(known[each]))
        yield f"{name} = {text}"
    elif data := _pickled(value, pickle.dumps if is_under_test else cloudpickle.dumps):
        yield from ("import pickle", f"{name} = pickle.loads({data!r})")
    elif own:
        yield f"# Define or import {name} here." if own == name else f"# Set {name} to {own} here."
    else:
        yield f"# Set {name} to {source_text(repr(value))} here."


def _pickled(value: object, dumps: Callable[[object], bytes]) -> bytes:
    """Nothing, if another process could not load it or it is too long to be written down."""
    try:
        data = dumps(value)
    except Exception:
        return b""
    return b"" if b"__main__" in data or len(data) > _LONGEST_PICKLE else data


def _text_of_lambda(function: FunctionType) -> str:
    code = function.__code__
    on_its_line = [node for node in _lambdas(code.co_filename) if node.lineno == code.co_firstlineno]
    ending_after = [node for node in on_its_line if (node.end_lineno or 0, node.end_col_offset or 0) >= end_of(code)]
    if code.co_name != "<lambda>" or not ending_after:
        return ""
    node = min(ending_after, key=lambda node: (node.end_lineno, node.end_col_offset))
    return f"({ast.get_source_segment(''.join(lines_of(code.co_filename)), node)})"


@per_file
def _lambdas(tree: ast.Module) -> list[ast.Lambda]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Lambda)]
