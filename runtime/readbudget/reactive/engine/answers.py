"""What user code hands back to the runtime, and whether a function that gave None had answered at all.

Python gives None both for `return re.fullmatch(...)`, which means no, and for falling off the end, which means that
nothing was raised. Only the return that the function left by tells them apart.
"""

import types
from collections.abc import Callable

from readbudget.errors import PatternError
from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.profiling import result_of
from readbudget.measurement.actions import user_code
from readbudget.measurement.syntax import discarded_comparison

NO_ANSWER = object()
"""It is true, since a check that raises nothing and says nothing has passed."""

_UNRUN = frozenset({types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType})


def refuse_unrun(value: object) -> None:
    """A body that returns a generator or coroutine has done none of its work, and must not pass for done."""
    if type(value) in _UNRUN:
        getattr(value, "close", tuple)()
        raise PatternError(
            f"It returned a {type(value).__name__}, which nothing would run. Do the work in the function itself; "
            "for async work, give `handler` an `async def` function."
        )


def answer_of(fn: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    """Call `fn` once. NO_ANSWER if it fell off its end, used a bare `return`, or returned a call that did so."""
    answer, silent, codes = result_of(fn, *args, **kwargs)
    refuse_unrun(answer)
    for code in filter(None, (user_code(fn), *codes)):
        if author_of(code.co_filename) == USER and (line := discarded_comparison(code, code.co_filename)):
            raise PatternError(
                f"`{code.co_name}` discards a comparison on line {line}. Put `assert` or `return` before it."
            )
    return NO_ANSWER if silent else answer
