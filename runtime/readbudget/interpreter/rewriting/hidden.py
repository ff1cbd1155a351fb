"""Functions whose frames nobody sees: not tracebacks, `stacklevel=`, `sys._getframe` or `df.query("@x")`.

CPython passes over a frame that has not yet reached its first RESUME instruction, as one that is still being set up.
So hiding a function is moving its RESUME from the start to the exits. It must still be there, because a tracer such as
coverage.py hears of each exit, and expects to have heard of an entry.
"""

import dis
import functools
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_OP = dis.opmap
_RETURNS = {_OP["RETURN_VALUE"], _OP.get("RETURN_CONST")}
_SAME_LINE = bytes([0b1_1101_000, 0])  # an entry of `co_linetable`: one instruction, on the line before, no columns


def hidden(function: Function) -> Function:
    """Hide the frames of a short function that is not a generator or a coroutine."""
    made = function_from(hidden_code(function.__code__), function.__globals__, function.__closure__)
    if function.__defaults__ or function.__kwdefaults__:
        made.__defaults__, made.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return cast(Function, made)


def function_from(code: CodeType, namespace: dict[str, Any], closure: tuple[Any, ...] | None = None) -> FunctionType:
    """Since Python 3.13, a call is quick only if its function was made as `def` makes one, and keeps that code."""
    maker = _maker(len(code.co_freevars))
    constants = tuple(code if type(each) is CodeType else each for each in maker.co_consts)
    made: FunctionType = FunctionType(maker.replace(co_consts=constants), namespace, None, None, closure)()
    return made


@functools.cache
def _maker(free: int) -> CodeType:
    cells = ", ".join(f"v{index:04}" for index in range(free))
    code = compile(f"lambda {cells}: lambda: lambda: [{cells}]", __file__, "eval")
    for _ in "with the cells", "the maker":
        code = next(each for each in code.co_consts if type(each) is CodeType)
    return code


def hidden_code(code: CodeType) -> CodeType:
    body = bytearray(code.co_code)
    opcodes = body[::2]
    start = end = opcodes.index(_OP["RESUME"])
    while opcodes[end := end + 1] == _OP["CACHE"]:
        pass
    resume = bytes(body[2 * start : 2 * end])
    body[2 * start : 2 * end] = _instruction("NOP") * (end - start)

    # A jump has one byte for its distance, so each `return` hops by way of later ones like it to the exit.
    targets: dict[bytes, list[int]] = {}  # the farthest first
    for index in reversed(range(len(opcodes))):
        if opcodes[index] in _RETURNS:
            leave = bytes(body[2 * index : 2 * index + 2])
            if leave not in targets:
                targets[leave] = [len(body) // 2]
                body += resume + leave
            if (target := next((each for each in targets[leave] if each - index <= 256), None)) is None:
                raise ValueError(f"`{code.co_name}` cannot be hidden: too much code follows one of its returns.")
            body[2 * index : 2 * index + 2] = _instruction("JUMP_FORWARD", target - index - 1)
            targets[leave].append(index)
    table = _exception_table(code, handler=len(body) // 2)
    body += resume + _instruction("RERAISE")
    return code.replace(
        co_code=bytes(body),
        co_linetable=_SAME_LINE * (len(body) // 2),
        co_exceptiontable=table,
        co_stacksize=code.co_stacksize + 1,
    )


def _instruction(name: str, argument: int = 0) -> bytes:
    return bytes([_OP[name], argument])


def _exception_table(code: CodeType, handler: int) -> bytes:
    """The table of `code`, with every instruction that had no handler sent to `handler`."""
    entries, done = [], 0
    for each in dis.Bytecode(code).exception_entries if code.co_exceptiontable else ():  # type: ignore[attr-defined]
        start, end = each.start // 2, each.end // 2
        entries += [
            (done, start - done, handler, 0),
            (start, end - start, each.target // 2, each.depth * 2 + each.lasti),
        ]
        done = end
    entries.append((done, len(code.co_code) // 2 - done, handler, 0))
    table = bytearray()
    for entry in entries:
        if entry[1]:
            # A number is six bits a byte. The seventh bit says that more follow, and the eighth starts an entry.
            table += bytes(byte for number in entry for byte in (0x40 | number >> 6, number & 0x3F))
            table[-8] |= 0x80
    return bytes(table)
