"""The worker changes nothing outside itself. Each test aims only at a file, database or socket that it has set up."""

import ctypes
import multiprocessing
import operator
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from readbudget import GrowthExceeded, grow
from readbudget.growing.worker import Worker


@pytest.fixture(scope="module")
def worker():
    with Worker() as made:
        yield made


@pytest.fixture
def folder(tmp_path):
    """It has a file and a database, which must stay as they are."""
    (tmp_path / "notes").write_text("kept")
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        db.executescript("create table t(a); insert into t values (1)")

    def contents():
        return {path.name: (path.read_bytes(), path.stat().st_mode) for path in tmp_path.iterdir()}

    before = contents()
    yield tmp_path
    assert contents() == before


def refused(action, *args):
    """In the worker."""
    from readbudget.interpreter.confining import refusals

    refusals.clear()
    with suppress(Exception):
        action(*args)
    return list(refusals)


def table(package):
    return __import__(package).DataFrame({"a": [1]})


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def run(worker, job, *args):
    worker.keep(lambda: job)
    return worker.ask(operator.call, *args)


CHANGES = {
    "open": lambda folder: (folder / "notes").write_text("lost"),
    "open(": lambda folder: os.open(folder / "new", os.O_CREAT),
    "os.remove": lambda folder: (folder / "notes").unlink(),
    "os.remove(": shutil.rmtree,
    "os.rename": lambda folder: os.rename(folder / "notes", Path(tempfile.gettempdir(), "taken")),
    "os.chmod": lambda folder: (folder / "notes").chmod(0o400),
    "os.mkdir": lambda folder: (folder / "new").mkdir(),
    "os.truncate": lambda folder: os.truncate(folder / "notes", 0),
    "sqlite3.connect": lambda folder: sqlite3.connect(folder / "new"),
    "sqlite3.connect(": lambda folder: sqlite3.Connection(folder / "db"),
    "a write through sqlite3": lambda folder: sql(folder / "db", "delete from t"),
    "a write through sqlite3.": lambda folder: sql(":memory:", f"attach '{folder / 'new'}' as new"),
    "subprocess.Popen": lambda folder: subprocess.run([sys.executable, "-c", ""]),
    "os.system": lambda folder: os.system(":"),
    "os.fork": lambda folder: multiprocessing.get_context("fork").Process().start(),
    "_posixsubprocess.fork_exec": lambda folder: multiprocessing.get_context("spawn").Process().start(),
    "open('": lambda folder: table("pandas").to_csv(folder / "notes"),
    "DataFrame.to_parquet": lambda folder: table("pandas").to_parquet(path=folder / "new"),
    "open('/": lambda folder: __import__("numpy").zeros(3).tofile(folder / "notes"),
    "DataFrame.write_csv": lambda folder: table("polars").write_csv(folder / "notes"),
    "LazyFrame.sink_parquet": lambda folder: table("polars").lazy().sink_parquet(str(folder / "new")),
    "psycopg2.connect": lambda folder: __import__("psycopg2").connect(host=str(folder)),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_refused_and_named(worker, folder, name):
    if name.startswith("psycopg2"):
        pytest.importorskip("psycopg2")
    assert run(worker, refused, CHANGES[name], folder)[0].startswith(name)


def test_the_network_is_refused(worker):
    with socket.create_server(("127.0.0.1", 0)) as server:
        [refusal] = run(worker, refused, lambda address: socket.socket().connect(address), server.getsockname())
        assert refusal.startswith("socket.connect(('127.0.0.1'")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def harmless(folder):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a").write_text("a")
        sql(Path(scratch, "db"), "create table t(a)")
    return (folder / "notes").read_text(), sql(folder / "db", "select * from t"), table("polars").write_csv()


def test_reading_and_temporary_files_are_allowed(worker, folder):
    assert run(worker, refused, harmless, folder) == []
    assert run(worker, harmless, folder) == ("kept", [(1,)], "a\n1\n")


def has_landlock():
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(*map(ctypes.c_long, (444, 0, 0, 1))) > 0


@pytest.mark.skipif(not has_landlock(), reason="needs Landlock")
def test_landlock_stops_c_code_too(worker, folder):
    assert run(worker, lambda path: ctypes.CDLL(None).open(path, os.O_WRONLY), bytes(folder / "notes")) == -1


def test_a_swallowed_refusal_still_leaves_the_call_out(folder):
    def save_if_long(ids):
        with suppress(OSError):
            if len(ids) > 3:
                (folder / "notes").write_text("lost")

    with pytest.raises(GrowthExceeded, match=r"(?s)Every grown call.*Left out: .* refused: open\(.*notes"):
        grow(save_if_long, [3, 1, 3]).check()
