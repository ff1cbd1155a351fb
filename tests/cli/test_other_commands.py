import argparse

import pytest

from readbudget import Sweep, UsageError, demos, run
from readbudget.harness.flags import add_run_flags, options_from, parse_params, parse_sweep
from readbudget.harness.options import Options


def test_options_survive_the_trip_through_flags():
    params = {"n": 5, "text": "5", "words": "a b='c'", "rows": [1, {"a": None}]}
    options = Options(params, lines=True, timeout=0.5, max_attempts=9, allow_network=True, expect_fail="total")
    parser = argparse.ArgumentParser()
    add_run_flags(parser)
    assert options_from(parser.parse_args(options.arguments())) == options
    assert options_from(parser.parse_args(["--param", "name=alice"])) == Options({"name": "alice"})


@pytest.mark.parametrize("size", [demos.MIN_SIZE, demos.MAX_SIZE])
@pytest.mark.parametrize("demo", demos.DEMOS, ids=lambda demo: demo.path.stem)
def test_each_demo_breaks_just_its_limit_and_its_fix_mends_it(demo, size):
    report = run(demo.path, params={"n": size})
    assert ",".join(report.failures["kind"]) == demo.expect_fail
    if demo.expect_fail:
        fixed = run(demo.fixed_path, params={"n": size})
        assert fixed.passed
        assert fixed.declaration == report.declaration


@pytest.mark.parametrize(("flags", "failed"), [([], 2), (["--fixed"], 0)])
def test_demo(cli, flags, failed):
    done = cli("demo", *flags)
    assert done.returncode == 0
    assert done.stdout.count("FAILED") == done.stdout.count("readbudget test ") == failed


def test_suggest_prints_source_and_writes_only_when_asked(cli, write):
    path = write("cart.py", ("    mount(", "    print('noise'); mount("))
    before = path.read_text()
    printed = cli("suggest", path, "--headroom", "0").stdout
    assert printed.startswith("read_budgets = {") and '"steps": {"total": 304, "per_run": 301}' in printed
    assert path.read_text() == before
    assert cli("suggest", path, "--write").returncode == 0
    assert path.read_text().endswith(before[before.index("}  # tuned") :])
    assert cli("test", path).returncode == 0


def test_suggest_refuses_a_broken_run(cli, write):
    path = write("cart.py", ("2 * n + 8", "0"))
    before = path.read_text()
    done = cli("suggest", path, "--write")
    assert (done.returncode, done.stdout, path.read_text()) == (1, "", before)
    assert "cart failed in step 2" in done.stderr


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 1),  # the budget of 50 is exceeded from n=100
        (["--expect-fail", "total"], 0),
        (["--at-most", "linear"], 0),
        (["--expect-fail", "per_run", "--at-most", "linear"], 1),
        (["--at-most", "constant"], 1),
    ],
)
def test_sweep(cli, write, flags, status):
    done = cli("sweep", write(), "n=10,100,1000", *flags)
    assert done.returncode == status
    assert "linear" in done.stdout
    assert done.stdout.endswith(" ".join(["n=10,100,1000", *flags]) + "\n") == bool(status)


@pytest.mark.parametrize(
    ("text", "value"),
    [("12345", 12345), ("'12345'", "12345"), ("01234", "01234"), ('{"a":1}', {"a": 1}), ("$usd", "$usd"),
     ("1#2", "1#2"), ("'a#b'", "a#b"), ("2024-10-15", "2024-10-15"), ("1,2", (1, 2)), ("", "")],
)  # fmt: skip
def test_a_parameter_is_what_was_typed(text, value):
    assert parse_params([f"p={text}"]) == {"p": value}


@pytest.mark.parametrize("text", ["{a:1}", "{typo}", "[1, 2", "'open", "1,000", "(" * 10_000])
def test_a_parameter_that_is_almost_a_literal_is_an_error(text):
    with pytest.raises(UsageError, match=r"is not one|one number or several"):
        parse_params([f"p={text}"])


def test_sizes():
    assert parse_sweep("n=10, 100, 1_000") == parse_sweep("n=[10,100,1000]") == ("n", [10, 100, 1000])
    assert parse_sweep("n=100,10,0") == ("n", [100, 10, 0])
    for text in ("n=100,1,000", "n=10,100,1,500", "n=ten"):
        with pytest.raises(UsageError, match=r"100|1500"):
            parse_sweep(text)


def test_a_sweep_can_be_saved(cli, write, tmp_path):
    cli("sweep", write(), "n=10,100,1000", "--json", "sweep.json")
    assert list(Sweep.load(tmp_path / "sweep.json").reports) == [10, 100, 1000]


def test_compare(cli, write):
    for size in (10, 20):
        cli("test", write(), "--param", f"n={size}", "--json", f"{size}.json")
    assert cli("compare", "20.json", "10.json", "--fail-on-increase").returncode == 0
    assert (
        cli("compare", "10.json", "20.json", "--fail-on-increase", "--tolerance", "30").returncode == 0
    )  # 3 * 10 more
    done = cli("compare", "10.json", "20.json", "--markdown", "--fail-on-increase")
    assert done.returncode == 1
    assert all(part in done.stdout for part in ("|", "34", "64"))
