import shlex
import signal
import subprocess
import sys

import pytest

from readbudget import Report

UNBUDGETED = ('read_budgets = {"steps": {"total": 50}}', "")


def test_a_pass_is_quiet_and_light(cli, write):
    done = cli("test", write(), "--param", "n=10", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    assert done.stdout.startswith("PASSED cart: 2 limits enforced")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"pandas", "numpy", "libcst", "msgspec", "asyncio", "IPython", "readbudget.plain.prices"}


def test_the_last_line_reproduces_the_failure(cli, write):
    other = ("@patterntest\n", "@patterntest\ndef fine(n=0):\n    return []\n\n@patterntest\n")
    write("my tésts/it's $HOME.py", other)
    first = cli("test", "my tésts", "--param", "n=30")
    command = shlex.split(first.stdout.splitlines()[-1])
    assert command == ["readbudget", "test", "my tésts/it's $HOME.py", "-k", "cart", "--param", "n=30"]
    again = cli(*command[1:])
    assert (first.returncode, again.returncode) == (1, 1)
    assert "total 94 > limit 50" in again.stdout
    assert again.stdout.splitlines()[-1] == first.stdout.splitlines()[-1]


def test_several_files_give_one_report_even_if_one_changes_directory(cli, write, tmp_path):
    write("a.py", ("read_budgets =", "import os; os.chdir('..'); read_budgets ="))
    write("b.py", UNBUDGETED)
    done = cli("test", "a.py", "--json", "out/r.json", "b.py", "./b.py")
    assert done.returncode == 1
    assert "FAILED: 1 of 2 tests passed" in done.stdout
    totals = Report.load(tmp_path / "out/r.json").intervals.groupby("test")["total"].sum()
    assert totals.to_dict() == {"a.py::cart": 607, "b.py::cart": 607}


def test_a_folder_skips_what_is_not_a_test_but_not_a_broken_one(cli, write, tmp_path):
    write("good.py", UNBUDGETED)
    write(".hidden/bad.py")
    write("env/bad.py").with_name("pyvenv.cfg").touch()
    (tmp_path / "script.py").write_text("raise SystemExit('not a patterntest')")
    assert cli("test", ".").returncode == 0
    write("sub/broken.py", ("def cart(", "def cart(("))
    assert cli("test", ".").returncode == 2


@pytest.mark.parametrize(("flags", "measured"), [([], False), (["--accounting"], True), (["-v"], True)])
def test_unbudgeted_tests_are_measured_on_request(cli, write, flags, measured):
    output = cli("test", write("cart.py", UNBUDGETED), *flags).stdout
    assert "no budgets declared" in output
    assert ("304" in output) == measured


def test_lines(cli, write):
    assert 'return sum(line["price"]' in cli("test", write(), "--lines").stdout


@pytest.mark.parametrize(("limits", "status"), [("total", 0), ("per_run", 1)])
def test_expect_fail(cli, write, limits, status):
    assert cli("test", write(), "--expect-fail", limits).returncode == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "commands"),
        (["test", "cart.py", "missing.py"], "missing.py does not exist"),
        (["test", "empty.py"], "patterntest"),
        (["test", "cart.py", "-k", "basket"], "The tests are: cart"),
        (["test", "cart.py", "--param", "n"], "NAME=VALUE"),
        (["test", "cart.py", "--param", "n=1,000"], "Write 1000"),
        (["test", "cart.py", "--timeout", "0"], "timeout must be"),
        (["test", "--json", "empty.py", "cart.py"], "--json needs"),
        (["test", "cart.py", "--json", "."], "--json needs"),
        (["test", "cart.py", "--json", "cart.py/r.json"], "cart.py/r.json"),
        (["sweep", "cart.py", "n=1,2,4,8", "--lines"], "--lines describes one run"),
        (["compare", "cart.py", "cart.py"], "not a saved report"),
        (["suggest", "cart.py", "--headroom", "-1"], "headroom"),
        (["sweep", "cart.py"], "n=10,100,1000"),
        (["demo", "--size", "1"], "--size must be"),
    ],
)
def test_usage_errors(cli, write, tmp_path, arguments, message):
    write()
    (tmp_path / "empty.py").touch()
    done = cli(*arguments)
    assert done.returncode == 2
    assert message in done.stdout + done.stderr


@pytest.mark.parametrize("place", ["read_budgets =", "mount(", 'lines.get()[index]["qty"] ='])
def test_code_that_exits_with_0_does_not_pass(cli, write, place):
    assert cli("test", write("cart.py", (place, f"__import__('sys').exit(0); {place}"))).returncode != 0


def test_an_ascii_terminal(cli, write):
    done = cli("test", write("é.py"), PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stderr) == (1, "")
    assert "#|########" in done.stdout


def test_a_long_run_shows_progress_and_can_be_interrupted(write):
    path = write("cart.py", ('lines.get()[index]["qty"] = qty', "while True: __import__('time').sleep(0.01)"))
    command = [sys.executable, "-m", "readbudget", "test", path]

    def interruptible():  # a background job inherits an ignored SIGINT
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible) as process:
        try:
            assert any(line.startswith("Running cart, step 1") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            said = process.stderr.read()
            assert (
                "stopped in cart, step 1 set_qty, at cart.py, line 15" in said
                and "while True" in said
                and "no verdict" in said
            )
            assert process.wait() == 130
        finally:
            process.kill()
