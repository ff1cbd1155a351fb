"""`readbudget diff`, as a process, on real repositories."""

import fcntl
import json
import shlex
import signal
import time

import pytest

LINEAR = """\
def unique(ids):
    seen = set()
    for each in ids:
        if each not in seen:
            seen.add(each)
    return len(seen)

def busy():
    return [each for each in range(50_000)]

def summary(ids):
    return unique(ids), len(busy())
"""
QUADRATIC = "\n\n" + LINEAR.replace("set()", "[]").replace(".add", ".append")
TEST = "import shop\ndef test_unique(): assert shop.unique(range(200)) == 200\n"
FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(self, name, path, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "shop" else None
sys.meta_path.append(Finder())
"""


def test_it_leads_with_the_line_that_grew_and_lists_the_rest(project):
    suite = """
        import pathlib, pytest, random, shop
        def test_summary(): shop.summary(range(300))
        def test_unique(): shop.unique(range(200))
        def test_steady(): shop.unique(["x"] * 0), [shop.unique([]) for _ in range(random.randrange(1000))]
        def test_broken(): assert shop.VERSION == 0
        def test_writes(): pathlib.Path("written.txt").write_text("x")
        @pytest.mark.skip
        def test_skipped(): pass
        @pytest.mark.read_budget(total=500)
        def test_marked(): shop.unique(range(100))
        @pytest.mark.parametrize("path", [__file__])
        def test_path(path): shop.letters(path)
    """
    head = "from ._version import VERSION\ndef letters(text): return [each for each in text * 50]\n"
    project.write({".gitignore": "_version.py\n.venv\n", "src/shop/_version.py": "VERSION = 1", ".venv/pyvenv.cfg": ""})
    project.commit({"src/shop/__init__.py": head + LINEAR, "tests/test_shop.py": suite, "tests/test_old.py": TEST})
    project.write({"src/shop/__init__.py": head + QUADRATIC, "tests/test_new.py": TEST})
    (project.top / "tests/test_old.py").unlink()
    project.env["PYTHONPATH"] = str(project.top / "src")
    before, saved = project.state(), project.top.parent / "diff.json"

    status, text = project.diff("--json", str(saved), "--", "-x")
    assert status == 1 and project.state() == before
    headline, cause, *_ = text.split("\n\n")
    assert headline.startswith("INCREASED: 3 of 6 tests cost more than at ")
    assert cause.splitlines() == [
        "1. +69,100 accesses in unique, src/shop/__init__.py",
        "  600 -> 69,700     8 │ if each not in seen:",
        "  called from summary, src/shop/__init__.py:16   │ return unique(ids), len(busy())",
        "  called from test_summary, tests/test_shop.py:3 │ def test_summary(): shop.summary(range(300))",
        "  in 3 tests: " + ", ".join(f"tests/test_shop.py::test_{name}" for name in ("summary", "unique", "marked")),
    ]
    assert text.endswith("readbudget diff HEAD -- -x tests/test_shop.py::test_summary\n") and "own file" not in text
    assert json.loads(saved.read_text())["not_compared"] == {
        "new": ["tests/test_new.py::test_unique"],
        "removed": ["tests/test_old.py::test_unique"],
        "failed on both sides": ["tests/test_shop.py::test_broken: assert 1 == 0"],
        "skipped": ["tests/test_shop.py::test_skipped"],
    }
    status, again = project.diff("--parallel", "--markdown", *shlex.split(text.splitlines()[-1])[2:])
    assert status == 1 and "**INCREASED**: 1 of 1 test" in again and "```text\n1. +44,550 accesses" in again


def test_a_branch_is_compared_with_where_it_left_and_a_finder_is_followed(project, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(FINDER.format(str(project.top / "lib/code.py")))
    project.env["PYTHONPATH"] = str(tmp_path / "site")
    project.commit({"lib/code.py": LINEAR, "tests/test_shop.py": TEST, "pytest.ini": "[pytest]\naddopts = -p shop"})
    project.git("switch", "-c", "work")
    project.commit({"lib/code.py": QUADRATIC, "tests/test_shop.py": TEST + "\n"})
    project.git("switch", "main")
    project.commit({"lib/code.py": QUADRATIC + "\n"})
    project.git("switch", "work")
    status, text = project.diff("main", "--parallel", folder="tests")
    assert status == 1 and "accesses 400 -> 20,100 (its own file changed too)" in text
    assert text.endswith("readbudget diff main -- test_shop.py::test_unique\n")


def test_a_link_into_the_checkout_leads_into_each_copy_and_settings_are_followed(project):
    files = {".gitignore": "build\n", "logic.py": LINEAR, "test_shop.py": TEST, "build/note": ""}
    project.commit(
        files
        | {"pytest.ini": "[pytest]\npythonpath = build\nreadbudget_baseline = a.txt\nreadbudget_tolerance = 19700\n"}
    )
    (project.top / "build/shop.py").symlink_to(project.top / "logic.py")
    project.write({"logic.py": QUADRATIC})
    assert project.diff("--parallel")[0] == 0
    assert project.diff("--parallel", "--tolerance", "19699")[0] == 1


def test_an_installed_copy_of_the_code_is_no_pass(project, tmp_path):
    project.commit({"src/shop.py": LINEAR, "test_shop.py": TEST})
    project.write({"src/shop.py": QUADRATIC, "../elsewhere/shop.py": QUADRATIC})
    project.env["PYTHONPATH"] = str(tmp_path / "elsewhere")
    status, text = project.diff("--parallel")
    assert status == 2 and "`shop` came from" in text and "--editable" in text


@pytest.mark.parametrize(
    ("base", "said"),
    [("import missing_module\n", "No module named 'missing_module'"), ("unique = len\n", "Nothing of the project")],
)
def test_a_run_that_compares_nothing_is_no_pass(project, base, said):
    project.commit({"shop.py": base, "test_shop.py": TEST})
    project.write({"shop.py": "unique = len\n"})
    status, text = project.diff("--parallel")
    assert status == 2 and text.startswith("NOT COMPARED") and said in text


def test_a_file_that_no_longer_imports_is_no_pass(project):
    project.commit({"shop.py": LINEAR, "test_shop.py": TEST, "test_more.py": TEST})
    project.write({"test_more.py": "def ("})
    status, text = project.diff("--parallel")
    assert status == 2 and "test_more.py: SyntaxError" in text


def test_usage_errors_name_their_cause(project):
    project.commit({"shop.py": LINEAR, "test_shop.py": TEST})
    project.git("switch", "-c", "work")
    project.commit({"a": ""})
    project.git("clone", "--depth=1", "--no-single-branch", project.top.as_uri(), "../shallow")
    for words, folder, said in [
        (["nowhere"], ".", "no commit `nowhere`"),
        (["origin/main"], "../shallow", "git fetch --unshallow"),
        (["-k", "x"], ".", "go after --"),
        (["--", "--no-such-flag"], ".", "unrecognized arguments: --no-such-flag"),
    ]:
        status, text = project.diff(*words, folder=folder)
        assert status == 2 and said in text and "Traceback" not in text


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_however_it_is_stopped(project, tmp_path, number):
    lock = tmp_path / "lock"
    waits = f"""
        import fcntl, time
        held = open({str(lock)!r}, "w")
        fcntl.flock(held, fcntl.LOCK_EX)
        print(1, file=held, flush=True)
        time.sleep(600)
    """
    project.commit({"conftest.py": waits})
    with project.start() as process:
        eventually(lambda: lock.exists() and lock.read_text())
        process.send_signal(number)
        process.communicate(timeout=120)
    assert process.returncode in (128 + number, -number)
    eventually(lambda: not list(project.spare.iterdir()))
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the suite's process held this
