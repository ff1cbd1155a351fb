"""The meter that every read goes through, and the things that a read can depend on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn, Protocol
from weakref import WeakValueDictionary

OUTSIDE_REMEDY = (
    "Do it in a computed, effect, handler or assertion; in async code, use `await edit_with_retry(fn)`. "
    "To keep data for later, take `snapshot(v)` inside the transaction."
)
SHARED = object()
"""The key that marks a table of sources as one that many rows share."""


class Source:
    """Something that a reader can depend on: a key, a dict's keys, a list, a cell or a computed.

    It has no `__init__`, and no more fields than these, because a scan makes one for each field of each row.
    """

    __slots__ = ("document", "node", "observers", "stamp")

    stamp: object  # the run that last read it, which spares a run from noting it twice
    observers: Any  # None, the only reader, or a dict of readers in the order they came
    document: "Place"
    node: Any  # the container that it is a part of, if any


class Place(Source):
    """Where containers are first stored, as `lines[*]`. The root place of a cell or computed is its document.

    An attempt that nothing can rerun notes the place of what it reads, so that it need not make a source.
    """

    __slots__ = ("_children", "_depth", "label", "scanned", "shared", "unread", "writable")

    # Keys that are data, and nesting without end, must not make places without end.
    MOST_NAMES = 64
    MOST_DEPTH = 12

    def __init__(self, label: str, *, writable: bool, shared: bool = False, parent: "Place | None" = None) -> None:
        self.stamp = self.observers = self.node = None
        self.document = parent.document if parent else self
        self.label = label
        self.writable = writable
        self.shared = shared
        # This and `scanned` are for `store/scans.py`.
        self.unread: dict[Hashable, Any] = parent.unread if parent else {SHARED: True}
        self.scanned: Source | None = None
        self._depth: int = parent._depth + 1 if parent else 0
        self._children: dict[str | None, Place] = {}

    def child(self, key: Hashable = None) -> "Place":
        """The place of the field `key`. Elements, and keys that are not names, all share one."""
        name = key if type(key) is str else None
        place = self._children.get(name)
        if place is not None:
            return place
        if self._depth >= self.MOST_DEPTH:
            return self
        if name is not None and (not name.isidentifier() or len(self._children) >= self.MOST_NAMES):
            return self.child()
        label = f"{self.label}.{name}".lstrip(".") if name else f"{self.label}[*]"
        place = self._children[name] = Place(label, writable=self.writable, shared=self.shared, parent=self)
        return place


@dataclass(slots=True, eq=False)
class Change:
    """One write to stored data. Only the store knows the kinds of change, and looks inside them."""

    node: Any  # the container, or the root of the cell, that was written


@dataclass(slots=True)
class Deferred:
    """What a body has put off until the end of its attempt. Most attempts have none."""

    inspections: dict[Hashable, Callable[[], None]] = field(default_factory=dict)  # called as the body ends
    checks: list[Callable[[], None]] = field(default_factory=list)  # called before the commit, which they may reject
    sends: list[Callable[[], object]] = field(default_factory=list)  # called once it is confirmed
    untracked: set[Place] = field(default_factory=set)  # documents that it read without depending on them
    scans: dict[Place, Any] = field(default_factory=dict)  # dependencies that the store keeps outside `reads`
    walked: dict[int, Any] = field(default_factory=dict)  # by id, the dicts whose every value it read in bulk


@dataclass(slots=True)
class Copy:
    """A plain container that an attempt wrote."""

    original: object
    node: Any  # what it was stored as
    witness: list[object]  # what it held then


class Reader(Protocol):
    """What has the meter during an attempt: a `Reaction` or a `Transaction`."""

    action: int
    number: int  # of its latest attempt
    deferred: Deferred | None

    @property
    def tracks(self) -> bool:
        """Whether it needs each dependency, or only the documents that it read."""

    @property
    def may_write(self) -> bool: ...

    @property
    def may_send(self) -> bool: ...

    def describe(self) -> str:
        """How a sentence about it starts."""


class _NoAttempt:
    """Stands in for the attempt between transactions."""

    def __init__(self) -> None:
        self.number = 0
        self.tracks = self.may_write = self.may_send = False


NO_ATTEMPT: Any = _NoAttempt()


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Meter:
    """The state of the attempt in progress. One for each runtime; it is saved and restored around nested runs.

    A read notes its source (`note`, inlined where speed matters) and then adds to `accesses`. Stored data never
    subtracts from `accesses`: line counting watches each rise.
    """

    accesses: int = 0
    hops: int = 0
    counts_lines: bool = False
    attempt: Reader = NO_ATTEMPT
    stamp: object = NO_ATTEMPT
    # Between attempts, an object that refuses each. No read then needs a check of its own.
    reads: list[Source] = field(init=False)
    unpublished: list[Change] = field(default_factory=list)  # writes whose readers are not yet marked
    published: list[Change] = field(default_factory=list)  # the open transaction's other writes
    copies: dict[int, Copy] = field(default_factory=dict)  # this attempt's, by the ids of the originals
    boxes: WeakValueDictionary[int, Any] = field(default_factory=WeakValueDictionary)  # by their opaque objects' ids
    has_boxes: bool = False  # only for speed
    crowded: list[dict[Hashable, Any]] = field(default_factory=list)  # tables that are due for `drop_unread_sources`
    writer: object = None  # the stamp of the last attempt that wrote
    writes_left: int = 0  # how much more `writer` may write before the cap stops it, in tenths of a write
    before_write: Callable[[], None] | None = None  # called before this transaction's first write
    walks: list[Callable[[], None]] = field(default_factory=list)  # what ends each walk in bulk (`store/walks.py`)
    thread: int | None = None  # the one that is doing its work, while there is any
    before_commit: list[Callable[[], None]] = field(default_factory=list)  # called once, after the next writing body

    if TYPE_CHECKING:
        raw_accesses: int = field(init=False)

    def deferred(self) -> Deferred:
        """What the attempt in progress has put off."""
        deferred = self.attempt.deferred = self.attempt.deferred or Deferred()
        return deferred

    def refuse(self, message: str) -> NoReturn:
        """Raise a PatternError, and fail the work in progress even if it is caught."""
        raise NotImplementedError

    def halt(self, message: str) -> BaseException:
        """An error that ends the whole run, whatever the user's code catches."""
        raise NotImplementedError

    def remember(self, box: Any) -> None:
        """From now on, the box's object is stored in that box wherever it is written."""
        self.boxes[id(box.content)] = box
        self.has_boxes = True

    def end_walks(self) -> None:
        """Count what they have handed over. This comes before the count is looked at, or the meter changes hands."""
        while self.walks:
            self.walks[-1]()
            self.walks.pop()  # only now, as one that a RecursionError cut short must be ended again

    def note(self, source: Source) -> None:
        if source.stamp is not self.stamp:
            self.reads.append(source)
            source.stamp = self.stamp


# The same slot under another name, for going back to an earlier count: line mode must not take that for a rise.
Meter.raw_accesses = Meter.accesses  # type: ignore[misc]
