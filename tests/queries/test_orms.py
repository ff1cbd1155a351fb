"""An ORM needs no adapter. Each is checked against what it says that it has sent."""

import asyncio
import re

import pandas as pd
import pytest
import sqlalchemy as sa
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from queries.heard import queries_of
from readbudget import measure


class Base(orm.DeclarativeBase):
    pass


class Book(Base):
    __tablename__ = "book"
    id = sa.Column(sa.Integer, primary_key=True)
    author = sa.Column(sa.ForeignKey("author.id"))


class Author(Base):
    __tablename__ = "author"
    id = sa.Column(sa.Integer, primary_key=True)
    books = orm.relationship(Book)


def url(request, driver):
    if driver == "sqlite":
        return "sqlite://"
    server = request.getfixturevalue("postgresql")
    return "postgresql+{}://{user}@/postgres?host={host}&port={port}".format(driver, **server)


def shelves(session):
    """It is never committed, so the next test finds no tables."""
    Base.metadata.create_all(session.connection())
    session.add_all([Author(books=[Book()]) for _ in range(5)])
    session.flush()
    session.expunge_all()
    return [len(author.books) for author in session.query(Author)]


def sent_by(engine):
    sent = []
    sa.event.listen(engine, "before_cursor_execute", lambda *event: sent.append(event[2]))
    return sent


def check(queries, sent):
    assert sum(queries.values()) == len(sent)
    assert [times for text, times in queries.items() if "FROM book" in text] == [5]


@pytest.mark.parametrize("driver", ["sqlite", "psycopg2", "psycopg"])
def test_sqlalchemy(request, driver):
    engine = sa.create_engine(url(request, driver))
    with engine.connect() as connection, orm.Session(connection) as session:
        sent = sent_by(connection)
        check(queries_of(shelves, session), sent)
        assert queries_of(pd.read_sql_query, "select id from book", connection) == {"select id from book": 1}
    engine.dispose()


@pytest.mark.parametrize("driver", ["asyncpg", "psycopg"])
def test_sqlalchemy_awaited(request, driver):
    engine = create_async_engine(url(request, driver))
    with asyncio.Runner() as runner:
        session = AsyncSession(engine)
        sent = sent_by(runner.run(session.connection()).sync_connection)
        check(queries_of(lambda: runner.run(session.run_sync(shelves))), sent)
        runner.run(session.close())
        runner.run(engine.dispose())


def test_a_report_shows_and_saves_no_value(tmp_path):
    engine, words = sa.create_engine("sqlite://"), [f"secret{n}" for n in range(50)]
    with engine.connect() as db:
        report = measure(
            lambda: [db.exec_driver_sql(f"select '{word}'") for word in words], read_budget={"queries": 1}, check=False
        )
    engine.dispose()
    report.save(tmp_path / "report.json")
    assert re.search(r"50 ×\s+select \?", str(report))
    assert "secret" not in str(report) + (tmp_path / "report.json").read_text()


MODELS = """
from django.db import models
class Author(models.Model):
    name = models.TextField()
class Book(models.Model):
    author = models.ForeignKey(Author, models.CASCADE)
"""
TESTS = """
import pytest
from shop.models import Author, Book

@pytest.fixture
def books(db):
    for n in range(20):
        Book.objects.create(author=Author.objects.create(name=f"secret{n}"))
    return Book.objects.all()

def authors(books):
    return [book.author.name for book in books]

@pytest.mark.read_budget(queries=1)
def test_one_for_each(books):
    assert len(authors(books)) == 20

@pytest.mark.read_budget(queries=1)
def test_joined(books):
    assert len(authors(books.select_related("author"))) == 20
"""


def test_a_django_query_for_each_row_fails_and_its_fix_passes(pytester, postgresql):
    server = {key.upper(): value for key, value in postgresql.items()}
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", **server}
    pytester.makepyfile(
        settings=f"INSTALLED_APPS = ['shop']\nDATABASES = {{'default': {database}}}",
        test_shop=TESTS,
        **{"shop/__init__": "", "shop/models": MODELS},
    )
    result = pytester.runpytest_subprocess("--ds=settings")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(['*20 ×*SELECT*FROM "shop_author"*', "FAILED*test_one_for_each*"])
    result.stdout.fnmatch_lines(["*book.author.name*"])
