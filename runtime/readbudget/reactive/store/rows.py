"""What operators and cells need of a stored list. None of it costs an access: the caller counts."""

import itertools
from operator import is_
from typing import Any

from readbudget.reactive.store.feeds import Feed, Finder
from readbudget.reactive.store.leaves import same_leaf
from readbudget.reactive.store.nodes import Indexed, is_node
from readbudget.reactive.store.previews import preview
from readbudget.reactive.store.tables import is_table


def list_in(value: Any, operator: str) -> Indexed:
    if issubclass(type(value), Indexed):
        return value  # type: ignore[no-any-return]
    trouble = f"`{operator}` needs a list, but its source holds {preview(value)}"
    if is_table(type(value)):
        remedy = 'df.to_dict("records")' if hasattr(value, "columns") else "values.tolist()"
        raise TypeError(
            f"{trouble}, which is tracked as one value. To have its rows tracked one by one, store `{remedy}`."
        )
    raise TypeError(
        f'{trouble}. Make one with a computed: `computed(lambda: d.get()["rows"])` for a nested list, or '
        "`computed(lambda: list(d.get().values()))` for the values of a dict."
    )


def read_rows(rows: Indexed) -> list[Any]:
    """Depend on `rows`, and get them in their stored form. The result must not be changed."""
    return rows._read_()


def peek_rows(rows: Indexed) -> list[Any]:
    """As `read_rows`, with no dependency."""
    return rows._data_


def open_feed(rows: Indexed) -> Feed:
    feed = Feed()
    rows._feeds_ = rows._feeds_ or {}
    rows._feeds_[feed] = feed
    return feed


def close_feed(rows: Indexed, feed: Feed) -> None:
    if rows._feeds_:
        del rows._feeds_[feed]


def remove_row(rows: Indexed, row: object) -> bool:
    """Take out that very container, or the first such leaf. False if there is none."""
    rows._writing_()
    data, index = rows._read_(), None
    if is_node(row) and len(data) >= Finder.LEAST_ROWS and type(data) is list:
        feeds = rows._feeds_ = rows._feeds_ or {}
        finder: Any = feeds.get(Finder) or feeds.setdefault(Finder, Finder(data))
        index = finder.find(row)
    if index is None:
        wanted = row if is_node(row) else rows._meter_.boxes.get(id(row), row)
        matches = map(is_ if is_node(row) else same_leaf, data, itertools.repeat(wanted))
        index = next(itertools.compress(itertools.count(), matches), None)
    if index is not None:
        rows._splice_(index, index + 1, [])
    return index is not None
