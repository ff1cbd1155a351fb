import subprocess
import sys

import pytest
from IPython.core.formatters import BaseFormatter

from ipy.notebook_samples import BUDGETS, SETUP, execute, words
from samples import CART


def test_a_failure_is_shown_once_bound_and_raised_in_one_line(shell):
    result, [shown] = execute(shell, "%%patterntest -o report\n" + BUDGETS + CART)
    assert result.error_in_exec._render_traceback_() == ["FAILED cart: 1 of 4 limits exceeded"]
    assert shown["text/plain"] == str(shell.user_ns["report"])
    assert "301 cart.total, line 8, 1 run, because lines[*].qty changed" in words(shown["text/html"])


def test_the_report_is_returned_and_can_be_shown_again(shell):
    result, shown = execute(shell, "%%patterntest --no-raise -o report\n" + BUDGETS + CART)
    assert result.result is shell.user_ns["report"] and len(shown) == 1
    assert execute(shell, "display(report)")[1] == shown


def test_the_report_is_shown_once_even_if_a_library_replaces_the_display_formatter(shell):
    class Replaced(BaseFormatter):  # as Solara's, it consults no printers
        def __call__(self, value):
            return None

    shell.display_formatter.ipython_display_formatter = Replaced()
    shell.displayhook.write_format_data = lambda *echo: pytest.fail(f"Shown again: {echo}")
    shell.run_cell("%%patterntest\n" + CART).raise_error()


def test_a_file_is_shown_even_when_its_report_is_assigned(shell, tmp_path):
    (tmp_path / "my café.py").write_text("from readbudget import *\n" + CART)
    result, [shown] = execute(shell, 'size = 7\nkept = %patterntest "my café.py" --param n={size}')
    assert result.success and shell.user_ns["kept"].intervals["total"].tolist() == [23, 25, 1]
    assert execute(shell, "display(kept)")[1] == [shown]


def test_the_cell_runs_as_typed_at_its_own_line_numbers(shell):
    source = '\n\n%%patterntest -o r\nDOC = """\n>>> a\n   \n"""\nassert DOC == "\\n>>> a\\n   \\n"\n1 / 0\n'
    assert not execute(shell, source)[0].success
    assert "ZeroDivisionError" in str(shell.user_ns["r"]) and "line 9" in str(shell.user_ns["r"])


def test_it_can_be_called_from_code_or_under_another_magic(shell):
    assert shell.run_cell_magic("patterntest", "", CART).passed
    assert execute(shell, "%%capture\n%%patterntest -o r\n" + CART)[0].success
    assert "line 8" in set(shell.user_ns["r"].actions["source"])


@pytest.mark.parametrize(
    ("flags", "body", "succeeds"),
    [
        ("--expect-fail", BUDGETS + CART, True),
        ("--expect-fail -o r", BUDGETS + CART, True),
        ("--expect-fail", CART, False),
        ("--expect-fail", BUDGETS + CART.replace("+ 8", "+ 9"), False),
        ("--expect-fail", "syntax error here", False),
        ("--expect-fail total", BUDGETS + CART, True),
        ("--expect-fail per_run", BUDGETS + CART, False),
        ("--plot --tune", "syntax error here", False),
        ("--sweep n=10,20,40,80", CART, True),
        ("--sweep n=10,20,40,80", BUDGETS + CART, False),
        ("--sweep n=10,20,40,80 --expect-fail", BUDGETS + CART, True),
        ("--sweep n=10,20,40,80 --expect-fail", CART, False),
        ("--sweep n=10,20,40,80 --plot", CART.replace("+ 8", "+ 9"), False),
        ("--sweep n=10", CART, False),
        ("--sweep n=10,20,40,80 --at-most linear", BUDGETS + CART, True),  # growth alone is judged
        ("--sweep n=10,20,40,80 --at-most constant", CART, False),
        ("--sweep n=10,20,40,80 --at-most constant --only assertion", CART, True),
        ("--sweep n=10,20,40,80 --at-most linear --expect-fail", CART, False),
    ],
)
def test_what_fails_the_cell(shell, flags, body, succeeds):
    result, _ = execute(shell, f"%%patterntest {flags}\n{body}")
    assert result.success is succeeds
    assert succeeds or type(result.error_in_exec).__name__ == "PatternTestFailed"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%%patterntest --nope", "unrecognized arguments: --nope"),
        ("%%patterntest -o 1st", "-o needs a variable name"),
        ("%%patterntest cart.py", "runs its own cell"),
        ("%%patterntest --param 'n", "no closing quotation"),
        ("%%patterntest --expect-fail totl", "expect_fail must be"),
        ("%%patterntest --sweep n=1,2,3 --tune", "describe one run"),
        ("%%patterntest -k basket --no-raise", "The tests are: cart"),
        ("%%patterntest --suggest --expect-fail", "Give only one"),
        ("%%patterntest --suggest --expect-fail total", "Give only one"),
        ("%patterntest", "needs a file"),
        ("%%patterntest --at-most linear", "need --grow, or --sweep"),
        ("%%patterntest --sweep n=1,2,3 --only steps", "--at-most"),
        ("%%patterntest --sweep n=1,2,3 --at-most liner", "Did you mean 'linear'"),
    ],
)
def test_bad_options_get_a_short_message(shell, line, message):
    error = execute(shell, line + CART * line.startswith("%%"))[0].error_in_exec
    assert type(error).__name__ == "UsageError" and message in str(error)


