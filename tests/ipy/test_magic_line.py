"""The magic's line means what was typed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ipy.notebook_samples import execute
from measurements import quick
from readbudget_ipy.magics.arguments import patterntest_flags
from readbudget_ipy.magics.words import Variables
from samples import CART

VARIABLES = "usd = 7; size = 5; code = '007'; rows = [1, 2]; sizes = [10, 20, 40]; got = []"
RECORDS_P = "\n@patterntest\ndef t(p):\n    got.append(p)\n    return []"


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("p=5", 5),
        ("p='12345'", "12345"),
        ('p={"a":1}', {"a": 1}),
        ('p={"a": {"b": [1, 2]}}', {"a": {"b": [1, 2]}}),
        ("p={1, 2}", {1, 2}),
        ("p=1,2", (1, 2)),
        ('p="$usd"', "$usd"),
        ('p="a # b"  # a comment', "a # b"),
        ("p=#fff", "#fff"),
        ("p=1#2", "1#2"),
        ("p=north", "north"),
        ("p=01234", "01234"),
        ("p=", ""),
        (r"p=C:\data\new.csv", r"C:\data\new.csv"),
        (r"p=r'\d{2}'", r"\d{2}"),
        ("p='{{size}}'", "{size}"),
        ("'p=two words'", "two words"),
        ("\"p={'a': 1}\"", {"a": 1}),
        ("p={size}", 5),
        ("p={code}", "007"),
        ("p={rows}", [1, 2]),
        ("p={2 * size}", 10),
        ("p=[{size}, {code}]", [5, "007"]),
        ("p=day_{size}.csv", "day_5.csv"),
        ('p="{size} rows"', "5 rows"),
        ("p={size}000", 5000),
    ],
)
def test_a_parameter_is_what_was_typed(shell, typed, value):
    execute(shell, VARIABLES)
    execute(shell, f"%%patterntest --param {typed}{RECORDS_P}")[0].raise_error()
    assert repr(shell.user_ns["got"]) == repr([value])


_TEXT = st.text(st.characters(exclude_characters="{}"))  # in text, {name} stands for a variable
_LITERALS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | _TEXT,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(_TEXT, inner),
    max_leaves=6,
)


@quick
@given(st.lists(_LITERALS, max_size=2))
def test_any_literal_arrives_whole(value):
    flags = patterntest_flags(f"--param p={value!r} -k cart # why", Variables({}), has_cell=True)
    assert (repr(flags.params), flags.select) == (repr({"p": value}), "cart")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--param p={typo}", "name 'typo' is not defined"),
        ("--param p={size} -k {typo}", "name 'typo' is not defined"),
        ("--param p=$usd", "is not clear"),
        ("--param p={a:1}", "is not clear"),
        ("--param p=[north]", "is not clear"),
        (r'--param p="C:\new"', r'write p=r"C:\new"'),
        (r'--param p=["C:\data"]', "is not clear"),
        ("--param p=1,000", "one number or several"),
        ("--param p=[1, 2", "no closing bracket"),
        ("--param p=1 --param=p=2", "given twice"),
        ("--param p", "NAME=VALUE"),
        ("--sweep p=100,1,000", "1000"),
        ("--sweep p={size}", "a list of sizes"),
    ],
)
def test_a_line_that_is_not_clear_runs_nothing(shell, options, message):
    execute(shell, VARIABLES)
    error = execute(shell, f"%%patterntest {options}{RECORDS_P}")[0].error_in_exec
    assert type(error).__name__ == "UsageError" and message in str(error) and not shell.user_ns["got"]


@pytest.mark.parametrize(
    "typed", ["n=10, 20, 40", "n={sizes}", "n=[10, 20, 40]", "'n=10,20,40' # small", "n={2 * size},20,{sizes[2]}"]
)
def test_the_sizes_of_a_sweep(shell, typed):
    execute(shell, VARIABLES)
    assert list(execute(shell, f"%%patterntest --sweep {typed}\n{CART}")[0].result.reports) == [10, 20, 40]


@pytest.mark.parametrize(
    "typed", [r"tests\my\ cart.py", r'"tests\my cart.py"', "{path}", "'{folder}/my cart.py' # mine", "{path} {options}"]
)
def test_the_path_of_a_file(shell, tmp_path, typed):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/my cart.py").write_text("from readbudget import *\n" + CART)
    execute(shell, "folder, path, options = 'tests', 'tests/my cart.py', '-k cart -v'")
    assert execute(shell, f"%patterntest {typed}")[0].result.passed


def test_a_functions_own_variables_are_seen(shell, tmp_path):
    (tmp_path / "cart.py").write_text("from readbudget import *\n" + CART)
    source = "def at(size):\n    report = %patterntest cart.py --param n={size}\n    return report\nat(7)"
    assert execute(shell, source)[0].result.intervals["total"][0] == 2 + 3 * 7  # three reads for each line


def test_top_level_await_is_refused_with_a_remedy(shell):
    error = execute(shell, "%%patterntest\nrows = await load()\n" + CART)[0].error_in_exec
    assert "cannot use `await`" in str(error) and "earlier cell" in str(error)
    assert execute(shell, "%%patterntest\nasync def load():\n    await other()\n" + CART)[0].success
