"""Generated programs do the same when they are counted: the same result, errors, warnings and order of side effects."""

import ast
import contextlib
import linecache
import sys
import warnings
from collections import Counter

import pytest

from plain.random_programs import Program
from readbudget.plain.counting import Count
from support import DEPTH, SEED

SEEDS = range(SEED, SEED + 40 * DEPTH)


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


@pytest.mark.parametrize("seed", SEEDS[: 10 * DEPTH])
def test_its_calls_are_the_starts_that_a_profiler_sees(seed):
    program, filename = Program(seed), f"generated_{seed}.py"
    count, started = Count(), set()

    class Profiled(contextlib.ExitStack):
        def call(self, main, arguments):
            self.callback(sys.setprofile, sys.getprofile())
            sys.setprofile(lambda frame, event, _: event == "call" and started.add(frame))
            return main(*arguments)

    outcome(program, filename, Profiled()), outcome(program, filename, count)
    names = [each.f_code.co_name for each in started if each.f_code.co_filename == filename]
    expected = Counter(name for name in names if name == "<lambda>" or f"def {name}" in program.source)
    starts = Counter()
    for line, calls in count.work().lines["calls"].items():
        starts[line.function.rpartition(".")[2]] += calls
    assert starts == expected


def test_the_programs_use_all_of_the_syntax():
    kinds = [ast.stmt, ast.expr, ast.operator, ast.unaryop, ast.cmpop, ast.boolop, ast.pattern]
    wanted = {each.__name__ for kind in kinds for each in kind.__subclasses__()}
    used = {type(node).__name__ for seed in SEEDS for node in ast.walk(ast.parse(Program(seed).source))}
    assert wanted - used == set()
