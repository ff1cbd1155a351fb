"""Readings for code that another tool changed before compiling it. Each has the tool do the same again."""

import ast
import builtins
import contextlib
import functools
import sys
import textwrap
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from readbudget.interpreter.patches import Patch
from readbudget.interpreter.process import no_warnings
from readbudget.interpreter.rewriting.texts import Reading, reading_of, remember, remembered
from readbudget.interpreter.source import Definition, all_statements, first_line


def as_pytest_has_it(parse: Callable[[], ast.Module], source: bytes, namespace: dict[str, Any]) -> ast.Module:
    tree, config = parse(), getattr(namespace.get("__loader__"), "config", None)
    with no_warnings(sys.modules["pytest"].PytestAssertRewriteWarning):  # the import has given them already
        namespace["@pytest_ar"].rewrite_asserts(tree, source, str(namespace.get("__file__")), config)
    return tree


def as_shiny_express_has_it(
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


def as_autoreload_has_it(lines: list[str], code: CodeType) -> Iterator[Reading]:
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


def as_its_loader_has_it(code: CodeType, loader: object) -> Iterator[Reading]:
    """An import hook, such as typeguard's or beartype's, changes the tree of a whole file."""

    def noting(source: Any, filename: str, mode: str, *args: Any, **options: Any) -> Any:
        if type(result := patch.original(source, filename, mode, *args, **options)) is CodeType:
            remember(result, source, mode)
        return result

    if isinstance(loader, SourceFileLoader) and type(loader) is not SourceFileLoader:
        patch = Patch(builtins, "compile", noting)
        try:
            patch.set(True)
            with contextlib.suppress(Exception):
                loader.source_to_code(loader.get_data(code.co_filename), code.co_filename)
        finally:
            patch.set(False)
        yield from remembered(code)


def as_typechecked_has_it(lines: list[str], code: CodeType, typeguard: Any) -> Iterator[Reading]:
    """typeguard's decorator compiles the file again, with checks in one function: this one, or one around it."""

    def holds(node: Any) -> bool:
        return bool(first_line(node) <= code.co_firstlineno <= node.end_lineno)

    def with_checks(path: list[str], line: int) -> ast.Module:
        tree = ast.parse("".join(lines))
        kept = [each for each in tree.body if holds(each) or not isinstance(each, Definition | ast.ClassDef)]
        unwanted = set(tree.body).difference(kept)
        typeguard.TypeguardTransformer(path, line).visit(tree)
        tree.body = [each for each in tree.body if each not in unwanted]
        return tree

    if not any(name.startswith(("typeguard", "memo")) for name in code.co_names + code.co_freevars):
        return  # a function with checks imports them, and gives them a variable `memo`
    path: list[str] = []
    for node in all_statements(ast.parse("".join(lines))):
        if isinstance(node, Definition | ast.ClassDef) and holds(node):
            path = [*path, node.name]
            if isinstance(node, Definition):
                yield Reading(functools.partial(with_checks, path, first_line(node)))


def as_a_magic_has_it(code: CodeType, namespace: dict[str, Any]) -> Iterator[Reading]:
    """`%%time` and `%%prun` keep no source for what they run, but IPython's history has the text they were given."""

    def given_to_magics(cell: str) -> Iterator[str]:
        if "_magic(" in cell and code.co_name.strip("<>") in cell:
            with contextlib.suppress(SyntaxError, ValueError):
                for node in ast.walk(ast.parse(cell)):
                    match node:
                        case ast.Call(
                            ast.Attribute(attr="run_cell_magic" | "run_line_magic"), [*_, ast.Constant(text)]
                        ):
                            yield (body := namespace["get_ipython"]().transform_cell(text))
                            yield from given_to_magics(body)

    for cell in reversed(namespace["_ih"]):
        for text in given_to_magics(cell):
            yield reading_of(text, "exec", code.co_filename)
