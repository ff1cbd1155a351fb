"""Which control on the page is the same as one that was there before some UI was built again.

A node stands for a place, and may show one record now and another later. So an event is addressed to an identity,
which goes with what the control acts on. Where that is in doubt, the control is a new one.
"""

import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from types import FunctionType
from typing import NamedTuple

from readbudget.interpreter.contents import enclosed_by
from readbudget.measurement.sites import innermost
from readbudget.reactive.operators.coordinator import RowReaction
from readbudget.reactive.patterns.cells import Cell
from readbudget.reactive.patterns.handlers import Handler
from readbudget.reactive.store import Indexed, fingerprint, is_node, peek_rows
from readbudget.reactive.ui.elements import Binding, Choice, Element, runs_around
from readbudget.reactive.ui.tree import Identity, Items, PageNode, submitted_by


class Identities:
    def __init__(self) -> None:
        self.by_number: dict[int, Identity] = {}
        self._numbers = itertools.count(1)
        # Since the last `match`:
        self._released: dict[int, Identity] = {}
        self._new: dict[int, Identity] = {}

    def renew(self, node: PageNode) -> None:
        """`node` has new props. Unless it is just the control that it was, it gets a new identity until `match`."""
        assert node.element is not None
        old, props = node.identity, node.props
        form = submitted_by(node) if node.kind in ("button", "form") else None
        handlers = props.get("on_click"), props.get("on_change"), form and form.props.get("on_submit")
        if old and old.element is node.element and old.kind == node.kind and _prints(old.handlers) == _prints(handlers):
            return
        self.release(node)
        if node.kind:
            new = node.identity = Identity(next(self._numbers), node, node.kind, node.element, handlers)
            self.by_number[new.number] = self._new[new.number] = new

    def release(self, node: PageNode) -> None:
        if (old := node.identity) is not None:
            node.identity = None
            del self.by_number[old.number]
            if self._new.pop(old.number, None) is None:
                self._released[old.number] = old

    def match(self) -> list[PageNode]:
        """Give each released identity to the new control that is the same one. Returns the nodes of those."""
        _note_what_rows_read(self._new.values())
        pairs = []
        for olds, news in _alike(self._released.values(), self._new.values(), _what_it_does):
            pairs += _paired(olds, news)
        for old, new in pairs:
            del self._released[old.number], self._new[new.number]
        for olds, news in _alike(self._released.values(), self._new.values(), _what_it_is_for):
            alone = len(olds) == len(news) == 1
            if alone and not (olds[0].looks_inside or news[0].looks_inside):
                pairs.append((olds[0], news[0]))
            elif len(olds) == len(news):  # had a loop made more or fewer, an index might have moved on
                for same in _alike(olds, news, _what_it_holds):
                    pairs += [(old, new) for old, new in _paired(*same) if _items_stay(old, new, alone)]
        self._released, self._new = {}, {}
        for old, new in pairs:
            del self.by_number[new.number]
            if new.element is not old.element and old.entered.keys() & new.element.props.keys():
                old.entered = {}  # the pattern has given the value anew
            old.node, old.element, old.handlers = new.node, new.element, new.handlers
            old.looks_inside, old.lists, old.does = new.looks_inside, new.lists, new.does
            self.by_number[old.number] = old.node.identity = old
        return [old.node for old, _ in pairs]


def _note_what_rows_read(controls: Iterable[Identity]) -> None:
    lists: dict[int, Items] = {}  # by the id of each, since many rows may read one

    def items_in(rows: Indexed) -> Items:
        if id(rows) not in lists:
            lists[id(rows)] = Items(tuple(map(fingerprint, peek_rows(rows))))
        return lists[id(rows)]

    noted: dict[object, tuple[bool, tuple[Items, ...]]] = {}  # by the run, since one may build many controls
    for control in controls:
        if (element := control.element).records and not _bound(control):
            if element.builder not in noted:
                read = {id(each): each for each in _containers_read(element)}
                inside = bool(read.keys() - map(id, element.records))
                noted[element.builder] = inside, tuple([items_in(n) for n in read.values() if isinstance(n, Indexed)])
            control.looks_inside, control.lists = noted[element.builder]


