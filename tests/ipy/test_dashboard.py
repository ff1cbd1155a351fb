import os
import re
import subprocess
import sys

import pytest

from ipy.notebook_samples import words
from readbudget.demos import DEMOS
from readbudget_ipy import demo


def failed_limits(dashboard):
    return [[failure.kind for failure in report.verdict.failures] for report in dashboard.reports]


def test_each_demo_breaks_only_its_own_limit_and_the_fix_mends_it():
    dashboard = demo()
    assert failed_limits(dashboard) == [[], ["per_run"], ["total"]]
    dashboard.size.value = 1000
    assert "3,001 / 100" in words(dashboard.cards[1].value) and "n=1000" in words(dashboard.details[1].value)
    dashboard.fixes[1].value = dashboard.fixes[2].value = True
    assert failed_limits(dashboard) == [[], [], []]
    assert words(dashboard.cards[1].value).startswith("PASSED") and "+ total = lines.sum(" in words(
        dashboard.details[1].value
    )


@pytest.mark.parametrize("saved", [False, True])
def test_the_reproduction_command_reproduces(saved, tmp_path):
    dashboard = demo()
    markup = dashboard.static_html() if saved else dashboard.details[1].value
    command = words(re.search(r">(readbudget test .*?)</pre>", markup)[1])
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "per_run 1,501 > limit 100" in done.stdout


def test_the_static_twin_has_charts_and_fixes_but_no_path():
    twin = demo()._repr_mimebundle_()["text/html"]
    assert twin.count("data:image/png") == 2 and str(DEMOS[0].path.parent) not in twin
    assert all(each.summary in words(twin) and each.fix in words(twin) for each in DEMOS)
