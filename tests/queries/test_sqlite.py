"""Every way to reach a driver that is written in C."""

import _thread
import functools
import gc
import operator
import queue
import sqlite3
import subprocess
import sys
import traceback
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest

from queries.heard import queries_of
from readbudget import Report, measure, sweep
from readbudget.plain.counting import Count, kept_ready

ONE = {"select ?": 1}


@pytest.fixture
def db():
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute("create table t(a)")
    yield db
    db.close()


@pytest.fixture(params=["connection", "cursor"])
def receiver(request, db):
    return db if request.param == "connection" else db.cursor()


def test_each_method_is_one_query(receiver, db):
    def fill():
        receiver.executescript("delete from t; insert into t values (1)")
        receiver.executemany("insert into t values (?)", [(each,) for each in range(20)])
        assert receiver.execute("select count(*) from t").fetchall() == [(21,)]
        db.commit()

    texts = ["delete from t; insert into t values (?)", "insert into t values (?)", "select count(*) from t"]
    assert queries_of(fill) == dict.fromkeys(texts, 1)


def in_a_pool(execute):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(execute, "select 1").result()


@pytest.mark.parametrize(
    "use",
    [
        lambda execute: execute("select 1"),
        lambda execute: execute(*["select 1"]),
        lambda execute: execute.__call__("select 1"),
        lambda execute: functools.partial(execute, "select 1")(),
        lambda execute: next(map(execute, ["select 1"])),
        in_a_pool,
    ],
)
def test_however_and_whenever_the_method_was_taken(receiver, use):
    for _ in range(2):
        assert queries_of(lambda: use(receiver.execute)) == ONE
        assert queries_of(use, receiver.execute) == ONE
        assert queries_of(use, functools.partial(type(receiver).execute, receiver)) == ONE
        with Count():
            taken_in_another_count = receiver.execute
        assert queries_of(use, taken_in_another_count) == ONE
        assert use(taken_in_another_count).fetchall() == [(1,)]


def test_a_call_with_no_python_under_it(db):
    def in_a_bare_thread():
        done = queue.SimpleQueue()
        _thread.start_new_thread(list, (map(done.put, map(db.execute, ["select 1"])),))
        done.get(timeout=60)

    assert queries_of(in_a_bare_thread) == ONE


def test_a_method_can_be_measured_itself(receiver):
    assert queries_of(receiver.execute, "select 1") == ONE
    assert queries_of(operator.methodcaller("execute", "select 1"), receiver) == ONE


def test_saved_methods_are_found_after_a_collection(db):
    queries_of(int)
    saved = [db.execute, db.execute]
    gc.collect(1)
    assert queries_of(lambda: [each("select 1") for each in saved]) == {"select ?": 2}


def test_a_call_that_python_has_specialized(db):
    namespace = {"db": db}  # code that is not looked into, as a library's is not
    exec(compile("def ask():\n for _ in range(100): db.execute('select 1')", "<frozen ask>", "exec"), namespace)
    for _ in range(10):
        namespace["ask"]()
    assert queries_of(namespace["ask"]) == {"select ?": 100}


def test_subclasses():
    class Cursor(sqlite3.Cursor):
        run = sqlite3.Cursor.execute

        def execute(self, sql):
            return super().execute(sql)

    class Connection(sqlite3.Connection):
        def execute(self, sql):
            return self.cursor(Cursor).execute(sql)

    db = sqlite3.connect(":memory:", factory=Connection)
    assert queries_of(db.execute, "select 1") == ONE
    assert queries_of(lambda: db.cursor(Cursor).run("select 1")) == ONE
    assert queries_of(db.executescript, "select 1") == ONE
    db.close()


def test_a_query_inside_another_counts(db):
    def fill():
        db.executemany("insert into t values (?)", (db.execute("select 1").fetchone() for _ in range(3)))

    assert queries_of(fill) == {"insert into t values (?)": 1, "select ?": 3}


@pytest.mark.parametrize("libraries", [False, True])
def test_read_sql(db, libraries):
    assert queries_of(pd.read_sql, "select a from t", db, libraries=libraries) == {"select a from t": 1}


@pytest.mark.parametrize("args", [("selec 1",), (), (3,), (b"select 1",), ("select ?", (1, 2))])
def test_errors_are_the_drivers_own(receiver, args):
    def fail():
        with pytest.raises((sqlite3.Error, TypeError)) as caught:
            receiver.execute(*args)
        return repr(caught.value), len(traceback.extract_tb(caught.tb))

    with Count():
        counted = fail()
    assert counted == fail()


def test_all_is_put_back_and_nothing_is_kept_alive(db):
    cursor = db.cursor()
    saved, reference = cursor.execute, weakref.ref(cursor)
    before = repr(saved), hash(saved), repr(vars(sqlite3.Cursor)["execute"]), sys.getrefcount(cursor)
    queries_of(saved, "select 1")
    after = repr(saved), hash(saved), repr(vars(sqlite3.Cursor)["execute"]), sys.getrefcount(cursor)
    assert before == after
    with Count():
        del cursor, saved
        assert reference() is None


def test_a_method_costs_the_accesses_of_any_call_into_c(db):
    def accesses(fn):
        return measure(fn).attempts[["accesses", "calls"]].sum().tolist()

    saved, other = db.execute, db.create_collation
    assert accesses(lambda: db.execute("select 1", ())) == accesses(lambda: db.create_collation("select 1", None))
    assert accesses(lambda: saved("select 1", ())) == accesses(lambda: other("select 1", None))


def test_counts_that_nest_pause_or_are_kept_ready(db):
    with kept_ready():
        db.execute("select 0")
        with Count() as outer:
            assert queries_of(db.execute, "select 1", libraries=True) == ONE
            with outer.paused():
                db.execute("select 2")
            db.execute("select 3")
    assert outer.counts.queries == 2


def test_a_tools_own_database_is_left_out(tmp_path):
    from coverage import CoverageData

    assert not queries_of(CoverageData(tmp_path / "data").add_lines, {"shop.py": [1]})


def test_a_driver_that_is_imported_during_the_count(tmp_path):
    (tmp_path / "store.py").write_text("import sqlite3\nrun = sqlite3.connect(':memory:').execute\nrun('select 0')\n")
    (tmp_path / "main.py").write_text(
        "import sys\nfrom readbudget.plain.counting import Count\nassert '_sqlite3' not in sys.modules\n"
        "with Count() as count:\n    import store\n    store.run('select 1')\nprint(count.counts.queries)\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "main.py"], text=True) == "1\n"


def test_a_limit_does_not_pass_on_a_driver_that_is_not_heard(monkeypatch, tmp_path):
    def module(name, source):
        monkeypatch.setitem(sys.modules, name, made := types.ModuleType(name))
        exec(source, vars(made))

    def limited(fn, **budget):
        return measure(fn, read_budget=budget, check=False)

    module("my_helpers", "from sqlite3 import *")
    assert limited(list, queries=0).passed
    module("otherdb", "apilevel = '2.0'\ndef connect(): ...")
    report = limited(list, queries=3)
    assert not report.passed and "not counted: otherdb" in str(report)
    report.save(tmp_path / "report.json")
    assert not Report.load(tmp_path / "report.json").passed
    assert limited(list, total=3).passed
    with closing(sqlite3.connect(":memory:")) as db:
        assert not limited(lambda: db.execute("select 1"), queries=3).passed
        swept = sweep(lambda _: db.execute("select 1"), args=lambda n: (n,), n=[10, 100, 1000])
    assert "not counted: otherdb" in swept.why_failed("constant", of="queries")
    swept.check("constant", of="calls")
