"""Code that is put into a function by hand is counted as any other is."""

import contextlib
import inspect
import platform
import subprocess
import sys
import types

import pytest

from readbudget import measure

IDS = list(range(100))


def repeats(_):
    return sum(IDS.count(each) > 1 for each in IDS)


def nothing(_):
    return 0


class Sized:
    __len__ = nothing


REPEATS, NOTHING = repeats.__code__, nothing.__code__


def accesses(function):
    """It is the same each time, and the report names nothing as uncounted."""
    reports = [measure(function, libraries=False, read_budget={"total": 10**6}) for _ in range(2)]
    [count] = {each.attempts["accesses"].sum() for each in reports}
    return count


@contextlib.contextmanager
def swapped(function, code):
    own, function.__code__ = function.__code__, code
    yield
    function.__code__ = own


@pytest.mark.parametrize("call", [lambda: nothing(0), lambda: len(Sized()), lambda: list(map(nothing, [0]))])
def test_code_that_is_swapped_in_and_out_again_is_counted(call):
    def twice():
        for _ in range(2):
            call()
            with swapped(nothing, REPEATS):
                call()

    assert 20_000 < accesses(twice) < 20_500
    assert nothing.__code__ is NOTHING


def test_code_that_is_left_in_loses_its_hooks():
    with swapped(nothing, NOTHING):
        assert accesses(lambda: setattr(nothing, "__code__", REPEATS) or len(Sized())) > 10_000
        assert nothing.__code__ is REPEATS


def test_a_librarys_function_is_counted_once_it_has_the_users_code():
    def constant(_):
        ids = [0] * 100
        return sum(ids.count(each) for each in ids)

    assert accesses(lambda: list(map(platform._platform, ["a"]))) < 100
    with swapped(platform._platform, constant.__code__):
        assert accesses(lambda: list(map(platform._platform, ["a"]))) > 10_000


def test_a_function_that_is_made_from_code_is_counted():
    assert accesses(lambda: len(type("Sized", (), {"__len__": types.FunctionType(REPEATS, globals())})())) > 10_000


def test_a_function_may_rename_its_code():
    def renames():
        def inner():
            return repeats(0)

        inner.__code__ = inner.__code__.replace(co_name="other")
        inner()
        assert inner.__code__.co_name == "other"

    assert accesses(renames) > 10_000


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda: setattr(nothing, "__code__", 0), "must be set to a code object"),
        (lambda: delattr(nothing, "__code__"), "must be set to a code object"),
        (lambda: setattr(nothing, "__code__", (lambda free: lambda: free)(0).__code__), "with 0 free vars"),
        (lambda: types.FunctionType(NOTHING), "missing required argument"),
    ],
)
def test_pythons_own_errors_are_raised_from_the_users_line(change, error):
    with pytest.raises((TypeError, ValueError), match=error) as caught:
        measure(change)
    assert caught.traceback[-1].path.name == "test_swaps.py"
    assert inspect.isgetsetdescriptor(types.FunctionType.__code__)


LATE = """
import os, sys
from readbudget import measure

class Late:
    def __del__(self, code=(lambda: 1).__code__, function=lambda: 0, write=os.write):
        function.__code__ = code
        write(1, b"%d\\n" % function())

sys.late = Late()
measure(len, [])
"""


def test_code_can_be_swapped_while_python_shuts_down():
    ran = subprocess.run([sys.executable, "-c", LATE], capture_output=True, text=True, check=True)
    assert (ran.stdout, ran.stderr) == ("1\n", "")
