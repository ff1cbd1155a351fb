"""A pass means that the work was seen. Each way of losing sight of it stands beside the nearest correct program."""

import shutil

import pytest

from readbudget.pytest.baseline import read_baseline

CHECK = "--readbudget-baseline=reads.txt"
UPDATE = (CHECK, "--readbudget-update")
TEST = "def test_unique(): shop.unique(range(200))\n"


@pytest.fixture
def accesses(pytester):
    """What the baseline has for each test."""

    def read():
        tests = read_baseline(pytester.path / "reads.txt").tests
        return {key.rpartition("::")[2]: cost.counts.accesses for key, cost in tests.items()}

    return read


@pytest.fixture
def install(pytester):
    """Move `shop.py` among the installed packages."""

    def move():
        folder = pytester.path / "env/site-packages"
        (info := folder / "the_shop-1.dist-info").mkdir(parents=True, exist_ok=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: The.Shop\nVersion: 1\n")
        (info / "RECORD").write_text("shop.py,,\n")
        (pytester.path / "shop.py").replace(folder / "shop.py")
        pytester.syspathinsert(folder)

    return move


def test_djangos_test_cases_are_counted(pytester, suite, accesses):
    pytester.makepyfile(
        settings="DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}"
    )
    suite("""
        from django import test

        class Simple(test.SimpleTestCase):
            def setUp(self): shop.unique(range(1000))
            def test_simple(self): shop.unique(range(10))
            async def test_async(self): shop.unique(range(20))

        class WithDatabase(test.TestCase):
            @test.override_settings(DEBUG=True)
            def test_decorated(self): shop.unique(range(30))
    """)
    pytester.runpytest_subprocess(*UPDATE, "-p", "django", "--ds=settings").assert_outcomes(passed=3)
    assert accesses() == {"test_simple": 20, "test_async": 40, "test_decorated": 60}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[project]\nname = "the-shop"'),
        ("pyproject.toml", '[tool.poetry]\nname = "the_shop"'),
        ("setup.cfg", "[metadata]\nname = The.Shop\ndescription = 100%"),
        ("setup.py", "NAME = 'the-shop'\nsetuptools.setup(name=NAME, ext_modules=[Extension(name='x')])"),
        ("setup.py", "setup(name=about['title'])"),
        ("pytest.ini", "[pytest]\nreadbudget_libraries = shop"),
    ],
)
def test_the_installed_project_is_counted(pytester, suite, shop, install, name, text):
    suite(TEST)
    pytester.runpytest(*UPDATE)
    (pytester.path / name).write_text(text)
    for regressed in False, True:
        shop(regressed)
        if "about" in text:
            shutil.copy(pytester.path / "shop.py", pytester.mkdir("src") if not regressed else pytester.path / "src")
        install()
        result = pytester.runpytest(CHECK)
        assert result.ret == regressed and ("if each not in seen" in result.stdout.str()) == regressed


def test_the_installed_project_is_found_above_the_rootdir(pytester, suite, install, accesses):
    suite(TEST, name="tests/test_shop")
    pytester.makepyprojecttoml('[project]\nname = "the-shop"')
    pytester.makefile(".ini", **{"tests/pytest": "[pytest]"})
    install()
    pytester.runpytest(*UPDATE, "tests")
    assert accesses() == {"test_unique": 400}


def test_an_installed_project_needs_no_record_of_its_files(pytester, suite, install, accesses):
    suite(TEST)
    pytester.makepyprojecttoml('[project]\nname = "the-shop"')
    install()
    (record := next(pytester.path.rglob("RECORD"))).unlink()
    record.with_name("top_level.txt").write_text("shop\n")
    pytester.runpytest(*UPDATE)
    assert accesses() == {"test_unique": 400}


def test_a_tests_own_function_is_named_if_it_is_left_to_run_later(pytester, suite):
    suite("""
        import threading

        @pytest.mark.read_budget(total=100)
        @pytest.mark.parametrize("waits", [True, False])
        def test_later(request, waits):
            shop.unique([1])
            (timer := threading.Timer(0 if waits else 60, lambda: shop.unique(range(5)))).start()
            request.addfinalizer(timer.cancel)
            timer.join(60 if waits else 0)
    """)
    result = pytester.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    assert "test_later.<lambda>" in result.stdout.str().partition("ran uncounted")[2]


def test_the_installed_project_is_found_below_the_rootdir(pytester, suite, install, accesses):
    suite(TEST, name="part/tests/test_shop")
    pytester.makeini("[pytest]")
    pytester.makefile(".toml", **{"part/pyproject": '[project]\nname = "the-shop"'})
    install()
    pytester.runpytest(*UPDATE)
    assert accesses() == {"test_unique": 400}


def test_a_fixtures_generator_is_counted_in_the_first_test_as_in_the_next(pytester, suite, accesses):
    suite("""
        def numbers():
            for each in range(100):
                yield each

        @pytest.fixture
        def made(): return numbers()

        def test_first(made): list(made)
        def test_next(made): list(made)
    """)
    pytester.runpytest(*UPDATE)
    assert accesses() == {"test_first": 100, "test_next": 100}


