"""Telling the collections in a cell from the records that hold them, and giving them more rows."""

from collections.abc import Callable, Mapping, Sequence, Set
from itertools import cycle, islice
from typing import Any

from readbudget.growing.item_shapes import fresh_rows
from readbudget.growing.writing import MOST_ITEMS, Names
from readbudget.reactive.store import Handle, Root, is_table, parts_of, peek, with_parts

Path = tuple[Any, ...]
"""A cell, as its name and its place among the cells of that name, and then the fields that lead to a value in it.
An `...` stands for any row of a list."""

RowMaker = Callable[[Sequence[Any], int], list[Any]]
"""Makes so many rows on the model of these."""

_MOST_MODELS = 32
_DEEPEST = 6  # records may refer to each other in a circle


class Collections:
    """What the cells of one test held."""

    def __init__(self) -> None:
        self.fullest: dict[Path, Any] = {}
        self._resized: set[Path] = set()
        self.grows_inside_rows = True

    def note(self, path: Path, value: Any) -> None:
        if parts_of(value) is None and not is_table(type(value)):
            return
        known = self.fullest.setdefault(path, value)
        if _size(known) != _size(value):
            self._resized.add(path)
            self.fullest[path] = max(known, value, key=_size)
        for name, part in _inside(value) if len(path) < _DEEPEST else ():
            self.note((*path, name), part)

    def enlarged(self, path: Path, value: Any, make_rows: RowMaker, count: int, grown: list[Path]) -> Any:
        """`value`, with new rows around those of each collection in it, whose paths are added to `grown`."""
        model = self.fullest.get(path)
        if model is None or type(model) is not type(value):
            return value
        is_collection, before = self._is_collection(path), len(grown)
        if is_collection and _has_no_model(model):
            return value
        # Only the original rows are grown inside, so the data as a whole still grows in proportion to `count`.
        if not is_collection or (self.grows_inside_rows and _size(value) <= _MOST_MODELS):
            parts = [self.enlarged((*path, name), each, make_rows, count, grown) for name, each in _inside(value)]
            if grown[before:]:
                value = _with_fields(value, parts)
        if is_collection:
            grown.insert(before, path)
        return _surrounded(value, model, make_rows, count) if is_collection else value

    @property
    def largest(self) -> int:
        models = (model for path, model in self.fullest.items() if self._is_collection(path))
        return max((_size(model) for model in models if not _has_no_model(model)), default=0)

    def other_than(self, grown: Sequence[Path]) -> list[Path]:
        return [path for path in self.fullest if path not in grown and self._is_collection(path)]

    def is_in_a_row(self, path: Path) -> bool:
        return any(self._is_collection(path[:end]) for end in range(1, len(path)))

    def labels_of(self, paths: Sequence[Path]) -> str:
        def label(path: Path) -> str:
            parts = ("[...]" if self._is_collection(path[:at]) else f"[{path[at]!r}]" for at in range(1, len(path)))
            return "".join([path[0][0], *parts])

        return ", ".join(dict.fromkeys(map(label, paths)))

    def _is_collection(self, path: Path) -> bool:
        """A dict or a tuple is often a record, such as a form or a point, so it takes more to show that it is not."""
        model = self.fullest[path]
        if not _size(model) or not isinstance(model, dict | tuple):
            return not _fields(model)
        if path[1:] and self._is_collection(path[:-1]):  # it is a row
            return False
        values = list(_fields(model).values())
        if len({float if type(each) is int else type(each) for each in values}) > 1 or hasattr(model, "_fields"):
            return False
        if path in self._resized or isinstance(model, tuple):
            return path in self._resized or bool(_fields(values[0]))
        has_lists = parts_of(values[0]) is not None and not _fields(values[0])
        return not all(isinstance(key, str) for key in model) or (len(values) > 1 and not has_lists)


def _has_no_model(collection: Any) -> bool:
    """A row that holds a cell or a handler cannot be copied, and nor can a large table be taken apart."""
    if is_table(type(collection)):
        return not 0 < _size(collection) <= MOST_ITEMS or Names().collection(collection) is None
    return not _size(collection) or _holds_a_handle(collection, _DEEPEST)


def _holds_a_handle(value: object, depth: int) -> bool:
    parts = (_fields(value).values() or parts_of(value) or ()) if depth else ()
    return isinstance(value, Handle) or any(_holds_a_handle(each, depth - 1) for each in islice(parts, _MOST_MODELS))


def size_at(root: Root, fields: Path) -> int:
    value = peek(root.value)
    for name in fields:
        value = _fields(value).get(name)
    return _size(value)


def _size(value: Any) -> int:
    return value.shape[0] if is_table(type(value)) and value.shape else len(parts_of(value) or ())


def _fields(value: object) -> Mapping[Any, Any]:
    """Those of a value that may be a record."""
    parts = parts_of(value)
    if isinstance(value, tuple) and parts:
        return dict(enumerate(parts))
    return parts if isinstance(parts, dict) and not isinstance(value, Set) else {}


def _inside(value: object) -> list[tuple[Any, Any]]:
    """The fields of a record, or the first rows of a list, each with its name in a path."""
    rows = parts_of(value) if isinstance(value, Sequence) else None
    return list(_fields(value).items()) or [(..., row) for row in islice(rows or (), _MOST_MODELS)]


def _with_fields(value: object, parts: list[Any]) -> Any:
    """`parts` stand for those that `_inside` gives, in that order."""
    names = () if isinstance(value, tuple) else _fields(value)
    return with_parts(value, dict(zip(names, parts, strict=True)) if names else parts)


def _surrounded(value: Any, model: Any, make_rows: RowMaker, count: int) -> Any:
    """Rows go before the originals too, or a search would end as soon as it did without them."""
    names = Names()

    def rows_of(whole: Any) -> list[Any]:
        if is_table(type(whole)):
            return table.items if (table := names.collection(whole)) else []
        return list(whole.items() if isinstance(whole, dict) else whole)

    new = make_rows(rows_of(model)[:_MOST_MODELS], count)
    rows = [*new[: count // 2], *rows_of(value), *new[count // 2 :]]
    if is_table(type(value)) and (table := names.collection(model)):
        return eval(table.build("rows"), names.objects | {"rows": rows})
    return with_parts(value, {**dict(rows), **value} if isinstance(value, dict) else rows)


def with_the_same_words(models: Sequence[Any], count: int) -> list[Any]:
    """Text after a row's first field stays as it is, since it may be a status, or the name of another row."""

    def restored(row: Any, model: Any) -> Any:
        own = _fields(model)
        fields = [
            own[name] if at and type(each) is str else restored(each, own[name])
            for at, (name, each) in enumerate(_fields(row).items())
        ]
        return _with_fields(row, fields) if fields else row

    return list(map(restored, fresh_rows(models, count), cycle(models)))


def mixed(models: Sequence[Any], count: int) -> list[Any]:
    """Rows with known values make work. Those at the ends are wholly new, since a match there would end a search."""
    new, end = fresh_rows(models, count, keep_repeated=False), count // 8
    some, others = fresh_rows(models, count), with_the_same_words(models, count)
    return [*new[:end], *some[end : count // 2], *others[count // 2 : -end], *new[count - end : count]]


def repeated(models: Sequence[Any], count: int) -> list[Any]:
    return list(map(peek, islice(cycle(models), count)))
