"""A query that is sent from a thread with no line of the user's belongs to the line that set it off."""

import asyncio
import gc
import sqlite3
import weakref
from concurrent.futures import Future, ThreadPoolExecutor

import aiosqlite
import pytest
from asgiref.sync import sync_to_async
from sqlalchemy.ext.asyncio import create_async_engine

from readbudget import measure


def lines_with_queries(fn, **options):
    lines = measure(fn, **options).lines
    return {row.text.strip(): row.queries for row in lines.itertuples() if row.queries}


async def interleaved(execute):
    async def one():
        await execute("select 1")

    async def other():
        await execute("select 2")

    await asyncio.gather(*(each() for each in [one, other, one] * 20))


EXPECTED = {'await execute("select 1")': 40, 'await execute("select 2")': 20}


@pytest.mark.parametrize("libraries", [False, True])
def test_aiosqlite(libraries):
    async def main():
        async with aiosqlite.connect(":memory:") as db:
            await interleaved(db.execute)

    assert lines_with_queries(main, libraries=libraries) == EXPECTED


def test_an_orm_over_aiosqlite():
    async def main():
        engine = create_async_engine("sqlite+aiosqlite://")
        async with engine.connect() as db:
            await interleaved(db.exec_driver_sql)
        await engine.dispose()

    assert lines_with_queries(main).items() >= EXPECTED.items()


def test_a_pool_as_django_uses_one():
    db = sqlite3.connect(":memory:", check_same_thread=False)
    assert lines_with_queries(lambda: interleaved(sync_to_async(db.execute))) == EXPECTED
    db.close()


def test_a_pool_with_no_event_loop():
    db = sqlite3.connect(":memory:", check_same_thread=False)

    def main():
        with ThreadPoolExecutor(1) as pool:
            pool.map(db.execute, ["select 1"] * 3)

    assert lines_with_queries(main) == {'pool.map(db.execute, ["select 1"] * 3)': 3}
    db.close()


def test_a_future_is_not_kept_alive():
    def main():
        future = weakref.ref(Future())
        gc.collect(0)
        assert future() is None

    measure(main)