def _containers_read(control: Element) -> Iterator[object]:
    for run in runs_around(control):
        yield from (source.node for source in run.sources if is_node(source.node))
        if type(run) is RowReaction:
            return


def _items_stay(old: Identity, new: Identity, alone: bool) -> bool:
    """Whether an index still means the item that it did. A box changes its own item, and a lone button may add one."""
    is_box = old.kind in ("text", "number")
    return len(old.lists) == len(new.lists) and all(
        (alone or len(before.prints) == len(now.prints)) and (is_box or _starts_with(now, before))
        for before, now in zip(old.lists, new.lists, strict=True)
    )


@functools.lru_cache(maxsize=8)  # only for speed
def _starts_with(items: Items, start: Items) -> bool:
    return items.prints[: len(start.prints)] == start.prints


class _Alike(NamedTuple):
    olds: list[Identity]
    news: list[Identity]


def _alike(olds: Collection[Identity], news: Collection[Identity], key: Callable[[Identity], Hashable]) -> list[_Alike]:
    """The old and the new controls of each key but None."""
    groups: dict[Hashable, _Alike] = {}
    for old in olds if news else ():
        if (shared := key(old)) is not None:
            groups.setdefault(shared, _Alike([], [])).olds.append(old)
    for new in news if groups else ():
        if group := groups.get(key(new)):
            group.news.append(new)
    return [group for group in groups.values() if group.news]


def _paired(olds: list[Identity], news: list[Identity]) -> list[tuple[Identity, Identity]]:
    """Those that share a node go together, and the rest in order."""
    at = {new.node: new for new in news}
    staying = {old: at.pop(old.node) for old in olds if old.node in at}
    return [*staying.items(), *zip((old for old in olds if old not in staying), at.values(), strict=False)]


def _what_it_does(control: Identity) -> Hashable:
    """Equal for controls that have the same records, bound value and handlers."""
    if control.does is None:
        bound = _bound(control)
        acts = bound or control.handlers != (None, None, None)
        control.does = _subject(control, bound), _prints(control.handlers) if acts else control.element
    return control.does


def _what_it_is_for(control: Identity) -> Hashable:
    """As `_what_it_does`, but a handler may have been made anew. None if nothing else says what the control acts on."""
    if bound := _bound(control):
        return _subject(control, bound)
    return (_subject(control, None), tuple(map(_code, control.handlers))) if control.element.records else None


def _what_it_holds(control: Identity) -> Hashable:
    """The values that its handlers were made with."""
    held: list[object] = []
    for function in map(_function, control.handlers):
        if isinstance(function, functools.partial):
            held += [*function.args, *function.keywords.values()]
            function = function.func
        if isinstance(function, FunctionType):
            held += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            held += enclosed_by(function).values()
        else:
            held.append(function)
    return tuple(_code(each) if isinstance(each, FunctionType | Handler) else fingerprint(each) for each in held)


class _Bound(NamedTuple):
    target: Hashable
    is_field: bool
    option: Hashable  # a radio button's


def _bound(control: Identity) -> _Bound | None:
    """The cell or field that the control writes to, if any."""
    bound = control.element.props.get("checked" if control.kind in ("checkbox", "radio") else "value")
    if bound is None:  # only for speed
        return None
    bound, option = (bound.held, fingerprint(bound.option)) if type(bound) is Choice else (bound, None)
    if type(bound) is Binding:
        return _Bound(bound.field, True, option)
    return _Bound(id(bound), False, option) if type(bound) is Cell else None


def _subject(control: Identity, bound: _Bound | None) -> Hashable:
    records = control.element.records
    is_needed = records and not (bound and bound.is_field)  # a field says whose it is
    return control.element.tag, control.kind, _prints(records) if is_needed else (), bound


def _code(given: object) -> Hashable:
    function = innermost(_function(given))
    return id(getattr(function, "__code__", type(function)))


def _function(given: object) -> object:
    return given.function if type(given) is Handler else given


def _prints(values: Iterable[object]) -> tuple[Hashable, ...]:
    """The first case is only for speed."""
    return tuple([id(v) if v is None or type(v) is FunctionType else fingerprint(_function(v)) for v in values])
