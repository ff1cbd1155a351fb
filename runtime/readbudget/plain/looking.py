"""What is looked into at this moment, and telling the open counts what was called."""

from types import AsyncGeneratorType, CodeType, FunctionType, GeneratorType

from readbudget.interpreter.authors import USER, author_of
from readbudget.interpreter.generators import code_of
from readbudget.interpreter.rewriting.session import current_plan
from readbudget.interpreter.rewriting.twins import origin_of
from readbudget.plain.functions import functions_behind
from readbudget.plain.tallies import active_tallies, open_tallies

COUNTING_STAGE = 1
"""Counting hooks go in after those of any other transform."""


def has_counters(code: CodeType) -> bool:
    origin = origin_of(code)
    return origin is not None and COUNTING_STAGE in origin.stages


def is_free(code: CodeType) -> bool:
    """Whether the innermost count charges nothing for its lines."""
    if not open_tallies:
        return False
    tally = open_tallies[-1]
    return not tally.wanted(code.co_filename) or tally.is_free(code.co_filename, code.co_firstlineno)


def is_counted(value: object) -> bool:
    """Whether it is a generator whose own code pays for its items."""
    if not open_tallies or (type(value) is not GeneratorType and type(value) is not AsyncGeneratorType):
        return False
    code, paying = code_of(value), open_tallies[-1].paying
    if id(code) not in paying and has_counters(code) and not is_free(code):
        paying[id(code)] = code
    return id(code) in paying


def looks_into(function: FunctionType) -> bool:
    """A library's function that cannot be rewritten is not, and so has the price of any other call."""
    plan, filename = current_plan(), function.__code__.co_filename
    for transform in plan.transforms_for(filename):
        if transform.stage == COUNTING_STAGE and transform.accepts(function):
            return author_of(filename) == USER or filename.startswith("<") or plan.can_rewrite(function)
    return False


def is_looked_into(callee: object) -> bool:
    return any(map(looks_into, functions_behind(callee)))


def note_priced(library: str) -> None:
    """Say in the report that a library was priced without being looked into."""
    for tally in open_tallies:
        if library not in tally.priced and tally in active_tallies():  # the first test is for speed
            tally.priced.add(library)
