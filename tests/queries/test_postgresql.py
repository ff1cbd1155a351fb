"""psycopg 2 and 3 and asyncpg, against a real server."""

import asyncio
import io
import subprocess
import sys
from contextlib import closing
from unittest import mock

import asyncpg
import psycopg
import psycopg2
import psycopg2.extras
import psycopg2.sql
import pytest

from queries.heard import queries_of
from readbudget.plain.counting import Count

TABLE = "create temporary table t(a int)"
INSERT = "insert into t values (?)"
SELECT = "select a from t where a > ?"

either_way = pytest.mark.parametrize("libraries", [False, True])


@pytest.fixture
def old(postgresql):
    with closing(psycopg2.connect(dbname="postgres", **postgresql)) as db:
        db.cursor().execute(TABLE)
        yield db


@pytest.fixture
def new(postgresql):
    with psycopg.connect(dbname="postgres", **postgresql) as db:
        db.execute(TABLE)
        yield db


@either_way
def test_psycopg2(old, libraries):
    saved = old.cursor().execute

    def work():
        cursor = old.cursor()
        cursor.executemany("insert into t values (%s)", [(1,), (2,)])
        psycopg2.extras.execute_values(cursor, "insert into t values %s", [(n,) for n in range(250)])
        saved(query="select a from t where a > %(least)s", vars={"least": 0})
        old.cursor(cursor_factory=psycopg2.extras.RealDictCursor).execute(b"select a from t where a > 0")
        with old.cursor("on_the_server") as named:
            named.itersize = 10
            named.execute("select a from t where a > %s", [-1])
            assert len(list(named)) == 252
        cursor.callproc("lower", ["SECRET"])
        assert cursor.fetchone() == ("secret",)
        cursor.copy_from(io.StringIO("7\n"), "t")
        cursor.copy_to(io.StringIO(), table="t")
        cursor.copy_expert(sql="COPY t TO STDOUT", file=io.StringIO())
        cursor.mogrify("select 1")
        old.commit()

    assert queries_of(work, libraries=libraries) == {
        INSERT: 1 + 3,
        SELECT: 3,
        "SELECT * FROM lower(?)": 1,
        "COPY t FROM STDIN": 1,
        "COPY t TO STDOUT": 2,
    }


@either_way
def test_psycopg(new, libraries):
    saved = new.cursor().execute

    def work():
        with new.transaction(), new.pipeline():
            new.cursor().executemany("insert into t values (%s)", [(1,), (2,)])
        for _ in range(10):  # after a few, it prepares the statement
            new.execute("select a from t where a > %s", [0])
        saved(query=b"select a from t where a > 0")
        psycopg.ClientCursor(new).execute("select a from t where a > %s", [0])
        psycopg.RawCursor(new).execute("select a from t where a > $1", [0])
        assert list(new.cursor().stream("select a from t where a > 1")) == [(2,)]
        with new.cursor("on_the_server") as named:
            assert list(named.execute("select a from t where a > 1")) == [(2,)]
        with new.cursor().copy("copy t from stdin") as copy:
            copy.write_row([3])
        new.commit()

    assert queries_of(work, libraries=libraries) == {INSERT: 1, SELECT: 15, "copy t from stdin": 1}


@either_way
def test_psycopg_awaited(postgresql, libraries):
    async def work():
        async with await psycopg.AsyncConnection.connect(dbname="postgres", **postgresql) as db:
            await db.execute(TABLE)
            await db.cursor().executemany("insert into t values (%s)", [(1,), (2,)])
            assert [row async for row in db.cursor().stream("select a from t where a > 1")] == [(2,)]
            async with db.cursor("on_the_server") as named:
                await named.execute("select a from t where a > 1")
            async with db.cursor().copy("copy t from stdin") as copy:
                await copy.write_row([3])

    expected = {TABLE: 1, INSERT: 1, SELECT: 2, "copy t from stdin": 1}
    assert queries_of(lambda: asyncio.run(work()), libraries=libraries) == expected