def test_a_project_that_is_taken_for_a_library_does_not_pass(pytester, suite, install, accesses):
    suite(TEST)
    pytester.runpytest(*UPDATE)
    install()
    for options in [CHECK], UPDATE:
        result = pytester.runpytest(*options)
        assert result.ret != 0 and "--readbudget-libraries" in result.stdout.str()
    assert accesses() == {"test_unique": 400}


def test_a_baseline_with_no_tests_does_not_pass(pytester, suite):
    suite(TEST)
    pytester.makefile(".txt", reads="# readbudget baseline, version 1")
    assert pytester.runpytest(CHECK).ret == pytest.ExitCode.USAGE_ERROR


def test_a_check_must_look_into_the_libraries_that_the_update_did(pytester, suite, install):
    suite("@pytest.mark.read_budget(total=400, libraries=['pluggy'])\n" + TEST)
    install()
    assert pytester.runpytest(*UPDATE, "--readbudget-libraries=shop,iniconfig").ret == 0
    for options in [CHECK], UPDATE:
        assert "Add --readbudget-libraries=iniconfig,shop" in pytester.runpytest(*options).stderr.str()
    assert pytester.runpytest(*UPDATE, "--readbudget-libraries=shop").ret == 0
    assert pytester.runpytest(CHECK, "--readbudget-libraries=shop").ret == 0
    assert "not installed" in pytester.runpytest(CHECK, "--readbudget-libraries=shpo").stderr.str()


@pytest.mark.parametrize("name", ["test_part", "test_unique"])
def test_ids_from_another_rootdir_are_refused(pytester, suite, name):
    pytester.syspathinsert()
    pytester.makeini("[pytest]\naddopts = --import-mode=importlib")
    suite(TEST)
    pytester.runpytest(*UPDATE)
    suite(TEST.replace("test_unique", name) + "def test_more(): pass", name="part/test_shop")
    assert pytester.runpytest(CHECK, "part").ret == 0  # only new tests
    pytester.runpytest(*UPDATE)
    pytester.makefile(".ini", **{"part/pytest": "[pytest]"})
    before = (pytester.path / "reads.txt").read_text()
    for options in [CHECK], UPDATE:
        result = pytester.runpytest(*options, "part")
        assert result.ret == pytest.ExitCode.USAGE_ERROR and f"--rootdir={pytester.path}" in result.stdout.str()
    assert (pytester.path / "reads.txt").read_text() == before
    assert pytester.runpytest(CHECK, "part", f"--rootdir={pytester.path}").ret == 0


def test_a_checkout_inside_another_may_lose_a_test(pytester, suite, monkeypatch):
    pytester.syspathinsert()
    for folder in ".", "copy":
        suite(TEST, name=f"{folder}/test_a"), suite(TEST, name=f"{folder}/test_b")
    monkeypatch.chdir("copy")
    pytester.runpytest(*UPDATE)
    (pytester.path / "copy/test_b.py").unlink()
    assert pytester.runpytest(CHECK).ret == 0


@pytest.mark.parametrize(
    ("line", "passes"),
    [
        ("accesses=400 calls=1 queries=0", False),
        ("accesses=400 calls=1 queries=0 uncounted=1", True),
        ("accesses=900 calls=1 queries=0 uncounted=1", True),
        ("400", True),
        ("900", False),
    ],
)
def test_a_test_that_becomes_partly_counted_fails(pytester, suite, line, passes):
    suite("exec('def hidden(): return 1')\ndef test_unique(): shop.unique(range(200)), hidden()")
    version = 2 if "=" in line else 1
    pytester.makefile(".txt", reads=f"# readbudget baseline, version {version}\ntest_shop.py::test_unique {line}")
    result = pytester.runpytest(CHECK)
    assert result.ret == (not passes) and "hidden could not be counted" in result.stdout.str()
    pytester.runpytest(*UPDATE)
    assert (pytester.path / "reads.txt").read_text().endswith("uncounted=1\n") and pytester.runpytest(CHECK).ret == 0


@pytest.mark.parametrize("total", [399, 400])
@pytest.mark.parametrize(
    "conftest",
    [
        "@pytest.fixture(autouse=True)\ndef budget(request): request.applymarker({})",
        "def pytest_collection_modifyitems(items): items[0].add_marker({})",
    ],
    ids=["fixture", "hook"],
)
def test_a_marker_that_is_applied_after_collection_is_enforced(pytester, suite, conftest, total, monkeypatch):
    monkeypatch.setattr("pytest_readbudget._is_imported", lambda: False)
    pytester.makeconftest("import pytest\n" + conftest.format(f"pytest.mark.read_budget(total={total})"))
    suite(TEST)
    result = pytester.runpytest()
    assert result.ret == (total < 400) and "1 limit enforced" in result.stdout.str()


def test_a_marker_that_the_test_applies_to_itself_fails(pytester, suite, monkeypatch):
    monkeypatch.setattr("pytest_readbudget._is_imported", lambda: False)
    suite("def test_late(request): request.applymarker(pytest.mark.read_budget(total=1)); shop.unique(range(9))")
    for options in [], UPDATE:
        pytester.runpytest(*options).stdout.fnmatch_lines(["*applied after the test began*", "*1 failed*"])


