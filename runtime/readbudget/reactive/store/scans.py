"""Dependencies in bulk, for a run that reads a great many rows.

Each node has a table, by key, of what a read of that key must do. A *private* table holds a source for each key that
has been read. That takes more memory than the row does, and longer to make than the read.

So rows that have been read alike use one *shared* table, which lists the scans that have read each key. It holds
*moves*: a move takes a row on to the table in which one more key has been read. A scan of a million rows then makes a
few moves and no sources. A row gets a private table when any other kind of run reads it.
"""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple
from weakref import ref

from readbudget.reactive.tracking import SHARED, Meter, Place, Source

SourceTable = dict[Hashable, Any]
Readers = dict[Hashable, tuple["Scan", ...]]

READERS = object()
"""The key of a table's `Readers`. A private table keeps those of the shared one that its row last had."""

# A move takes as long to make as some hundred reads do, so rows that are too unlike each other are not scanned.
_FREE_MOVES, _MOST_MOVES, _MOST_KEYS, _MOST_READERS = 8, 1024, 256, 16
_READS_PER_MOVE = 200
_SOON, _LATE = 32, 4096  # how many sources a run reads before it begins to scan
_NEVER = 1 << 62

_FEW_SOURCES = 64
_MOST_SOURCES = object()  # the key of the size at which a private table is next cleared of sources that nothing reads


class KeySource(Source):
    """The source of one key, or else a move. They are one class so that a read always meets the same class."""

    __slots__ = ("after", "paid", "taken")

    after: SourceTable | None  # where a move leads
    taken: int  # how often, for reads that are counted by the meter
    paid: int  # how often, for one access each. The scan hands these to the meter at its end, which is quicker.


def _key_source(node: object, document: Place, after: SourceTable | None) -> KeySource:
    source = KeySource()
    source.stamp = source.observers = None
    source.node, source.document, source.after = node, document, after
    return source


UNKNOWN = _key_source(None, Place("", writable=False), {})
"""Stands for a key that a table lacks. It looks like another run's move, so a read that meets it calls `new_source`."""


class _Move(NamedTuple):
    before: SourceTable
    source: KeySource


