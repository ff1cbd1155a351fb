"""Reading a magic's line: its words, the `{name}`s that stand for variables, and the values of parameters.

IPython's own expansion and a shell's splitting both change what was typed. They drop quotes and backslashes, turn
every value into text, and leave a misspelt `{name}` as it stands.
"""

import ast
import contextlib
import re
from decimal import Decimal
from typing import Any

from readbudget.errors import UsageError
from readbudget.harness.flags import literal
from readbudget.interpreter.process import compiler_warnings

_QUOTED = r""" "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' """
_PIECE = re.compile(rf"{_QUOTED} | \\[ ] | \s*,\s*(?=[^\s\#-]) | \s+ | .", re.VERBOSE)
_BRACES = re.compile(r"\{\{[^{}]*\}\}|\{[^{}]*\}")
_SPECIAL = re.compile(rf"{_BRACES.pattern} | {_QUOTED} | \\[ ]", re.VERBOSE)
_UNCLEAR = re.compile(r"""^[\[($] | ^[-\d_.\s]+, | ["'{}]""", re.VERBOSE)  # a slip in a literal, or $name


def split_words(line: str) -> list[str]:
    """The words as they were typed, up to a comment. A space in quotes, in brackets or by a comma ends no word."""
    words, depth = [""], 0
    for piece in _PIECE.findall(line):
        if piece in ("'", '"'):
            raise UsageError("The options cannot be read: no closing quotation.")
        if piece == "#" and not words[-1]:
            break
        depth = max(0, depth + (piece in "([{") - (piece in ")]}"))
        if piece.isspace() and not depth:
            words.append("")
        else:
            words[-1] += piece
    if depth:
        raise UsageError(f"The options cannot be read: no closing bracket in {words[-1]}. Put text in quotes.")
    return [word for word in words if word]


def is_placeholder(text: str) -> bool:
    """Whether `text` is `{name}` or such as `{2 * n}`, and not a dict, a set or part of a regular expression."""
    try:
        tree = _parse(text)
    except (SyntaxError, ValueError):
        return False
    return isinstance(tree, ast.Set) and _names_a_variable(tree)


def typed_number(text: str, most: int, whole: bool = True) -> Decimal | None:
    """A number from 0 to `most`, as a person types it: `304`, `1,000`, `1_000` or `1e3`."""
    with contextlib.suppress(ArithmeticError):
        number = Decimal(re.sub(r",(?=\d{3}(?!\d))", "", text))
        if 0 <= number <= most and (not whole or number == int(number)):
            return number
    return None


def _parse(text: str) -> ast.expr:
    with compiler_warnings("error"):  # an unknown escape, as in "C:\data", is then a SyntaxError
        return ast.parse(text, mode="eval").body


def _names_a_variable(braces: ast.Set) -> bool:
    inside, *others = braces.elts
    return not others and not isinstance(inside, ast.Set) and any(type(each) is ast.Name for each in ast.walk(inside))


class Variables(ast.NodeTransformer):
    """Gives words their meaning among the notebook's variables."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace

    def value(self, placeholder: str) -> Any:
        try:
            return eval(placeholder[1:-1], self._namespace)
        except Exception as error:
            raise UsageError(
                f"{placeholder} stands for a variable's value, and gave {type(error).__name__}: {error}. "
                f"For that very text, write '{{{placeholder}}}'."
            ) from None

    def text(self, word: str) -> str:
        """`word` without its quotes, and with each `{name}` filled in."""

        def plain(found: re.Match[str]) -> str:
            if found[0] == "\\ ":
                return " "
            return self._fill(found) if found[0].startswith("{") else _BRACES.sub(self._fill, found[0][1:-1])

        return _SPECIAL.sub(plain, word)

    def parameter(self, word: str) -> tuple[str, object]:
        """The name and value in `n=5`. The value is a Python literal, a variable's own object, or else text."""
        wrapped = re.fullmatch(_QUOTED, word, re.VERBOSE)  # "title=two words", as in a shell
        assignment = word[1:-1] if wrapped else word
        name, equals, typed = (assignment if "=" in assignment else self.text(assignment)).partition("=")
        if not equals or not (name := self.text(name).strip()).isidentifier():
            raise UsageError(f"--param needs NAME=VALUE, such as n=100, not {word!r}.")
        if not wrapped and typed.startswith(("'", '"')) and "\\" in re.sub(r"""\\[\\'"]""", "", typed):
            raise UsageError(  # "C:\new" would hold a line break
                f"--param {name}={typed} is not clear. To keep its backslashes, write {name}=r{typed}. "
                "For text with escapes, put it in a variable and write {name}."
            )
        if (value := literal(typed, self._filled_in)) is not typed:
            return name, value
        if _UNCLEAR.search(_BRACES.sub(lambda found: "x" if is_placeholder(found[0]) else found[0], typed)):
            raise UsageError(
                f"--param {name}={typed} is not clear. Write a Python literal such as 1000, [1, 2] or 'some text', "
                "or {name} for a variable's value."
            )
        return name, literal(self.text(typed), self._filled_in)  # as in n={thousands}000

    def _filled_in(self, typed: str) -> ast.Expression:
        tree = _parse(typed)
        return ast.Expression(ast.copy_location(self.visit(tree), tree))

    def visit_Set(self, node: ast.Set) -> ast.AST:
        return ast.Constant(self.value(ast.unparse(node))) if _names_a_variable(node) else self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(_BRACES.sub(self._fill, node.value)) if isinstance(node.value, str) else node

    def _fill(self, found: re.Match[str]) -> str:
        if is_placeholder(found[0]):
            return str(self.value(found[0]))
        return found[0][1:-1] if is_placeholder(found[0][1:-1]) else found[0]  # {{name}} is the text {name}