def test_a_test_that_another_plugin_takes_over_does_not_pass(pytester, suite):
    suite(TEST + "def test_other(): shop.first([1])")
    pytester.runpytest(*UPDATE)
    pytester.makeconftest("def pytest_pyfunc_call(pyfuncitem): return pyfuncitem.name == 'test_unique' or None")
    pytester.runpytest(CHECK).assert_outcomes(passed=1, failed=1)
    for options in UPDATE, [CHECK]:
        pytester.runpytest(*options).stdout.fnmatch_lines(["*left out*another plugin*", "*test_unique", "*2 passed*"])


def test_sweeps_and_measured_lambdas_hide_nothing_else(pytester, suite, shop, accesses):
    suite("""
        from readbudget import measure, sweep
        def test_sweep():
            shop.unique(range(20))
            sweep(sum, args=lambda n: ([1] * n,), n=[10, 100])
        def test_lambda():
            shop.unique(range(20))
            measure(lambda: [each for each in range(1000)])
        @pytest.mark.read_budget(total=10_000)
        def test_marked():
            shop.unique(range(20))
            measure(shop.first, [1], warmup=True)
    """)
    pytester.runpytest(*UPDATE).assert_outcomes(passed=3)
    assert accesses() == {"test_sweep": 40 + 110, "test_lambda": 40 + 1000, "test_marked": 40 + 1}
    shop(regressed=True)
    pytester.runpytest(CHECK).assert_outcomes(failed=3)


def test_a_test_whose_subtest_or_teardown_failed_is_not_recorded(pytester, suite, accesses, monkeypatch):
    suite("""
        import os, unittest
        def work():
            assert "BREAK" not in os.environ
            shop.unique(range(200))
        class TestIt(unittest.TestCase):
            def test_unittest(self):
                with self.subTest(): work()
        def test_fixture(subtests):
            with subtests.test(): work()
        @pytest.fixture
        def checked():
            yield
            work()
        def test_teardown(checked): shop.unique(range(9 if "BREAK" in os.environ else 200))
    """)
    assert pytester.runpytest(*UPDATE).ret == 0
    before = accesses()
    assert len(before) == 3 and min(before.values()) >= 400
    monkeypatch.setenv("BREAK", "1")
    assert pytester.runpytest(*UPDATE).ret == 1 and accesses() == before


def test_a_fixture_of_your_own_may_be_named_benchmark(pytester, suite, accesses):
    suite("@pytest.fixture\ndef benchmark(): return [7]\ndef test_first(benchmark): shop.first(benchmark)")
    pytester.runpytest(*UPDATE)
    assert accesses() == {"test_first": 1}


def test_a_librarys_decorator_on_a_test_is_free(pytester, suite, accesses):
    suite("from unittest.mock import patch\n@patch('os.getlogin')\ndef test_unique(_): shop.unique(range(200))")
    pytester.runpytest(*UPDATE)
    assert accesses() == {"test_unique": 400}


def test_xfail_does_not_excuse_a_rise(pytester, suite, shop):
    suite("""
        pytestmark = pytest.mark.xfail
        def test_unique(): shop.unique(range(200))
        def test_broken(): assert not shop.unique(range(200))
        @pytest.mark.read_budget(total=1)
        def test_slow(): shop.unique(range(200))
    """)
    pytester.runpytest(*UPDATE).assert_outcomes(xpassed=1, xfailed=2)
    shop(regressed=True)
    result = pytester.runpytest(CHECK)
    result.assert_outcomes(failed=1, xfailed=2)
    assert result.ret == 1 and "test_unique: accesses rose" in result.stdout.str()


def test_the_benchmark_fixture_is_noticed_when_a_test_asks_for_it(pytester, suite):
    suite(TEST + "def test_speed(request): request.getfixturevalue('benchmark')(shop.unique, range(200))")
    line = "test_shop.py::test_speed accesses=1 calls=1 queries=0"
    pytester.makefile(".txt", reads=f"# readbudget baseline, version 2\n{line}")
    result = pytester.runpytest_subprocess(CHECK, "-p", "benchmark", "--benchmark-disable")
    result.stdout.fnmatch_lines(["*left out*pytest-benchmark*", "*test_speed", "*2 passed*"])


def test_code_that_is_swapped_between_tests_is_named(pytester, suite):
    suite("""
        exec("def hidden(ids): return sorted(ids)")
        CODE = hidden.__code__
        @pytest.fixture
        def swapped(monkeypatch): monkeypatch.setattr(shop.first, "__code__", CODE)
        def through(): return first([1])
        from shop import first
        pytestmark = pytest.mark.read_budget(total=100)
        @pytest.mark.parametrize("turn", range(3))
        def test_before(turn): through()
        def test_swapped(swapped): through()
        def test_after(): through()
    """)
    result = pytester.runpytest()
    result.assert_outcomes(passed=4, failed=1)
    assert "hidden" in result.stdout.str().partition("ran uncounted")[2]
