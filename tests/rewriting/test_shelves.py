"""Twins that one process saved count in the next just as new ones do, and a stale or damaged one is never used."""

import contextlib
import importlib
import linecache
import os
import random
import subprocess
import sys
import warnings
from unittest import mock

import pytest

from plain.random_programs import Program
from readbudget import measure
from readbudget.interpreter.rewriting import shelves, twins
from readbudget.plain.counting import Count
from support import SEED

SCAN = "def main(rows):\n    return [row.real for row in rows if row in rows], helper.real\nhelper = 1\n"


class Project:
    """Each count stands for a new process: the module is imported again, and nothing that was compiled is known."""

    def __init__(self, folder):
        self.path = folder / f"shelved_{folder.name}.py"

    def write(self, source):
        self.path.write_text(source)
        for each in self.path.parent.glob("__pycache__/*"):
            if "readbudget" not in each.name:  # Python would go by the time and the size
                each.unlink()

    def load(self):
        sys.modules.pop(self.path.stem, None), linecache.cache.pop(str(self.path), None)
        twins._compiled.clear(), shelves._shelves.clear(), importlib.invalidate_caches()
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module(self.path.stem)

    def count(self, arguments="[[1, 2, 3]]", callbacks=False, **changed):
        """All that was charged, and whether anything had to be compiled."""
        module = self.load()
        vars(module).update(changed)
        given = eval(arguments, vars(module))
        with (
            mock.patch.object(twins, "_drafts", wraps=twins._drafts) as compiling,
            warnings.catch_warnings(action="ignore"),
            Count(callbacks=callbacks) as count,
            contextlib.suppress(Exception),
        ):
            count.call(module.main, given)
        assert count.reached and not count.uncounted
        compiled = any(call.args[0].co_filename == str(self.path) for call in compiling.call_args_list)
        return (count.work().lines, count.work().paths("accesses")), compiled

    @property
    def shelves(self):
        return list(self.path.parent.glob("__pycache__/*readbudget*"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    (project := Project(tmp_path)).write(SCAN)
    yield project
    sys.modules.pop(project.path.stem, None)


@pytest.mark.parametrize("seed", range(SEED, SEED + 8))
def test_every_kind_of_hook_is_saved_and_counts_the_same(project, seed):
    project.write((program := Program(seed)).source)
    counts, compiled = project.count(program.arguments, callbacks=seed % 2)
    assert compiled and project.count(program.arguments, callbacks=seed % 2) == (counts, False)


def test_an_edit_that_compiles_to_the_same_code_is_noticed(project):
    project.write("def main(rows): return 'ab'[0]\n")
    project.count()
    project.write("def main(rows): return 'a'    \n")
    assert project.count()[1] and not project.count()[1]


def test_a_global_that_is_now_a_module_is_noticed(project):
    (field, _), (module, compiled) = project.count(), project.count(helper=sys.modules["numbers"])
    assert compiled and field != module
    assert (project.count(), project.count(helper=os)) == ((field, False), (module, False))


def test_another_build_starts_the_shelf_again(project, monkeypatch):
    counts, _ = project.count()
    size = project.shelves[0].stat().st_size
    monkeypatch.setattr(shelves, "_BUILD", b"upgraded")
    assert (project.count(), project.count()) == ((counts, True), (counts, False))
    assert project.shelves[0].stat().st_size < 1.5 * size


def test_damage_is_mended(project):
    counts, chance = project.count()[0], random.Random(SEED)
    [shelf] = project.shelves
    for _ in range(6):
        data = shelf.read_bytes()
        at = chance.randrange(len(data))
        shelf.write_bytes(chance.choice([data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]]))
        assert (project.count(), project.count()) == ((counts, True), (counts, False))


def test_a_shelf_that_can_be_neither_read_nor_written_is_done_without(project):
    counts, _ = project.count()
    [shelf] = project.shelves
    shelf.unlink(), shelf.mkdir()
    assert project.count() == (counts, True)


def test_nothing_is_written_where_python_writes_nothing(project, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    project.count()
    assert list(project.path.parent.iterdir()) == [project.path]


def test_an_installed_package_gets_no_shelf(tmp_path, project, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(folder)
    (library := Project(folder)).path = folder / "shelved_library.py"
    library.write(SCAN)
    assert measure(library.load().main, [1]).verdict.tests[0].intervals[-1].total and not library.shelves
    del sys.modules["shelved_library"]


def test_a_shelf_is_as_private_as_its_source(project):
    project.path.chmod(0o600)
    project.count()
    assert project.shelves[0].stat().st_mode & 0o777 == 0o600


def test_processes_share_a_shelf(project):
    project.write("".join(f"def f{i}(row): return row[0] + len(sorted(row))\n" for i in range(40)))
    script = f"""if True:
        import sys, readbudget.plain.counting
        sys.dont_write_bytecode = False
        import {project.path.stem} as module
        if sys.argv[1:]: readbudget.interpreter.rewriting.twins._drafts = None
        calls = map(readbudget.measure, (getattr(module, f"f{{i}}") for i in range(40)), [[3, 1, 2]] * 40)
        print(sum(report.verdict.tests[0].intervals[-1].total for report in calls))"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHONPYCACHE")}

    def start(*words):
        command = [sys.executable, "-c", script, *words]
        return subprocess.Popen(command, cwd=project.path.parent, env=environment, stdout=subprocess.PIPE)

    totals = [each.communicate()[0] for each in [start(), start()]] + [start("saved").communicate()[0]]
    assert len(set(totals)) == 1 and int(totals[0]) > 40
