"""The methods through which SQL reaches each driver. Every statement passes through just one of them."""

import functools
import sys
from itertools import chain, islice
from types import ModuleType
from typing import NamedTuple

from readbudget.interpreter.rewriting.entries import ClassName


class Entry(NamedTuple):
    """Where a method finds its statement."""

    position: int = 1  # among its arguments, of which the receiver is the first
    keyword: str = "query"  # the name of that argument
    attribute: str = ""  # of the receiver, if it is that which holds the statement
    form: str = "{}"  # the statement, if the argument is only a name in it


def _each(names: str, entry: Entry) -> dict[str, Entry]:
    return dict.fromkeys(names.split(), entry)


_GIVEN = Entry()
_HELD = Entry(position=0, attribute="_query")
_COPY_IN, _COPY_OUT = "COPY {} FROM STDIN", "COPY {} TO STDOUT"
_FETCHES = "executemany fetch fetchmany fetchrow fetchval"

# A method is not here if it calls one that is, as do sqlite3's `Connection.executescript` and those of a pool.
ENTRIES: dict[ClassName, dict[str, Entry]] = {
    ClassName("_sqlite3", "Connection"): _each("execute executemany", _GIVEN),
    ClassName("_sqlite3", "Cursor"): _each("execute executemany executescript", _GIVEN),
    ClassName("psycopg2._psycopg", "cursor"): {
        **_each("execute executemany", _GIVEN),
        "callproc": Entry(form="SELECT * FROM {}(?)"),
        "copy_expert": Entry(keyword="sql"),
        "copy_from": Entry(2, "table", form=_COPY_IN),
        "copy_to": Entry(2, "table", form=_COPY_OUT),
    },
    ClassName("psycopg2._psycopg", "ReplicationCursor"): {"start_replication_expert": Entry(keyword="command")},
    ClassName("psycopg", "Cursor"): _each("copy execute executemany stream", _GIVEN),
    ClassName("psycopg", "AsyncCursor"): _each("copy execute executemany stream", _GIVEN),
    ClassName("psycopg", "ServerCursor"): {"execute": _GIVEN},
    ClassName("psycopg", "AsyncServerCursor"): {"execute": _GIVEN},
    ClassName("asyncpg.connection", "Connection"): {
        **_each(f"execute {_FETCHES}", _GIVEN),
        **_each("copy_records_to_table copy_to_table", Entry(form=_COPY_IN)),
        "copy_from_query": Entry(form=_COPY_OUT.format("({})")),
        "copy_from_table": Entry(form=_COPY_OUT),
    },
    ClassName("asyncpg.prepared_stmt", "PreparedStatement"): _each(_FETCHES, _HELD),
    ClassName("asyncpg.cursor", "CursorFactory"): _each("__aiter__ __await__", _HELD),
}

HOUSEKEEPING: dict[str, frozenset[str]] = {
    "asyncpg": frozenset(
        {"Transaction.start", "Transaction.__commit", "Transaction.__rollback"}
        | {"Connection.reset", "Connection._reset", "_mogrify"}
    )
}
"""By driver, the functions that send statements of its own, such as BEGIN, through those methods."""


def other_drivers() -> tuple[str, ...]:
    """The imported packages that declare themselves DB-API drivers, and whose queries are not heard."""
    (newest,) = islice(chain.from_iterable(map(reversed, [sys.modules])), 1)  # one C call, as a thread may be importing
    return _other_drivers(len(sys.modules), newest)


@functools.lru_cache(maxsize=1)
def _other_drivers(modules: int, newest: str) -> tuple[str, ...]:
    """The arguments only show when the answer may have changed."""
    namespaces = (vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType)
    # It goes by where `connect` is from, since any module can take both names with `from sqlite3 import *`.
    homes = (getattr(each.get("connect"), "__module__", None) for each in namespaces if "apilevel" in each)
    packages = {home.partition(".")[0] for home in homes if home} - {owner.package for owner in ENTRIES}
    return tuple(sorted({package.lstrip("_") for package in packages}))
