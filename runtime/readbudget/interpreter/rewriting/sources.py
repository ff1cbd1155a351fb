"""Finding the syntax tree that a live function was compiled from.

Nothing here is trusted: a `Reading` is a guess, and is used only if it compiles to the very code that is running.
"""

import ast
import functools
import linecache
import re
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from readbudget.interpreter.rewriting import tools
from readbudget.interpreter.rewriting.texts import Reading, remembered
from readbudget.interpreter.source import all_nodes, children, first_line, lines_of, saved_lines
from readbudget.interpreter.versions import KEEPS_TYPED_SOURCE

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)

_WORD = re.compile(r"\w+")


class _Span(NamedTuple):
    """Lines that parse by themselves, once the `class` lines that they stand under are put before them."""

    lines: range
    headers: tuple[range, ...]


class _Outline:
    """What is worth keeping of a parsed file. Its tree would take thirty times the memory of its text."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        tree = ast.parse("".join(lines))
        self._by_line: dict[int, _Span] = {}
        for span in reversed(list(self._spans(tree.body, ()))):
            self._by_line.update(dict.fromkeys(span.lines, span))
        self.imported = set(_imported_names(tree))

    @functools.cached_property
    def encoded(self) -> bytes:
        return "".join(self.lines).encode()

    def _spans(self, body: list[ast.stmt], headers: tuple[range, ...]) -> Iterator[_Span]:
        """Inner spans come first. Statements that share a line share a span."""
        start = 0
        for statement, following in zip(body, [*body[1:], None], strict=True):
            start = start or first_line(statement)
            if isinstance(statement, ast.ClassDef) and self._starts_its_line(statement.body[0]):
                yield from self._spans(statement.body, (*headers, range(start, first_line(statement.body[0]))))
            if following is None or following.lineno != statement.end_lineno:
                yield _Span(range(start, (statement.end_lineno or start) + 1), headers)
                start = 0

    def _starts_its_line(self, statement: ast.stmt) -> bool:
        return self.lines[statement.lineno - 1][: statement.col_offset].isspace()

    def around(self, line: int) -> list[int]:
        """The numbers of the lines of the statement that holds `line`."""
        span = self._by_line.get(line)
        return [number for part in (*span.headers, span.lines) for number in part] if span else []

    def text(self, numbers: list[int]) -> str:
        return "".join(self.lines[number - 1] for number in numbers)

    def tree(self, numbers: list[int]) -> ast.Module:
        """Those lines, at their own numbers. To pad them with blank lines would take time for each line of the file."""
        tree = ast.parse(self.text(numbers))
        for node in all_nodes(tree):
            if "lineno" in node._attributes:
                node.lineno, node.end_lineno = numbers[node.lineno - 1], numbers[node.end_lineno - 1]  # type: ignore[attr-defined]
        return tree


_outlines: dict[str, _Outline] = {}


def readings(code: CodeType, namespace: dict[str, Any]) -> Iterator[Reading]:
    """The ways to read the source of `code`, likeliest first. `namespace` is its globals."""
    filename = code.co_filename
    yield from remembered(code)
    cached = lines_of(filename, namespace) or _typed_lines(code)
    yield from readings_of(cached, code, namespace)
    if not filename.startswith("<") and (saved := saved_lines(filename, namespace)) != cached:
        yield from readings_of(saved, code, namespace)
    if cached:
        yield from tools.as_its_loader_has_it(code, namespace.get("__loader__"))
    elif "_ih" in namespace and "get_ipython" in namespace:
        yield from tools.as_a_magic_has_it(code, namespace)


def readings_of(lines: list[str], code: CodeType, namespace: dict[str, Any]) -> Iterator[Reading]:
    if not lines:
        return
    outline = _outlines.get(code.co_filename)
    if outline is None or (outline.lines is not lines and outline.lines != lines):
        try:
            outline = _outlines[code.co_filename] = _Outline(lines)
        except (SyntaxError, ValueError):  # it is not Python: a template, say, or a file in the middle of an edit
            return
    outline.lines = lines
    whole = code.co_name == "<module>"
    numbers = list(range(1, len(lines) + 1)) if whole else outline.around(code.co_firstlineno)
    imported = [] if whole else sorted(outline.imported.intersection(_WORD.findall(outline.text(numbers))))

    def alone() -> ast.Module:
        """As IPython compiles a cell: a statement at a time."""
        return outline.tree(numbers)

    def in_its_file() -> ast.Module:
        """The compiler calls `json.dumps` otherwise than `rows.append`, if it knows that `json` was imported."""
        tree = alone()
        if imported:
            tree.body.append(ast.fix_missing_locations(ast.Import([ast.alias(name) for name in imported])))
        return tree

    for parse in (in_its_file, alone) if imported else (alone,):
        if "@pytest_ar" in namespace:
            yield Reading(functools.partial(tools.as_pytest_has_it, parse, outline.encoded, namespace))
        yield Reading(parse)
    if "_expressify_decorator_function_def" in namespace:
        yield from tools.as_shiny_express_has_it(alone, in_its_file, code)
    if "IPython.extensions.deduperreload.deduperreload" in sys.modules:
        yield from tools.as_autoreload_has_it(lines, code)
    if "typeguard._transformer" in sys.modules:
        yield from tools.as_typechecked_has_it(lines, code, sys.modules["typeguard._transformer"])


def _typed_lines(code: CodeType) -> list[str]:
    """What was typed at Python's prompt or given with `-c`."""
    lines: list[str] = vars(linecache)["_getlines_from_code"](code) if KEEPS_TYPED_SOURCE else []
    return lines


def _imported_names(node: ast.AST) -> Iterator[str]:
    for child in children(node):
        if isinstance(child, ast.alias):
            yield (child.asname or child.name).partition(".")[0]
        elif not isinstance(child, (*FUNCTIONS, ast.ClassDef, ast.expr)):
            yield from _imported_names(child)
