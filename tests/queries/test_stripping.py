import random
import sqlite3
from contextlib import closing

import psycopg
import pytest

from readbudget.queries.stripping import without_values

BOTH = [
    ("select  a\n  from t1 -- secret\n where b = 'it''s' /* secret */;", "select a from t1 where b = ?"),
    ("select a from t where b in (1, -2.5e-3, .5, 0x1F, 1_000, 'a', NULL, true)", "select a from t where b in (?)"),
    ("select a - 1, (a) -2, b * -3 from t limit -1", "select a - ?, (a) -?, b * ? from t limit ?"),
    ("insert into t (a, b) values (1, 'x'), (2, null),(3, 'z')", "insert into t (a, b) values (?)"),
    ("insert into t values (1, now()), (2, now()) returning a", "insert into t values (?, now()) returning a"),
    ("insert into t values (1); insert into t values (2);", "insert into t values (?)"),
    ("select a, a from t where b is null or c is not null", "select a, a from t where b is null or c is not null"),
    ("select x'5ec2e7', '--', b, '/*', c", "select ?, b, ?, c"),
    ("pragma key=secret; select a", "pragma key=?; select a"),
    ("PRAGMA main.rekey(secret)", "PRAGMA main.rekey(?)"),
    ("set local app.token to secret, other", "set local app.token to ?"),
    ("update t set a = b", "update t set a = b"),
    ("select 'secret", "select ?"),
    ('select "secret', "select ?"),
    ("select a /* secret", "select a"),
    ("select (a, [1", "select (a, [?"),
    ("select a))", "select a))"),
    ('SAVEPOINT "s1403_x1"', "SAVEPOINT ?"),
    ("select größe2, truest from t", "select größe2, truest from t"),
    ("", ""),
]
POSTGRESQL = [
    (r"select 'a\\b', b, 'it\'s secret', 'and\'so is this'", "select ?, b, ?"),
    (r"select E'a\'secret', b", "select ?, b"),
    ("select E'a'\n'b\\'secret', b", "select ?, b"),
    ("select $$it's$$, b, $x$ $$ secret $x$, c$1$", "select ?, b, ?, c$1$"),
    ("select $x$ secret", "select ?"),
    (r"select U&'\0061', a, B'01', b, N'a', date '2020-01-02'", "select ?, a, ?, b, ?, date ?"),
    ("select a /* /* */ secret */ from t", "select a from t"),
    ("select array[1, 2], a %% 2 where b in (%s, %(b)s, $3)", "select array[?], a %% ? where b in (?)"),
    ("select a where b in ($1::INTEGER, $2::INTEGER)", "select a where b in (?::INTEGER)"),
    ('select "it\'s" from "t"', 'select "it\'s" from "t"'),
]
SQLITE = [
    (r"select 'a\', b", "select ?, b"),
    ("select a where b in (?, ?2, :c, @d, $e)", "select a where b in (?)"),
    ("select [a 1], `b 2` /* /* */ from t", "select [a 1], `b 2` from t"),
    ('select "t"."a" as "b" from "t" where c in ("secret", "x")', 'select "t"."a" as "b" from "t" where c in (?)'),
    ('insert into "t" ("a", "b") values ("secret", "x")', 'insert into "t" ("a", "b") values (?)'),
    ('update "t" set "a" = "secret", "b" = 1', 'update "t" set "a" = ?, "b" = ?'),
    ('select a where "secret" = b or c is distinct from "secret"', "select a where ? = b or c is distinct from ?"),
]


@pytest.mark.parametrize(("statement", "stripped"), BOTH + POSTGRESQL)
def test_postgresql(statement, stripped):
    assert without_values(statement, is_sqlite=False) == stripped


@pytest.mark.parametrize(("statement", "stripped"), BOTH + SQLITE)
def test_sqlite(statement, stripped):
    assert without_values(statement, is_sqlite=True) == stripped


def test_a_long_list_collapses_and_a_long_text_is_cut_short():
    rows = ", ".join(f"({n}, 'x')" for n in range(5000))
    assert without_values(f"insert into t values {rows}", True) == "insert into t values (?)"
    assert without_values("select " + " + ".join(["a"] * 5000), True).endswith("…")


def statements(forms):
    """Values full of the signs that end or start one, each in a form that the database can read."""
    choose, pieces = random.Random(0), ["secret", "'", '"', "\\", "--", "/*", "*/", "$$", "$", "\n", " ", "é", "7", ")"]
    for _ in range(300):
        values = ["".join(choose.choices(pieces, k=choose.randrange(6))) for _ in range(3)]
        yield values, "select " + ", ".join(choose.choice(forms)(value) for value in values) + " where 1 = 1"


def plain(value):
    return "'" + value.replace("'", "''") + "'"


def test_whatever_sqlite_takes_for_a_value_goes():
    with closing(sqlite3.connect(":memory:")) as db:
        for values, statement in statements([plain, lambda value: f"/* ' */ {plain(value)} -- '\n"]):
            assert list(db.execute(statement).fetchone()) == values
            assert without_values(statement, True) == "select ? where ? = ?"


def test_whatever_postgresql_takes_for_a_value_goes(postgresql):
    forms = [
        plain,
        lambda value: "E'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'",
        lambda value: f"$q${value}$q$",
    ]
    with psycopg.connect(dbname="postgres", **postgresql) as db:
        for values, statement in statements(forms):
            assert list(db.execute(statement).fetchone()) == values
            stripped, whole = without_values(statement, False), "select ? where ? = ?"
            assert stripped == whole or ("\\'" in statement and whole.startswith(stripped))
