"""Running code that is not what this Python compiles its source to."""

import os
import py_compile
import subprocess
import sys
import textwrap
import zipfile

import pytest

SHOP = """\
def repeats(ids: list) -> list:
    keys = lambda i: ids[i], lambda i: ids[i] + ids[i] - ids[i]
    return [ids.count(keys[1](each)) for each in ids]
"""
REPORT = """
import readbudget, shop
def report(*args):
    interval = readbudget.measure(shop.repeats, *args).measurement.tests[0].intervals[0]
    print(sum(interval.shares[0].attempts.column("accesses")), *(each.reason for each in interval.uncounted))
report(list(range(50)))
"""
COUNT = 50 + 50 * (1 + 3 + 50)


@pytest.fixture
def python(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)

    def python(source, *options, path=""):
        variables = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, *options, "-c", textwrap.dedent(source)]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return python


def by_another_compiler(python, mode="TIMESTAMP"):
    """Without columns, the code is equal to none that this Python would make."""
    call = f"compile('shop.py', invalidation_mode=py_compile.PycInvalidationMode.{mode})"
    python(f"import py_compile; py_compile.{call}", "-X", "no_debug_ranges")


@pytest.mark.parametrize("mode", [each.name for each in py_compile.PycInvalidationMode])
def test_a_pyc_from_another_compiler_vouches_for_its_source(python, mode):
    by_another_compiler(python, mode)
    assert python(REPORT) == str(COUNT)


def test_it_does_not_vouch_for_a_file_that_was_edited_since(python, tmp_path):
    by_another_compiler(python, "UNCHECKED_HASH")
    (tmp_path / "shop.py").write_text(SHOP.replace("count", "index"))
    assert "its file has changed since it was imported" in python(REPORT)


def test_nor_for_code_that_it_does_not_hold(python):
    changed = "from shop import repeats as f; f.__code__ = f.__code__.replace(co_consts=(*f.__code__.co_consts, 7))"
    assert python(changed + REPORT).endswith("measure it without any tool that rewrites code")


def test_a_module_in_a_zip_file_is_counted(python, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("shop.py", SHOP)
    (tmp_path / "shop.py").unlink()
    assert python(REPORT, path=str(tmp_path / "all.zip")) == str(COUNT)


@pytest.mark.parametrize(
    ("tool", "start"),
    [
        ("typeguard", "import typeguard, shop; shop.repeats = typeguard.typechecked(shop.repeats)"),
        ("typeguard", "import typeguard; typeguard.install_import_hook('shop')"),
        ("beartype", "import beartype.claw; beartype.claw.beartype_package('shop')"),
    ],
)
def test_code_with_type_checks_is_counted_and_still_checked(python, tool, start):
    pytest.importorskip(tool)
    refusal = "try: report((0,))\nexcept Exception as error: print(type(error).__module__)"
    count, module = python(start + REPORT + refusal).split("\n")
    assert COUNT <= int(count) < COUNT + 500 and module.startswith(tool)


@pytest.mark.skipif(sys.version_info < (3, 15), reason="it has no lazy imports")
def test_a_lazy_import_can_happen_in_a_count(python, tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "shop.py").rename(tmp_path / "store" / "shop.py")
    (tmp_path / "shop.py").write_text("lazy from store import shop\ndef repeats(ids): return shop.repeats(ids)")
    assert python(REPORT) == str(COUNT)


def test_a_librarys_function_that_cannot_be_looked_into_pays_the_price_of_a_call(python, tmp_path):
    (folder := tmp_path / "site-packages").mkdir()
    (tmp_path / "shop.py").rename(folder / "shop.py")
    changed = "from shop import repeats as f; f.__code__ = f.__code__.replace(co_consts=(*f.__code__.co_consts, 7))"
    assert python(changed + REPORT, path=str(folder)) == str(1 + 50)


def test_what_ipythons_magics_run_is_counted_and_has_source(python):
    printed = python(r"""
        from IPython import InteractiveShell
        from IPython.utils.capture import capture_output
        shell = InteractiveShell.instance()
        with capture_output():
            shell.run_cell("%%time\ndef timed():\n    return sum(ids)\n1", store_history=True)
        shell.run_cell("ids = list(range(1000))\nfrom readbudget import measure")
        for body in (
            "timed()", "%time sum(ids)", "%time x = 1; sum(ids)", "%prun -q sum(ids)", "%timeit -q -n 1 -r 1 sum(ids)",
            "get_ipython().run_cell_magic('capture', '', 'x = 1\\nsum(ids)')",
        ):
            with capture_output():
                shell.run_cell(f"def work():\n    {body}\nreport = measure(work)").raise_error()
            interval = shell.user_ns["report"].measurement.tests[0].intervals[0]
            costliest = max(interval.shares[0].lines, key=lambda line: line.accesses)
            print(costliest.accesses, costliest.text.strip(), *interval.uncounted)
    """)
    assert [(line[:5], line[-8:]) for line in printed.split("\n")] == [("1000 ", "sum(ids)")] * 6
