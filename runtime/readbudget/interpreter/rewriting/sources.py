"""Finding the syntax tree that a live function was compiled from.

Nothing here is trusted: a `Reading` is a guess, and is used only if it compiles to the very code that is running.
"""

import ast
import linecache
import sys
import textwrap
import tokenize  # noqa: F401  (linecache would import it on first use, in the middle of a user's call)
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from readbudget.interpreter.source import first_line
from readbudget.interpreter.versions import KEEPS_TYPED_SOURCE

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Reading(NamedTuple):
    """One way in which the code may have been compiled. Each call gives a new tree."""

    tree: Callable[[], ast.Module]
    proof: Callable[[], ast.Module] | None = None  # what was really compiled, if its lines were not the file's


class _Span(NamedTuple):
    """Lines that parse by themselves, once the `class` lines that they stand under are put before them."""

    lines: range
    headers: tuple[range, ...]


class _Outline:
    """What is worth keeping of a parsed file. Its tree would take thirty times the memory of its text."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        tree = ast.parse("".join(lines))
        self.spans = list(self._spans(tree.body, ()))
        self.imported = set(_imported_names(tree))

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

    def excerpt(self, line: int) -> str:
        """The statement that holds `line`, on its own line numbers."""
        text, done = "", 1
        span = next((span for span in self.spans if line in span.lines), None)
        for part in (*span.headers, span.lines) if span else ():
            text += "\n" * (part.start - done) + "".join(self.lines[part.start - 1 : part.stop - 1])
            done = part.stop
        return text


_outlines: dict[str, _Outline] = {}


def readings(code: CodeType, namespace: dict[str, Any]) -> Iterator[Reading]:
    """The ways to read the source of `code`, likeliest first. `namespace` is its globals."""
    filename = code.co_filename
    cached = linecache.getlines(filename, namespace) or _typed_lines(code)
    yield from _readings_of(cached, code, namespace)
    linecache.checkcache(filename)
    if (saved := linecache.getlines(filename, namespace)) is not cached:
        yield from _readings_of(saved, code, namespace)


def _typed_lines(code: CodeType) -> list[str]:
    """What was typed at Python's prompt or given with `-c`."""
    lines: list[str] = vars(linecache)["_getlines_from_code"](code) if KEEPS_TYPED_SOURCE else []
    return lines


def _readings_of(lines: list[str], code: CodeType, namespace: dict[str, Any]) -> Iterator[Reading]:
    if not lines:
        return
    outline = _outlines.get(code.co_filename)
    if outline is None or outline.lines != lines:
        try:
            outline = _outlines[code.co_filename] = _Outline(lines)
        except (SyntaxError, ValueError):  # it is not Python: a template, say, or a file in the middle of an edit
            return
    text = "".join(lines) if code.co_name == "<module>" else outline.excerpt(code.co_firstlineno)
    imported = sorted(name for name in outline.imported if name in text)

    def alone() -> ast.Module:
        """As IPython compiles a cell: a statement at a time."""
        return ast.parse(text)

    def in_its_file() -> ast.Module:
        """The compiler calls `json.dumps` otherwise than `rows.append`, if it knows that `json` was imported."""
        tree = alone()
        if imported and code.co_name != "<module>":
            tree.body.append(ast.fix_missing_locations(ast.Import([ast.alias(name) for name in imported])))
        return tree

    for parse in in_its_file, alone:
        if "@pytest_ar" in namespace:
            yield Reading(lambda parse=parse: _as_pytest_has_it(parse(), text, namespace))  # type: ignore[misc]
        yield Reading(parse)
    if "_expressify_decorator_function_def" in namespace:
        yield from _as_shiny_express_has_it(alone, in_its_file, code)
    if "IPython.extensions.deduperreload.deduperreload" in sys.modules:
        yield from _as_autoreload_has_it(lines, code)


def _as_pytest_has_it(tree: ast.Module, text: str, namespace: dict[str, Any]) -> ast.Module:
    config = getattr(namespace.get("__loader__"), "config", None)
    namespace["@pytest_ar"].rewrite_asserts(tree, text.encode(), None, config)
    return tree


def _as_shiny_express_has_it(
    alone: Callable[[], ast.Module], in_its_file: Callable[[], ast.Module], code: CodeType
) -> Iterator[Reading]:
    shiny = sys.modules["shiny.express.expressify_decorator._expressify"]
    yield Reading(lambda: ast.fix_missing_locations(shiny.DisplayFuncsTransformer().visit(alone())))

    def with_displayed_body(position: int, has_docstring: bool) -> ast.Module:
        tree = in_its_file()
        shiny._transform_function_ast(around(tree)[position], has_docstring)
        return ast.fix_missing_locations(tree)

    def around(tree: ast.Module) -> list[ast.FunctionDef]:
        found = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        return [node for node in found if first_line(node) <= code.co_firstlineno <= (node.end_lineno or 0)]

    for position in range(len(around(alone()))):
        for has_docstring in False, True:
            yield Reading(lambda at=position, has=has_docstring: with_displayed_body(at, has))  # type: ignore[misc]


def _as_autoreload_has_it(lines: list[str], code: CodeType) -> Iterator[Reading]:
    """`%autoreload` compiles a changed function by itself, from line 1, and a method in a class of its own."""
    holder = "__autoreload_class__"
    is_method = code.co_qualname.startswith(holder)
    name = code.co_qualname.split(".")[is_method]
    for node in ast.walk(ast.parse("".join(lines))):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            text = ast.unparse(node)
            if is_method:
                text = f"class {holder}:\n{textwrap.indent(text, '    ')}"

            def on_its_own_lines(node: ast.stmt = node, text: str = text) -> ast.Module:
                tree = ast.parse(text)
                (tree.body[0] if is_method else tree).body = [node]  # type: ignore[union-attr]
                return tree

            yield Reading(on_its_own_lines, lambda text=text: ast.parse(text))  # type: ignore[misc]


def _imported_names(node: ast.AST) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.alias):
            yield (child.asname or child.name).partition(".")[0]
        elif not isinstance(child, (*FUNCTIONS, ast.ClassDef, ast.expr)):
            yield from _imported_names(child)
