"""Code that looks like a function's own, and hands each call on without leaving a frame."""

import functools
import inspect
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from readbudget.interpreter.rewriting.hidden import hidden_code


def forwarding(code: CodeType, choose: Callable[[FunctionType], Callable[..., Any]], *last: object) -> CodeType:
    """Code with the signature and kind of `code`, which calls whatever `choose` returns.

    A running function cannot name itself, so `choose` is given a probe: a function with the same globals and closure.
    Its constants end with `last`.
    """
    starred, keyworded = bool(code.co_flags & inspect.CO_VARARGS), bool(code.co_flags & inspect.CO_VARKEYWORDS)
    named = code.co_argcount + code.co_kwonlyargcount
    keywords = code.co_varnames[code.co_argcount : named]
    template = _template(code.co_argcount, len(keywords), starred, keyworded, len(code.co_freevars))
    first = code.co_consts[0] if code.co_consts else None
    constants = {"\0docstring": first if type(first) is str else None, "\0choose": choose}
    constants.update((f"\0k{index}", name) for index, name in enumerate(keywords))
    return template.replace(
        # `code` and its names are there for cloudpickle, which reads them to learn what globals a function needs.
        co_consts=(*map(constants.get, template.co_consts, template.co_consts), code, *last),
        co_names=code.co_names,
        co_varnames=code.co_varnames[: named + starred + keyworded],
        co_freevars=code.co_freevars,
        co_posonlyargcount=code.co_posonlyargcount,
        # A generator is made by an instruction. Its flag only tells `inspect` what the call will return.
        co_flags=code.co_flags,
        co_name=code.co_name,
        co_qualname=code.co_qualname,
        co_filename=code.co_filename,
        co_firstlineno=code.co_firstlineno,
    )


def function_of(code: CodeType, probe: FunctionType) -> FunctionType:
    """A function that runs `code` in place of the one that `probe` came from."""
    return FunctionType(code, probe.__globals__, None, None, probe.__closure__)


@functools.cache
def _template(positional: int, keywords: int, starred: bool, keyworded: bool, free: int) -> CodeType:
    """Code with parameters of this shape. The constants that start with a null are for `forwarding` to replace."""
    leading = [f"a{index}" for index in range(positional)] + (["*rest"] if starred else [])
    trailing = ["**more"] if keyworded else []
    parameters = [*leading, *(["*"] if keywords and not starred else []), *(f"k{i}" for i in range(keywords))]
    passed = [f"**{{'\\0k{index}': k{index}}}" for index in range(keywords)]
    cells = ", ".join(f"v{index:04}" for index in range(free))  # a closure is in the order of its names
    source = f"""
def outer({cells}):
    def forward({", ".join(parameters + trailing)}):
        "\\0docstring"
        return ("\\0choose" if "\\0choose" else None)(lambda: [{cells}])({", ".join(leading + passed + trailing)})
"""
    code = compile(source, __file__, "exec", optimize=0)
    for _ in "outer", "forward":
        code = next(each for each in code.co_consts if type(each) is CodeType)
    return hidden_code(code)
