"""An example, and all the shapes in which it is enlarged."""

import functools
import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, islice, zip_longest
from types import MethodType
from typing import NamedTuple

from readbudget.growing.item_shapes import Way, access_to, item_ways, nested_ways
from readbudget.growing.text_shapes import text_ways
from readbudget.growing.writing import MOST_ITEMS, Names, Path, call_source, is_large, is_name, parts_of, sample_of
from readbudget.plain.scope import Libraries

MOST_SHAPES = 600
_MOST_PLACES, _DEEPEST_PLACE, _MOST_PAIRED, _WAYS_TOGETHER = 16, 4, 4, 4
_LARGEST = {"characters": 2_000_000, "bytes": 2_000_000, "levels": 5_000}  # units, and otherwise:
_MOST_UNITS = 300_000


@dataclass
class Example:
    """A call, as source."""

    title: str
    call: str  # such as `total(rows, key=key)`
    values: dict[str, object]  # its variables
    names: Names  # all else that it names
    libraries: Libraries = True
    cell: str = ""  # the file name of the notebook cell that it is, if it is one
    finisher: str = ""  # what has to be called on its result, for the work to be done
    source: str = field(init=False)  # of the tuple of its values

    def __post_init__(self) -> None:
        self.source = self.names.source(tuple(self.values.values()))


def example_of(
    fn: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object], libraries: Libraries = True
) -> Example:
    """A method's object is copied and grown like an argument."""
    if isinstance(fn, functools.partial):
        return example_of(fn.func, [*fn.args, *args], {**fn.keywords, **kwargs}, libraries)
    names, title = Names(), getattr(fn, "__name__", type(fn).__name__)
    try:
        parameters = inspect.signature(fn).parameters.values()
    except (TypeError, ValueError):
        parameters = {}.values()
    labels = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
    values: dict[str, object] = {}
    variable = functools.partial(variable_for, values=values, names=names)
    is_method = isinstance(fn, MethodType) and getattr(fn.__self__, title, None) == fn
    callee = f"{variable('self', fn.__self__)}.{title}" if is_method else names.name(fn, title)  # type: ignore[attr-defined]
    written = [variable(label or "argument", each) for label, each in zip_longest(labels[: len(args)], args)]
    call = call_source(callee, written, ((key, variable(key, each)) for key, each in kwargs.items()))
    return Example(title, call, values, names, libraries)


def variable_for(label: str, value: object, values: dict[str, object], names: Names) -> str:
    """Add `value` to `values`, under a free name. A large list or table is cut down to its first rows."""
    while label in values or label in names.objects or not is_name(label):
        label = f"{label}_" if label.isidentifier() else "argument"
    is_cut = is_large(value) and not isinstance(value, dict | set | frozenset)  # these may be looked up in
    values[label] = sample_of(value, MOST_ITEMS // 10) if is_cut else value
    names.taken.add(label)
    return label


class Shape(NamedTuple):
    """One way to enlarge an example."""

    words: str
    source: str  # an expression in `n`, for the tuple of the example's values
    unit: str
    scale: int  # units for each 1 of `n`
    largest: int  # `n`

    def size_in_words(self, n: int) -> str:
        return f"{n * self.scale:,} {self.unit}".rstrip()


class _Place(NamedTuple):
    path: Path
    label: str
    ways: list[Way]


def shapes_of(example: Example, constants: Iterable[object] = ()) -> list[Shape]:
    """The likeliest first. `constants` are the texts that are written in the code."""
    places = list(islice(_places(example, list(constants)), _MOST_PLACES))
    alone = [[[(place, way)] for way in place.ways] for place in places]
    outermost = [one for one in places if not any(_is_inside(one, other) for other in places)]
    collections = [one for one in places if one.ways[0].unit in ("items", "keys", "rows")]
    groups = [outermost, *combinations(outermost[:_MOST_PAIRED], 2), *combinations(collections[:_MOST_PAIRED], 2)]
    together = [
        [(place, place.ways[min(at, len(place.ways) - 1)]) for place in group]
        for at in range(_WAYS_TOGETHER)
        for group in groups
        if group[1:] and not any(_is_inside(one, other) for one in group for other in group)
    ]
    shapes: dict[str, Shape] = {}
    for chosen in islice(filter(None, chain.from_iterable(zip_longest(*alone, together))), 2 * MOST_SHAPES):
        source = example.names.source(tuple(example.values.values()), {place.path: way.source for place, way in chosen})
        words = "; ".join(f"{place.label}: {way.unit} {way.words}".replace(":  ", ": ") for place, way in chosen)
        _, first = chosen[0]
        largest = min(_LARGEST.get(way.unit, _MOST_UNITS) // way.scale for _, way in chosen)
        shapes.setdefault(source, Shape(words, source, first.unit, first.scale, largest))
    return list(shapes.values())[:MOST_SHAPES]


def _is_inside(one: _Place, other: _Place) -> bool:
    return one is not other and one.path[: len(other.path)] == other.path


def _places(example: Example, constants: list[object]) -> Iterator[_Place]:
    """Each value that can be enlarged, outermost first. In a list, only the first and last items are looked into."""
    names = example.names
    waiting: deque[tuple[Path, str, object, bool]] = deque()
    waiting += (((at,), label, value, False) for at, (label, value) in enumerate(example.values.items()))
    while waiting:
        path, label, value, is_in_a_list = waiting.popleft()
        ways: list[Way] = []
        if type(value) is str or type(value) is bytes:
            ways += text_ways(value, constants)
        elif type(value) is int and not is_in_a_list:
            ways.append(Way("a larger number", "n", ""))
        elif whole := names.collection(value):
            ways += item_ways(whole, names)
        ways += islice(nested_ways(value, names), 2)
        if ways:
            yield _Place(path, label, ways)
        parts, is_list = list(enumerate(parts_of(value))), type(value) is list
        for at, (key, part) in parts[:: max(1, len(parts) - 1) if is_list else 1] if len(path) < _DEEPEST_PLACE else ():
            waiting.append(((*path, at), label + access_to(value, key), part, is_in_a_list or is_list))
