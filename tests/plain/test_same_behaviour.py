"""Generated programs do the same when they are counted: the same result, errors, warnings and order of side effects."""

import ast
import linecache
import warnings

import pytest

from plain.random_programs import Program
from readbudget.plain.counting import Count
from support import SEED

SEEDS = range(SEED, SEED + 60)


def outcome(program, filename, count=None):
    linecache.cache[filename] = (0, None, program.source.splitlines(keepends=True), filename)
    namespace = {"__name__": "generated"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        exec(compile(program.source, filename, "exec"), namespace)
    arguments = eval(program.arguments, namespace)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            if count is None:
                result = namespace["main"](*arguments)
            else:
                with count:
                    result = count.call(namespace["main"], arguments)
        except Exception as error:
            kind, frames, message = namespace["failure"](error)
            result = kind, frames[[name for name, _ in frames].index("main") :], message
    return namespace["show"](result), namespace["log"], [(each.category, each.lineno) for each in caught]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_counted_program_does_what_the_plain_one_does(seed):
    program, filename = Program(seed), f"generated_{seed}.py"
    count = Count(callbacks=seed % 2 == 1)
    assert outcome(program, filename, count) == outcome(program, filename)
    assert count.reached and not count.uncounted


def test_the_programs_use_all_of_the_syntax():
    kinds = [ast.stmt, ast.expr, ast.operator, ast.unaryop, ast.cmpop, ast.boolop, ast.pattern]
    wanted = {each.__name__ for kind in kinds for each in kind.__subclasses__()}
    used = {type(node).__name__ for seed in SEEDS for node in ast.walk(ast.parse(Program(seed).source))}
    assert wanted - used == set()
