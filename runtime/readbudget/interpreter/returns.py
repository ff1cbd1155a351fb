"""How a function can return None, as its code and source tell it."""

import ast
import dis
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from types import CodeType
from typing import NamedTuple

from readbudget.interpreter.bytecode import is_generator
from readbudget.interpreter.rewriting.twins import original_of
from readbudget.interpreter.source import line_of, per_file

_NEVER_NONE = ("COMPARE_OP", "IS_OP", "CONTAINS_OP", "UNARY_NOT")
_ENDS_A_RETURN = re.compile(rb"(\breturn( .*)?|^\s*else) None$")


class Returns(NamedTuple):
    """Offsets of instructions."""

    silent: frozenset[int]  # returns with no value: a bare `return`, or the end of the body
    valued: frozenset[int]  # returns of a value that may be None
    handing_on: frozenset[int]  # calls whose result the function returns


@functools.lru_cache(maxsize=1024)
def returns_of(code: CodeType) -> Returns:
    silent, valued, handing_on = set[int](), set[int](), set[int]()
    instructions = [] if is_generator(code) else list(dis.get_instructions(code))
    spelt_out = _after_return_none(code, instructions)
    for before, instruction in itertools.pairwise(instructions):
        if instruction.opname in ("RETURN_VALUE", "RETURN_CONST"):
            value = before if instruction.opname == "RETURN_VALUE" and not instruction.is_jump_target else instruction
            if "CONST" not in value.opname:
                if value.opname not in _NEVER_NONE:
                    valued.add(instruction.offset)
                if value.opname.startswith("CALL"):  # this much needs no source
                    handing_on.update(range(value.offset, instruction.offset))
            elif value.argrepr == "None":
                (valued if instruction.offset in spelt_out or code.co_name == "<lambda>" else silent).add(
                    instruction.offset
                )
    if valued:
        # Positions hold in a function that has been rewritten too. The stub that stands in for one has none.
        places = list(code.co_positions())
        is_stub = original_of(code) is not code and all(place[2] is None for place in places)
        starts = _returned_calls(code.co_filename)
        for at, (line, last_line, column, last_column) in enumerate(places):
            start = starts.get((last_line, last_column))  # a `with` that ends in the call starts before it
            if is_stub or (start is not None and (line or 0, column or 0) >= start):
                handing_on.add(2 * at)
    return Returns(frozenset(silent), frozenset(valued), frozenset(handing_on))


def _after_return_none(code: CodeType, instructions: list[dis.Instruction]) -> set[int]:
    """The offsets on the way out from a `return None`, which ends in the same instructions as the body does."""
    offsets, following = set[int](), False
    for instruction in instructions:
        line, _, start, end = instruction.positions or (None,) * 4
        text = line_of(code.co_filename, line or 0).encode()
        spelt = text[start:end] in (b"None", b"return None") and _ENDS_A_RETURN.search(text[:end])
        if following := following or bool(spelt) or instruction.offset in offsets:
            offsets.add(instruction.offset)
            if "JUMP" in instruction.opname:
                offsets.add(instruction.argval)
            following = not instruction.opname.startswith(("RETURN", "JUMP", "RERAISE", "RAISE"))
    return offsets


@per_file
def _returned_calls(tree: ast.Module) -> dict[tuple[int | None, int | None], tuple[int, int]]:
    """The start, by the end, of each call that is returned, at once or through a variable that holds nothing else."""
    values: list[ast.expr | None] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            values.append(node.body)
        elif isinstance(node, ast.FunctionDef):
            values += _returned_values(node)
    for value in values:
        if isinstance(value, ast.IfExp):
            values += value.body, value.orelse
        elif isinstance(value, ast.BoolOp):
            values.append(value.values[-1])
    return {
        (value.end_lineno, value.end_col_offset): (value.lineno, value.col_offset)
        for value in values
        if isinstance(value, ast.Call)
    }


def _returned_values(function: ast.FunctionDef) -> Iterator[ast.expr | None]:
    nodes = list(ast.walk(function))
    values = [node.value for node in nodes if isinstance(node, ast.Return)]
    yield from values
    names = {getattr(value, "id", None) for value in values}
    stores = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    for node in nodes:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            name = getattr(node.targets[0] if isinstance(node, ast.Assign) else node.target, "id", "")
            if names == {name} and stores[name] == 1:
                yield node.value