class Scan(Source):
    """All that one run has read of one document's shared rows. It lasts until that run is run again, or ends."""

    __slots__ = ("doubled", "meter", "moves", "number", "paid_off", "run", "siblings", "tables")

    def __init__(self, meter: Meter, document: Place) -> None:
        self.siblings: Iterable[Scan] = meter.deferred().scans.values()  # the run's scans, one for each document
        self.paid_off = False  # it served enough reads to be worth its moves
        self.meter, self.number = meter, meter.stamp
        self.run = ref(meter.attempt)  # rows must not keep alive a computed that nothing else refers to
        self.stamp, self.node, self.document = None, self, document
        self.moves: dict[tuple[int, Hashable], _Move] = {}  # by the id of the table that each leaves, and the key
        self.tables: dict[Hashable, SourceTable] = {}  # by their readers, so that rows that were read apart can join up
        self.doubled: list[Source] = []  # sources made during the run for keys that it had scanned
        # So that the run is known to read this document. It is one source for good, or every rerun would be rewired.
        document.scanned = document.scanned or _key_source(document, document, None)
        meter.note(document.scanned)

    @property
    def observers(self) -> Any:
        return self.run()

    @property
    def live(self) -> bool:
        run = self.run()
        return run is not None and run.number is self.number

    def _size(self) -> int:
        return sum(move.taken + move.paid for table, move in self.moves.values() if move.after is not table)

    def move(self, table: SourceTable, key: Hashable) -> KeySource | None:
        """The move from a shared `table` for a read of `key`. None if the row had better have a private table."""
        if (id(table), key) not in self.moves:
            made = len(self.moves)
            if made >= _MOST_MOVES or (made >= _FREE_MOVES and made >= _FREE_MOVES + self._size() // 2):
                return None
            after = self._after(table, key)
            if after is None:
                return None
            move = _key_source(None, self.document, after)
            move.stamp, move.taken, move.paid = self.number, 0, 0
            self.moves[id(table), key] = _Move(table, move)
        move = table[key] = self.moves[id(table), key].source  # a scan inside this one may have put its own there
        return move

    def _after(self, table: SourceTable, key: Hashable) -> SourceTable | None:
        before: Readers = table.get(READERS, {})
        if self in before.get(key, ()):
            return table
        readers = {name: live for name, scans in before.items() if (live := tuple([s for s in scans if s.live]))}
        readers[key] = (*readers.get(key, ()), self)
        if len(readers) > _MOST_KEYS or len(readers[key]) > _MOST_READERS:
            return None
        return self.tables.setdefault(frozenset(readers.items()), {SHARED: True, READERS: readers})

    def close(self) -> int:
        """The run's body is over. Returns how many dependencies it has besides the sources that it read."""
        run, size = self.observers, self._size()
        self.paid_off = size >= _READS_PER_MOVE * len(self.moves)
        run.scan_after = _SOON if any(scan.paid_off for scan in self.siblings) else _LATE
        for (_, key), (table, move) in self.moves.items():
            self.meter.accesses += move.paid
            if table.get(key) is move:
                del table[key]  # or each table would keep every later one alive
        doubled = len(set(self.doubled).intersection(self.meter.reads)) if self.doubled else 0
        self.moves, self.tables, self.doubled, self.siblings = {}, {}, [], ()
        return size - doubled - 1  # `document.scanned` is no dependency


def is_own_run(meter: Meter) -> bool:
    """Whether a reaction is reading for its own record, so that it can be counted in bulk. Line mode cannot."""
    run = meter.attempt
    return meter.stamp is run.number and hasattr(run, "scan_after") and not meter.counts_lines


def new_source(node: Any, key: Hashable) -> KeySource:
    """A move or a source, for a read of a `key` that the node's table has nothing for."""
    table, meter, place = node._sources_, node._meter_, node._place_
    if SHARED in table:
        long_run = len(meter.reads) >= getattr(meter.attempt, "scan_after", _NEVER) + node._scan_delay_
        if long_run and is_own_run(meter) and not place.shared:  # conflicts between participants need single sources
            scans = meter.deferred().scans
            scan = scans.get(place.document) or scans.setdefault(place.document, Scan(meter, place.document))
            if move := scan.move(table, key):
                return move  # type: ignore[no-any-return]
        table = node._sources_ = {READERS: table[READERS]} if READERS in table else {}
    elif len(table) > _FEW_SOURCES and len(table) > table.get(_MOST_SOURCES, 0):
        table[_MOST_SOURCES] = _NEVER
        meter.crowded.append(table)
    source = table[key] = KeySource()  # `_key_source` written out, only for speed
    source.stamp = source.observers = source.after = None
    source.node, source.document = node, place.document
    if READERS in table:
        for scan in table[READERS].get(key, ()):
            if scan.moves:
                scan.doubled.append(source)
    return source


def drop_unread_sources(meter: Meter) -> None:
    """Between transactions. Keys that are data come and go, and each would otherwise leave its source behind."""
    while meter.crowded:
        table = meter.crowded.pop()
        for key in [key for key, source in table.items() if type(source) is KeySource and source.observers is None]:
            del table[key]
        table[_MOST_SOURCES] = 2 * len(table)


def sources_of(table: SourceTable, key: Hashable) -> list[Source]:
    """All that stands for `key` of a node with this table."""
    source = table.get(key, UNKNOWN)
    found: list[Source] = [source] if source.after is None else []
    if READERS in table:
        found += [scan for scan in table[READERS].get(key, ()) if scan.live]
    return found


def keys_read(table: SourceTable, noted: set[Source]) -> list[Hashable]:
    """The keys of a node with this table that any of these sources or scans stands for."""
    keys = [key for key, source in table.items() if type(source) is KeySource and source in noted]
    return keys + [key for key, scans in table.get(READERS, {}).items() if not noted.isdisjoint(scans)]
