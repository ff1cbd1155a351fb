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
    dashboard.act("size", 1000)
    assert "3,001 / 100" in words(dashboard.live_html()) and "n=1000" in words(dashboard.live_html())
    dashboard.act("fix", "1 1")
    dashboard.act("fix", "2 1")
    dashboard.act("fix", "2 1")  # a double click
    assert failed_limits(dashboard) == [[], [], []]
    for shown in map(words, (dashboard.live_html(), dashboard.saved_html())):
        assert "FAILED" not in shown and "+ total = lines.sum(" in shown and "1,000 rows" in shown


@pytest.mark.parametrize("fixed", [False, True])
def test_each_press_costs_what_the_test_does_and_changes_the_page(fixed):
    dashboard = demo()
    for index in (1, 2) * fixed:
        dashboard.act("fix", f"{index} 1")
    for index in (0, 1, 2) * 3:
        dashboard.act("press", index)
        assert not dashboard.message
        click, step = dashboard._pages[DEMOS[index]].last_click, dashboard.reports[index].verdict.tests[0].intervals[1]
        assert (click.total, click.max_run, click.status) == (step.total, step.max_run, step.status)
    for shown in map(words, (dashboard.live_html(), dashboard.saved_html())):
        assert shown.count("Your click number 3 cost") == 3
        assert all(text in shown for text in ("499 left", f"Total: {2 * 500 + 2 * 3}", "Reading message 3"))
    dashboard.close()


@pytest.mark.parametrize("saved", [False, True])
def test_the_reproduction_command_reproduces(saved, tmp_path):
    dashboard = demo()
    markup = dashboard.saved_html() if saved else dashboard.live_html()
    command = words(re.search(r">(readbudget test .*?)</pre>", markup)[1])
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "per_run 1,501 > limit 100" in done.stdout


def test_the_saved_copy_has_the_fixes_but_no_path():
    copy = demo().saved_html()
    assert str(DEMOS[0].path.parent) not in copy
    assert all(each.summary in words(copy) and each.fix in words(copy) for each in DEMOS)