class Logged(asyncpg.Connection):
    async def execute(self, query, *args, **options):
        return await super().execute(query, *args, **options)


@either_way
def test_asyncpg(postgresql, libraries):
    insert, select = "insert into t values ($1)", "select a from t where a > $1"

    async def work():
        options = {"database": "postgres", "min_size": 1, "max_size": 1, "connection_class": Logged}
        async with asyncpg.create_pool(**postgresql, **options) as pool:
            await pool.execute(TABLE)
            await pool.executemany(insert, [(1,), (2,)])
            await asyncio.gather(pool.fetch(select, 0), pool.fetchrow(select, 0), pool.fetchval(select, 0))
            async with pool.acquire() as db, db.transaction(), db.transaction(isolation="read_committed"):
                prepared = await db.prepare(select)
                assert await prepared.fetchval(1) == 2
                for each in prepared.fetch(0), prepared.fetchrow(0), prepared.fetchmany([[0], [1]]):
                    await each
                await db.fetchmany(select, [[0], [1]])
                await (await db.prepare(insert)).executemany([(3,), (4,)])
                assert len([row async for row in db.cursor(select, 0, prefetch=1)]) == 4
                await (await prepared.cursor(0)).fetch(2)
                await db.copy_records_to_table("t", records=[(5,)])
                await db.copy_to_table("t", source=io.BytesIO(b"6\n"))
                await db.copy_from_table("t", output=io.BytesIO())
                await db.copy_from_query(select, 0, output=io.BytesIO())
                await db.fetchval("select array[int4range(1, 2)]")  # it asks the server about this type

    assert queries_of(lambda: asyncio.run(work()), libraries=libraries) == {
        TABLE: 1,
        INSERT: 2,
        SELECT: 10,
        "COPY t FROM STDIN": 2,
        "COPY t TO STDOUT": 1,
        f"COPY ({SELECT}) TO STDOUT": 1,
        "select array[int4range(?)]": 1,
    }


@pytest.mark.parametrize(("driver", "sql"), [("old", psycopg2.sql), ("new", psycopg.sql)])
def test_a_composed_statement(request, driver, sql):
    values = sql.SQL(", ").join([sql.Literal("secret"), sql.Placeholder(), sql.SQL("'secret'")])
    statement = sql.SQL("select {} from t where a::text in ({})").format(sql.Identifier("t", "a"), values)
    cursor = request.getfixturevalue(driver).cursor()
    assert queries_of(cursor.execute, statement, ["x"]) == {'select "t"."a" from t where a::text in (?)': 1}


@pytest.mark.skipif(sys.version_info < (3, 14), reason="template strings are new in 3.14")
def test_a_template_string(new):
    statement = eval("""t"select {'a':i} from t {t'where a > {5}':q} or a::text = {'secret':l}" """)
    assert queries_of(new.execute, statement) == {'select "a" from t where a > ? or a::text = ?': 1}


def test_a_method_that_another_tool_has_wrapped(new):
    execute = psycopg.Cursor.execute
    with mock.patch.object(psycopg.Cursor, "execute", lambda *args, **options: execute(*args, **options)):
        assert queries_of(new.execute, "select 1") == {"select ?": 1}


def test_a_query_is_charged_to_the_line_that_makes_it(new):
    def work():
        new.execute("select 1")
        for _ in range(3):
            new.execute("select 1")

    with Count(libraries=["psycopg"]) as count:
        work()
    first = work.__code__.co_firstlineno
    assert {line.line - first: n for line, n in count.work().lines["queries"].items()} == {1: 1, 3: 3}


def test_drivers_that_are_imported_during_the_count(postgresql):
    script = f"""
from readbudget.plain.counting import Count
with Count() as count:
    import asyncio, asyncpg, psycopg, psycopg2
    for driver in psycopg, psycopg2:
        driver.connect(dbname="postgres", **{postgresql}).cursor().execute("select 1")
    async def work():
        await (await asyncpg.connect(database="postgres", **{postgresql})).fetch("select 1")
    asyncio.run(work())
print(count.counts.queries)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3\n"