def test_extras_follow_the_report_even_when_it_fails(shell):
    result, [report, chart, tuner] = execute(shell, "%%patterntest --lines --plot --tune\n" + BUDGETS + CART)
    assert not result.success
    assert 'return sum(line["price"]' in words(report["text/html"])
    assert "image/png" in chart and "FAILED cart" in tuner["text/plain"]


def test_verbose_leaves_nothing_out(shell):
    assert "step 2" not in execute(shell, "%%patterntest\n" + CART)[1][0]["text/html"]
    assert all("step 2" in text for text in execute(shell, "%%patterntest -v\n" + CART)[1][0].values())


def test_other_results_show_as_html_and_charts(shell):
    _, [sweep, chart] = execute(shell, "%%patterntest --sweep n=10,100,1000 --plot -o s\n" + CART)
    assert "linear" in words(sweep["text/html"]) and "image/png" in chart
    assert "text/html" in execute(shell, "display(measure(sum, [1, 2]))")[1][0]
    execute(shell, "change = compare(s.reports[10], s.reports[100])")
    assert "304" in words(execute(shell, "display(change)")[1][0]["text/html"])
    assert "image/png" in execute(shell, "display(plot(change))")[1][0]


def test_suggest_rewrites_only_the_declaration_and_drops_its_flag(shell):
    assert execute(shell, "%%patterntest --suggest -o r\n# mine\n" + BUDGETS + CART)[0].success
    rewritten = shell.rl_next_input
    assert rewritten.startswith("%%patterntest -o r\n# mine\nread_budgets = {") and rewritten.endswith(CART)
    assert not shell.user_ns["r"].passed
    assert execute(shell, rewritten)[0].success and shell.user_ns["r"].declaration.steps.total == 335


def test_suggest_shows_the_declaration_even_where_it_rewrites_the_cell(shell):
    _, [_, said] = execute(shell, "%%patterntest --suggest\n" + BUDGETS + CART)
    assert all('"total": 335' in words(text) and "paste them in" in text for text in said.values())


def test_suggest_claims_no_rewrite_in_colab(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", sys)
    result, [_, said] = execute(shell, "%%patterntest --suggest\n" + BUDGETS + CART)
    assert not result.success and not hasattr(shell, "rl_next_input")
    assert "its limits stand" in said["text/plain"] and '"total": 335' in said["text/plain"]


@pytest.mark.parametrize(
    "cell", ["%%patterntest -o r --nope\n" + CART, "%%patterntest -o r\nraise KeyboardInterrupt", "%patterntest -o r"]
)
def test_a_run_that_gives_no_report_leaves_no_earlier_one(shell, cell):
    assert execute(shell, "%%patterntest -o r\n" + CART)[0].success
    assert not execute(shell, cell)[0].success and "r" not in shell.user_ns
    execute(shell, "r = 'mine'")
    assert not execute(shell, cell)[0].success and shell.user_ns["r"] == "mine"


def test_a_cell_can_use_the_report_that_it_replaces(shell):
    execute(shell, "%%patterntest -o r\n" + CART)
    assert execute(shell, "%%patterntest -o r\nread_budgets = r.suggest()\n" + CART)[0].success
    assert shell.user_ns["r"].declaration.steps.total == 335


def test_suggest_refuses_a_broken_run(shell):
    result, _ = execute(shell, "%%patterntest --suggest\n" + CART.replace("+ 8", "+ 9"))
    assert "No limits can be suggested" in str(result.error_in_exec) and not hasattr(shell, "rl_next_input")


@pytest.mark.parametrize(
    "body",
    [
        "read_budgets = {}" + CART.replace("@patterntest", '@patterntest(expect_fail="total")'),
        BUDGETS + CART.replace("0, 5)", '0, 5, read_budget={"total": 1})'),
    ],
)
def test_suggest_excuses_only_what_its_limits_mend(shell, body):
    result, shown = execute(shell, "%%patterntest --suggest\n" + body)
    assert type(result.error_in_exec).__name__ == "PatternTestFailed" and not hasattr(shell, "rl_next_input")
    assert "not rewritten" in shown[-1]["text/plain"]


def test_a_colon_for_the_equals_sign_counts_only_in_the_cell_that_has_it(shell):
    colon = BUDGETS.replace(" =", ":")
    execute(shell, "read_budgets = {}")
    assert "Write = for the colon" in execute(shell, "%%patterntest\n" + colon + CART)[1][0]["text/plain"]
    execute(shell, colon)
    for declaration in ("", "read_budgets: dict = read_budgets"):
        assert execute(shell, "%%patterntest\n" + declaration + CART)[0].success


def test_suggest_leaves_a_file_and_its_failure_alone(shell, tmp_path):
    source = "from readbudget import *\n" + BUDGETS + CART
    (tmp_path / "cart.py").write_text(source)
    result, shown = execute(shell, "%patterntest cart.py --suggest")
    assert not result.success and '"total": 335' in shown[-1]["text/plain"]
    assert (tmp_path / "cart.py").read_text() == source and not hasattr(shell, "rl_next_input")


def test_a_plain_run_loads_no_heavy_library():
    cell = "%%patterntest --lines\n" + CART
    script = f"""
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell({SETUP!r}).raise_error()
shell.run_cell({cell!r}).raise_error()
assert not {{"pandas", "numpy", "matplotlib", "ipywidgets", "libcst"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
