"""DataFrames, Series and arrays, which are stored as lists."""

from collections import Counter
from collections.abc import Callable
from itertools import chain
from typing import Any, NoReturn

from readbudget.errors import UnstorableError
from readbudget.reactive.store.kinds import is_loaded_subclass, table_views
from readbudget.reactive.store.lists import ListView
from readbudget.reactive.store.numpy_values import elements
from readbudget.reactive.store.views import define


def _columns(frame: Any) -> dict[Any, list[Any]]:
    columns = {}
    for level, name in enumerate(frame.index.names):
        if name is not None:
            columns[name] = frame.index.get_level_values(level)
    # `set_index(drop=False)` leaves the same field in both places.
    names = [name for name in frame.index.names if name is not None and not _repeats(frame, name, columns[name])]
    if repeated := [name for name, count in Counter([*names, *frame.columns]).items() if count > 1]:
        raise UnstorableError(
            f"the DataFrame has duplicate column names ({', '.join(map(repr, repeated[:5]))}), counting a named "
            "index, and a row can have only one field of each name. Rename or drop the duplicates."
        )
    columns.update(frame.items())
    return {name: column.tolist() for name, column in columns.items()}


def _repeats(frame: Any, name: Any, level: Any) -> bool:
    import pandas

    return list(frame.columns).count(name) == 1 and bool(level.equals(pandas.Index(frame[name])))


class _ConvertedView(ListView):
    """A list that explains itself to code that still takes it for what it was."""

    __slots__ = ()

    _explanation_: str

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"'list' object has no attribute {name!r}. {self._explanation_}")

    def _bad_index_(self, error: Exception, index: Any) -> Exception:
        return error if isinstance(error, IndexError) else TypeError(f"{error}. {self._explanation_}")

    def _refuse_(self, operation: str) -> NoReturn:
        raise TypeError(f"`{operation}` would not work element by element here. {self._explanation_}")


def _elementwise(name: str) -> Callable[[_ConvertedView, Any], Any]:
    symbol = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "pow": "**", "eq": "==", "ne": "!="}
    symbol |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
    operation = symbol.get(name[2:-2]) or symbol[name[3:-2]]
    as_list = getattr(ListView, name, lambda self, other: NotImplemented)

    def method(self: _ConvertedView, other: Any) -> Any:
        if isinstance(other, int | float | complex | str) or (operation in "+-**/" and type(other) is ArrayView):
            self._refuse_(operation)
        return as_list(self, other)

    return method


# A list gives some of these another meaning, which would be a different answer with no error.
define(_ConvertedView, [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "iadd", "imul")], _elementwise)
define(
    _ConvertedView,
    [f"__{side}{name}__" for side in ("", "r") for name in ("add", "sub", "mul", "truediv", "pow")],
    _elementwise,
)


class TableView(_ConvertedView):
    __slots__ = ()

    _owns_rows_ = True
    _explanation_ = (
        "A DataFrame is stored as a list of row dicts, so that reads can be counted: loop over the rows, as in "
        '`row["x"] for row in rows`. '
        "For pandas work, which is not counted, use `pd.DataFrame(snapshot(v))`, or store "
        "`opaque(frame)`."
    )

    @classmethod
    def _parts_(cls, plain: Any) -> list[Any]:
        columns = _columns(plain)
        if not columns:
            return [{} for _ in range(len(plain))]
        names = tuple(columns)
        return [dict(zip(names, row, strict=False)) for row in zip(*columns.values(), strict=True)]

    @classmethod
    def _witness_(cls, plain: Any) -> list[Any]:
        columns = _columns(plain)
        return [len(plain), *columns, *chain.from_iterable(columns.values())]

    def __contains__(self, value: object) -> bool:
        if isinstance(value, str):
            raise TypeError(f"{value!r} would be looked for among the rows, not the columns. {self._explanation_}")
        return super().__contains__(value)


class ArrayView(_ConvertedView):
    __slots__ = ()

    _explanation_ = (
        "A Series or array is stored as a list, so that reads can be counted: loop over it. For NumPy or pandas work, "
        "which is not counted, use `np.array(snapshot(v))` or `pd.Series(snapshot(v))`, or store `opaque(obj)`."
    )

    @classmethod
    def _parts_(cls, plain: Any) -> list[Any]:
        return elements(plain)

    @classmethod
    def _witness_(cls, plain: Any) -> list[Any]:
        if is_loaded_subclass(type(plain), "numpy", "ndarray"):
            return [plain.shape, plain.tobytes()]
        return elements(plain)


@table_views.append
def _table_class(kind: type) -> type[_ConvertedView] | None:
    if is_loaded_subclass(kind, "pandas", "DataFrame"):
        return TableView
    if (
        is_loaded_subclass(kind, "numpy", "ndarray")
        or is_loaded_subclass(kind, "pandas", "Series", "Index")
        or is_loaded_subclass(kind, "pandas.api.extensions", "ExtensionArray")
    ):
        return ArrayView
    return None
