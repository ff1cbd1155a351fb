"""A DataFrame or Series as the table that a page shows for it."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeGuard

from readbudget.reactive.store import is_loaded_subclass
from readbudget.reactive.ui.elements import Element, h

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_MOST_ROWS, _MOST_COLUMNS = 60, 30


def is_frame(part: object) -> TypeGuard[DataFrame | Series]:
    return is_loaded_subclass(type(part), "pandas", "DataFrame", "Series")


def table_of(whole: DataFrame | Series) -> Element:
    from pandas import DataFrame  # it is loaded already

    frame = DataFrame(whole)
    shown = frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS]
    head = [h("th", _spelled(label)) for label in (tuple(filter(None, shown.index.names)), *shown.columns)]
    rows = [
        h("tr", h("th", _spelled(label)), [h("td", _spelled(value)) for value in values])
        for label, *values in shown.itertuples(name=None)
    ]
    size = "The first {:,} rows and {:,} columns, of {:,} and {:,}".format(*shown.shape, *frame.shape)
    caption = [h("caption", size)] if shown.shape != frame.shape else []
    return h("table", caption, h("thead", h("tr", head)), h("tbody", rows))


def _spelled(value: object) -> str:
    if isinstance(value, tuple):  # a label with several levels
        return ", ".join(map(_spelled, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
