"""One run of a pattern test: as it is written, to learn what it holds, or with more rows in its cells."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, wraps

from readbudget.errors import PatternError
from readbudget.growing.patterns.collections import Collections, Path, RowMaker, size_at
from readbudget.harness.driving.performing import PERFORMERS, AfterSettling
from readbudget.harness.driving.recording import Recorder
from readbudget.harness.driving.turn import Turn
from readbudget.measurement.model import Problem
from readbudget.reactive.engine.state import Engine
from readbudget.reactive.engine.transactions import Transaction
from readbudget.reactive.store import Root, peek, preview
from readbudget.reactive.ui.controls import Controls, visible_text
from readbudget.reactive.ui.tree import PageNode

_NOTHING_GREW = (
    "Nothing could be grown: no cell that the test makes holds a collection with a row to copy. "
    "Put a row in one, or give the test a size as a parameter and sweep that."
)
_ROWS_WENT = (
    "An earlier step took all the new rows away. "
    "Start the test with the rows in the cell, and replace or clear them only in its last step."
)

_Use = tuple[int, str, int]  # a participant, a target, and how many times they have used it
Marks = list[set[str]]
"""What tells a control from its namesakes: the rows that it was built for, then the words around it, nearest first."""


@dataclass
class Rehearsal:
    """What a test did as it is written."""

    collections: Collections = field(default_factory=Collections)
    controls: dict[_Use, Marks] = field(default_factory=dict)


class PatternRun:
    """It performs a test's steps for the driver. With a `size` of 0, it fills in `rehearsal`."""

    def __init__(self, recorder: Recorder, rehearsal: Rehearsal, size: int, make_rows: RowMaker) -> None:
        self._rehearsal, self._size, self._make_rows = rehearsal, size, make_rows
        self._roots: dict[Path, Root] = {}
        self._seen: Counter[object] = Counter()
        self.grown: list[Path] = []
        self.lost: dict[Path, str] = {}  # each collection whose new rows went, and the first step that was without them
        self._test = recorder.test
        recorder.cluster.make_root = self._make_root

    def _make_root(self, engine: Engine, name: str, value: object, store: Callable[[object], Root]) -> Root:
        is_own = type(engine.attempt) is Transaction  # a computed may make a cell for each row, so those do not grow
        self._seen[engine, name] += is_own
        path, collections = ((name, self._seen[engine, name] if is_own else 0),), self._rehearsal.collections
        if self._size and is_own:
            value = collections.enlarged(path, value, self._make_rows, self._size, self.grown)
        root = self._roots[path] = store(value)
        if not self._size:
            collections.note(path, peek(root.value))
        return root

    def __call__(self, turn: Turn) -> AfterSettling | None:
        kind, for_free = turn.step.kind, turn.script.for_free
        if not self._size:
            for_free(self._note_cells)
        if kind == "assertion":
            for_free(partial(_run_unjudged, turn))
            return None
        for_free(partial(self._check_rows, turn))
        if kind in ("click", "fill"):
            turn = replace(turn, step=replace(turn.step, nth=for_free(partial(self._nth, turn))))
        return PERFORMERS[kind](turn)

    def _note_cells(self) -> None:
        for path, root in self._roots.items():
            self._rehearsal.collections.note(path, peek(root.value))

    def _check_rows(self, turn: Turn) -> None:
        """A step that follows `rows.set([...])` would look constant."""
        outermost = {path: None for path in self.grown if not self._rehearsal.collections.is_in_a_row(path)}
        for path in outermost:
            if path not in self.lost and size_at(self._roots[path[:1]], path[1:]) < self._size // 4:
                self.lost[path] = turn.recorder.collector.interval.name
                if len(self.lost) == len(outermost):
                    turn.problems.append(Problem("error", _ROWS_WENT))

    def _nth(self, turn: Turn) -> int | None:
        controls, target = Controls.of(turn.engine), turn.step.subject
        self._seen[turn.engine.participant, target] += 1
        use = turn.engine.participant, target, self._seen[turn.engine.participant, target]
        if not self._size:
            with suppress(PatternError):  # the step will say so
                self._rehearsal.controls[use] = _marks_of(controls.find(target, turn.step.nth), {})
        elif use in self._rehearsal.controls and (namesakes := controls.called(target)):
            return _most_like(self._rehearsal.controls[use], namesakes)
        return turn.step.nth

    def finish(self) -> None:
        if not self._size:
            self._note_cells()
        elif not self.grown and self._test.finished:
            self._test.intervals[0].shares[0].problems.append(Problem("error", _NOTHING_GREW))


def _run_unjudged(turn: Turn) -> None:
    """An assertion's answer and its own reads are dropped. It still runs, since it may be all that needs a computed."""

    @wraps(turn.step.subject)
    def unjudged() -> bool:
        with suppress(Exception):
            turn.step.subject()
        turn.engine.accesses = 0
        return True

    PERFORMERS["assertion"](replace(turn, step=replace(turn.step, subject=unjudged)))


def _marks_of(control: PageNode, known: dict[PageNode, set[str]]) -> Marks:
    """`known` has the words of the nodes that earlier calls have read."""
    assert control.element is not None
    for node in control.ancestors():
        if node not in known:
            values = (preview(child.props["value"]) for child in (node, *node.children[:20]) if "value" in child.props)
            known[node] = {*visible_text(node).split(), *values}
    return [set(map(preview, control.element.records)), *(known[node] for node in control.ancestors())]


def _most_like(original: Marks, controls: list[PageNode]) -> int:
    """Its place among those of the new rows. Of any that cannot be told apart, the middle is nearest the old rows."""
    known: dict[PageNode, set[str]] = {}
    differences = [[len(a ^ b) for a, b in zip(original, _marks_of(each, known), strict=False)] for each in controls]
    least = min(differences)
    alike = [at for at, each in enumerate(differences) if each == least]
    return alike[len(alike) // 2]
