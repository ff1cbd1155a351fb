import subprocess
import sys

import pandas as pd
import pytest

from growing import grown_patterns
from readbudget import GrowthExceeded, Sweep, cell, grow, handler, patterntest, step
from readbudget.harness.marking import tests_defined_by as defined_by


def command(*words):
    arguments = [sys.executable, "-m", "readbudget", "sweep", grown_patterns.__file__, *map(str, words)]
    return subprocess.run(arguments, capture_output=True, text=True)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    path = tmp_path_factory.mktemp("grown") / "sweep.json"
    assert command("--grow", "--json", path).returncode == 1
    return Sweep.load(path)


@pytest.mark.parametrize("test", defined_by(vars(grown_patterns)), ids=lambda test: test.name)
def test_the_growth_of_the_last_step(swept, test):
    growth = [each.growth for each in swept.series if each.test == test.name][-1]
    problems = "".join(each for each in swept.problems if each.startswith(f"{test.name} "))
    assert (growth == test.__doc__ and not problems) or (growth == "unknown" and test.__doc__ in problems)


def test_a_saved_result_names_what_grew_and_is_a_lower_bound(swept):
    assert "record, by n new rows: state['order']['lines']." in str(swept) and ": stock, tags." in str(swept)
    assert "lower bound" in str(swept) and "Not grown in counter: cell, counters, inner." in str(swept)
    assert ": orders, orders[...]['lines']." in str(swept) and "fixed_length: points[...]." in str(swept)


def test_the_command_judges_by_at_most_and_only():
    failed = command("--grow", "-k", "lazy", "--at-most", "constant", "--only", "steps")
    assert failed.returncode == 1 and "--grow" in failed.stdout.splitlines()[-1]
    assert command("--grow", "n=1,2,4").returncode == 2


def test_a_frame_grows_by_rows():
    @patterntest
    def table(qty):
        lines = cell(pd.DataFrame({"id": [1, 2], "qty": qty}))
        yield step.action(handler(lambda: lines.get()["qty"].sum()))

    assert grow(table, kwargs={"qty": 3}).series[-1].growth == "linear"


def test_a_write_is_refused_and_named_even_if_its_error_is_swallowed(tmp_path):
    @patterntest
    def saving():
        rows = cell([1, 2])

        def save():
            try:
                (tmp_path / "rows").write_text(str(list(rows.get())))
            except OSError:
                return

        yield step.action(handler(save))

    result = grow(saving)
    with pytest.raises(GrowthExceeded, match=r"may not make the call open\(.*rows"):
        result.check()
    assert not list(tmp_path.iterdir())
