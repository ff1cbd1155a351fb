"""The ways to enlarge a collection: more items, modelled on those that it has."""

import datetime
import decimal
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from readbudget.growing.writing import DEEPEST, Collection, Names, Path, parts_of

EACH = "for i in range(n)"

_MOST_MODELS, _MOST_FIELDS = 4, 8
_SMALL = 1000  # integers below this may be ids that refer to each other, so each copy moves them all alike
_DATE = re.compile(r"\d{4}-[01]\d-[0-3]\d")
_WORD, _NUMBER = re.compile(r"[^\W\d_]+"), re.compile(r"\d{1,18}(?!.*\d)")


class Way(NamedTuple):
    """One way to enlarge one value."""

    words: str
    source: str  # an expression in `n`
    unit: str
    scale: int = 1  # units for each 1 of `n`


def leaves_of(value: object, path: Path = (), label: str = "") -> Iterator[tuple[Path, str, object]]:
    """The path, label and value of each part that has no parts."""
    parts = parts_of(value) if len(path) < DEEPEST else []
    if not parts:
        yield path, label, value
    for at, (key, part) in enumerate(parts):
        yield from leaves_of(part, (*path, at), label + access_to(value, key))


def access_to(whole: object, key: object) -> str:
    return f"[{key!r}]" if type(whole) in (list, tuple, dict) else f".{key}"


def fresh(value: object, names: Names, index: str = "i", stride: int = 1) -> str:
    """The source of a value like this one, which differs for each `index`. It is empty if there is no such value."""
    offset = f"({index} + 1)" if stride == 1 else f"{stride} * ({index} + 1)"
    if type(value) is int and stride == 1 and 0 <= value < _SMALL:
        return f"{index} + {10 ** len(str(value))}"  # the same in every collection, so that their ids match
    if type(value) in (int, float, decimal.Decimal):
        return f"{names.source(value)} + {offset}"
    if isinstance(value, datetime.date):
        return f"{names.source(value)} + {names.name(datetime.timedelta)}(hours=24 * ({index} + 1))"
    if type(value) is bytes:
        return f"({fresh(value.decode('latin-1'), names, index, stride)}).encode('latin-1')"
    if type(value) is not str:
        return ""
    if found := _DATE.match(value):
        day = f"{names.name(datetime.date)}.fromisoformat({found[0]!r})"
        middle = f"{day} + {names.name(datetime.timedelta)}({index} + 1)"
    elif found := _WORD.search(value):
        return template(value[: found.end()], [index], value[found.end() :])
    elif found := _NUMBER.search(value):
        middle = f"{int(found[0])} + {offset}"
    else:
        return template(value, [index])
    return template(value[: found.start()], [middle], value[found.end() :])


def template(*parts: str | list[str]) -> str:
    """The source of a text. A part in a list is an expression, whose value goes in."""
    expressions = [part[0] for part in parts if isinstance(part, list)]
    text = "".join("{}" if isinstance(part, list) else part.replace("{", "{{").replace("}", "}}") for part in parts)
    return f"{text!r}.format({', '.join(expressions)})"


def added_items(items: Sequence[object], names: Names) -> Iterator[tuple[str, str, int]]:
    """The words for each way to make more items, the source of a list of them, and its length for each 1 of `n`."""
    models = list(items[:_MOST_MODELS])
    leaves = list(leaves_of(models[0]))

    def like_first(words: str, changes: dict[Path, str], loop: str = EACH) -> tuple[str, str, int]:
        changes = {path: source for path, source in changes.items() if source}
        return words, f"[{names.source(models[0], changes)} {loop}]", 1

    def all_fresh(index: str) -> dict[Path, str]:
        return {path: fresh(value, names, index) for path, _, value in leaves}

    yield like_first("that all differ", all_fresh("i"))
    yield "like the example's, with new values", *copies(models, names, keep_repeated=False)
    yield "that keep the values which the example repeats", *copies(models, names, keep_repeated=True)
    yield "that repeat the example's", f"[item {EACH} for item in {names.source(models)}]", len(models)
    yield like_first("that are all equal", {})
    yield like_first("that each come twice", all_fresh("i // 2"))
    yield like_first("in falling order", all_fresh("i"), f"{EACH}[::-1]")
    if leaves[1:]:
        firsts = {type(value): value for _, _, value in reversed(leaves)}
        chain = {path: fresh(firsts[type(value)], names, f"i + {at}") for at, (path, _, value) in enumerate(leaves)}
        yield like_first("that each lead to the next, in a chain", chain)
        ring = {path: text.replace("i + 1", "(i + 1) % n", 1) for path, text in chain.items()}
        yield like_first("that each lead to the next, in a ring", ring)
        for path, label, value in leaves[:_MOST_FIELDS]:
            yield like_first(f"that differ only in {label}", {path: fresh(value, names)})
            others = {other: text for other, text in all_fresh("i").items() if other != path}
            yield like_first(f"that are alike only in {label}", others)
    for path, label, value in leaves[:_MOST_FIELDS]:
        wrong = "i" if isinstance(value, str) else "'x{}'.format(i)"
        yield like_first(f"with the wrong type{label and ' in '}{label}", all_fresh("i") | {path: wrong})


def copies(models: Sequence[object], names: Names, keep_repeated: bool) -> tuple[str, int]:
    """`n` copies of all the models. Values that are equal in the example are equal within each copy."""
    leaves = [(path, value) for path, _, value in leaves_of(list(models))]
    stride = 10 ** len(str(max([0, *(value for _, value in leaves if type(value) is int and value < _SMALL)])))
    changes = {path: source for path, value in leaves if (source := fresh(value, names, stride=stride))}
    if keep_repeated:
        seen = [(path[1:], source) for path, source in changes.items()]
        repeated = {field for field, source in seen if seen.count((field, source)) > 1}
        changes = {path: source for path, source in changes.items() if path[1:] not in repeated}
    return f"[item {EACH} for item in {names.source(list(models), changes)}]", len(models)


def fresh_rows(models: Sequence[object], count: int, keep_repeated: bool = True) -> list[object]:
    """So many more like `models`, with new values. A field that repeats among those may keep its own."""
    names = Names()
    source, scale = copies(models, names, keep_repeated)
    rows: list[object] = eval(compile(source, __file__, "eval"), names.objects | {"n": -(-count // scale)})
    return rows[:count]


def item_ways(whole: Collection, names: Names) -> Iterator[Way]:
    own = names.source(whole.items)
    if whole.items:
        for words, added, scale in added_items(whole.items, names):
            yield Way(words, whole.build(f"{own} + {added}"), whole.unit, scale)
    elif whole.unit != "rows":
        yield Way("that all differ", whole.build(f"[{'(i, i)' if whole.unit == 'keys' else 'i'} {EACH}]"), whole.unit)


def nested_ways(value: object, names: Names, path: Path = ()) -> Iterator[Way]:
    """A value that holds one like itself, as a tree does, is put in that place again and again."""
    inner = functools.reduce(lambda whole, at: parts_of(whole)[at][1], path, value)
    if path and type(inner) is type(value) and parts_of(inner):
        wrap = f"lambda inner, i: {names.source(value, {path: 'inner'})}"
        yield Way("of nesting", f"{names.name(functools.reduce)}({wrap}, range(n), {names.source(inner)})", "levels")
    elif len(path) < 2:
        for at in range(len(parts_of(inner)[:_MOST_FIELDS])):
            yield from nested_ways(value, names, (*path, at))
