"""A budget that nothing reads, or steps that nothing runs, fail their module. The nearest correct programs do not."""

import pytest

from readbudget import patterntest, run
from readbudget.harness.loading.suite import load_cell
from readbudget.harness.options import Options
from readbudget.harness.running import run_suite

TIGHT = 'read_budgets = {"steps": {"total": 5}}\n'


def source_of(top, inside="pass"):
    head = "from readbudget import *\nimport readbudget as rb"
    return f"{head}\n{top}\n@patterntest\ndef t():\n    {inside}\n    return []\n"


@pytest.fixture(params=["file", "cell"])
def report_on(request, tmp_path):
    def report_on(source):
        if request.param == "cell":
            return run_suite(load_cell(source, "<cell>", {}), Options())
        (tmp_path / "it.py").write_text(source)
        return run(tmp_path / "it.py")

    return report_on


@pytest.mark.parametrize(
    ("top", "inside", "words"),
    [
        ('budget = {"total": 5}', "pass", "budget looks like"),
        ("read_budget = 5", "pass", "read_budget looks like"),
        ('read_bugets = {"x": 1}', "pass", "read_bugets looks like"),
        ("ReadBudgets = _read_budgets = {}", "pass", "ReadBudgets looks like"),
        ('budgets = {"step": {"total": 5}}', "pass", "budgets looks like"),
        ('budgets = {}\nbudgets["steps"] = {"totl": 5}', "pass", "budgets looks like"),
        ("BUDGET = 5", "pass", "BUDGET looks like"),
        ("raed_budgets = {}", "pass", "raed_budgets looks like"),
        ('budget = {}\nsys = rb.__dict__.get("modules", "budget")', "pass", "budget looks like"),
        ('read_budgets = {}\nread_budget = {"total": 5}', "pass", "read_budget looks like"),
        ("", 'read_budget = {"total": 5}', "`t` sets read_budget inside"),
        ("", "budget = dict(total=5)", "`t` sets budget inside"),
        ("", TIGHT, "`t` sets read_budgets inside"),
        (TIGHT, f"global read_budgets; {TIGHT}", "`t` sets read_budgets inside"),
        (TIGHT, 'read_budgets["steps"]["total"] = 1', "`t` sets read_budgets inside"),
        (TIGHT + "read_budgets = {}", "pass", "line 4 replaces the one on line 3"),
        ('read_budgets = {"steps": {"total": 5}, "steps": {}}', "pass", "'steps' twice"),
        ('budget = {"total": 5}', 'cell({"budget": 1})', "budget looks like"),
        ('budget = {"total": 5}\ndef spend(budget): return budget.budget', "pass", "budget looks like"),
        ("", 'budgets = {"total": 5}; cell("budgets")', "`t` sets budgets inside"),
        (f"class Suite:\n    {TIGHT}", "pass", "`Suite` sets read_budgets"),
        ("def add(): yield step.settle()", 'set().add("add")', "`add` gives steps"),
        ("def add(): yield step.settle()", "add = handler(print); return [step.action(add)]", "`add` gives steps"),
        ("def lost():\n    steps = []\n    steps.append(step.settle())\n    return steps", "pass", "`lost` gives"),
        ("def lost(): return [step.settle()] * 2", "pass", "`lost` gives steps"),
        ("from harness import test_unrun\ndef lost(): yield from test_unrun.checks()", "pass", "`lost` gives"),
        ("def test_it(tmp_path): return [step.settle()]", "pass", "`test_it` gives steps"),
        ("class TestIt:\n    def test_it(self): yield step.settle()", "pass", "`test_it` gives steps"),
        ("from unittest import mock\n@mock.patch('os.sep')\ndef test_it(_): yield step.settle()", "pass", "`test_it`"),
        ("def lost(n=1): yield step.settle()", "pass", "`lost` gives steps"),
        ("def lost(): return [rb.step.settle()]", "pass", "`lost` gives steps"),
        ("def part(): yield step.settle()\ndef lost(): yield from part()", "list(part())[:0]", "`lost` gives steps"),
    ],
)
def test_what_would_be_ignored_is_an_error(report_on, top, inside, words):
    [failure] = report_on(source_of(top, inside)).verdict.failures
    assert failure.kind == "declaration" and words in failure.message


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ('budget = {"total": 500}', 'cell(budget["total"])'),
        ('household_budget = {"total": 5}\nthread_budget = 4\ncaps = {"steps": {"total": 5}}', "pass"),
        ('recipe = {"steps": ["mix"]}\nexpected = {"total": 5}', "pass"),
        ('budgets = {"steps": {"total": 5}}\n__all__ = ["budgets"]', "pass"),
        ('BUDGET = {"total": 5}\nread_budgets = {"steps": BUDGET}', "pass"),
        ('read_budgets = {}\nloose = {"steps": {"total": 9}}', "pass"),
        ("def read_budget(path): ...\nclass Plan:\n    read_budget = 5", "pass"),
        ("read_budgets = {}", 'read_budgets = {"total": 5}; return [step.settle(read_budget=read_budgets)]'),
        ("", 'household_budget = {"total": 5}'),
        (TIGHT + 'read_budgets = {**read_budgets, "assertions": {}}', "pass"),
        (TIGHT + 'read_budgets |= {"assertions": {}}', "pass"),
        (TIGHT + "if len('') == 0:\n    read_budgets = {}", "pass"),
        ("if len('') == 0:\n    read_budgets = {}\nelse:\n    " + TIGHT, "pass"),
        ("read_budgets: dict\n" + TIGHT, "pass"),
        ("def configure():\n    global read_budgets\n    read_budgets = {}\nconfigure()", "pass"),
        ("def helper(n): yield step.settle()", "pass"),
        ("def helper(): yield step.settle()", "return list(helper())"),
        ('budget = {"total": 5}\ndef spend(budget=budget): return budget', "pass"),
        ('budget = {"total": 5}\n__all__ = []\n__all__.append("budget")', "pass"),
        (f"class Base:\n    {TIGHT}read_budgets = Base.read_budgets", "pass"),
        ("def make():\n    def inner(): yield step.settle()\n    return inner", "pass"),
        ("import pytest\n@pytest.fixture\ndef steps(): return [step.settle()]", "pass"),
        ("class Page:\n    def log_in(self): yield step.settle()", "pass"),
        ("class Page:\n    def test_it(self): yield step.settle()", "return list(Page().test_it())"),
        ("def numbers(): yield 1", "pass"),
    ],
)
def test_the_nearest_correct_programs_pass(report_on, top, inside):
    report = report_on(source_of(top, inside))
    assert report.passed, report


def test_in_a_notebook_whose_other_cells_are_unseen_only_a_near_name_is_refused():
    def run_among(**variables):
        exec("def t(): return []", variables)
        return run(patterntest(variables["t"]))

    assert run_among(limits={"steps": {"total": 5}}, read_budget=5).passed
    assert "read_budget looks like" in str(run_among(read_budget={"total": 5}))
