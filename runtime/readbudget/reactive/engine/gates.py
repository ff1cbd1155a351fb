"""Gates, which keep the time of an edit under an index from growing with the number of its lookups.

Every lookup reads its index through one gate. When the index goes stale, each lookup and all that reads it would be
marked SUSPECT and then checked, though few will have changed. So a gate with many lookups holds that mark back. Once
the index has run, the gate marks just the lookups whose keys were touched.

Until then, what is downstream of the gate looks CLEAN and may not be. Each such reaction has the gate in its `gates`,
and `stale_gate_above` is asked before it is trusted. The index therefore runs exactly when it would with no gate.
"""

from collections.abc import Callable

from readbudget.errors import CycleError
from readbudget.reactive.engine.edges import DIRTY, ENDED, mark, observers_of, rewire, set_gates
from readbudget.reactive.engine.graph import COMMITS, EFFECTS, HOLDING, ON_DEMAND, RENDERS, Reaction
from readbudget.reactive.engine.relays import Relay


class Gate(Relay):
    FEW = 32  # so few lookups are quicker to mark and check

    def __init__(self, index: Reaction, refresh_index: Callable[[], None]) -> None:
        super().__init__([index], index, self._pass_on, index.document)
        self._refresh_index = refresh_index
        self._may_hold = True
        self._most_lookups = 0
        self.touched: dict[Reaction, None] = {}  # the lookups that the index has changed since the gate last ran
        self.watchers: dict[int, dict[Reaction, None]] = {RENDERS: {}, EFFECTS: {}}  # those that are downstream

    def _pass_on(self) -> object:
        try:
            self._refresh_index()
        except BaseException as error:
            if isinstance(error, CycleError):
                self.stop_holding()
            elif self.phase == HOLDING:
                self.release()
            raise
        touched, self.touched = self.touched, {}
        if len(observers_of(self)) > self._most_lookups:
            self._drop_unread_lookups()
        if self.phase != HOLDING:
            return object()  # a new value, so that every lookup that was marked runs
        mark(touched if self.error is None else observers_of(self), "")
        return None

    def _drop_unread_lookups(self) -> None:
        for lookup in list(observers_of(self)):
            if lookup.observers is None and lookup.waiter is None:
                rewire(lookup, [])
                lookup.state = DIRTY
        if self.phase == HOLDING:  # do this again only when they have doubled, and not at each edit
            self._most_lookups = 2 * len(observers_of(self))

    def hold_if_busy(self) -> None:
        """Start to hold marks back, if there are many lookups. The gate must be CLEAN."""
        if self._may_hold and self.phase == ON_DEMAND and len(observers_of(self)) > self.FEW:
            self.phase, self.queue = HOLDING, self.engine.render_gates
            set_gates(self, self.gates | {self})

    def stop_holding(self) -> None:
        """It never holds again. Marks cannot wait in a cycle, above a validator, or above an effect that mounts UI."""
        if self.phase == HOLDING and self.state:
            self.release()
        self._may_hold, self.phase, self.queue = False, ON_DEMAND, None

    def release(self) -> None:
        """Mark every lookup, as if there were no gate."""
        mark(observers_of(self), "")

    def unmarked_watcher(self, phase: int) -> Reaction | None:
        return next((node for node in self.watchers[phase] if not node.state), None)

    def remember(self, node: Reaction) -> None:
        if node.phase == COMMITS or (node.phase == EFFECTS and node.action in self.engine.mounting_effects):
            self.stop_holding()
        elif node.phase in self.watchers:
            self.watchers[node.phase][node] = None

    def forget(self, node: Reaction) -> None:
        self.watchers.get(node.phase, {}).pop(node, None)


def is_stale(node: Reaction) -> bool:
    return bool(node.state or (node.gates and stale_gate_above(node)))


def stale_gate_above(node: Reaction) -> Gate | None:
    """For a reaction that looks CLEAN: the first stale gate that a check of its sources would come to."""
    stale = {gate for gate in node.gates if gate.state and gate.phase == HOLDING}
    if not stale:
        return None
    seen, paths = {node}, [iter(node.gated_sources())]
    while paths:
        source = next(paths[-1], None)
        if source is None:
            paths.pop()
        elif type(source) is Gate and source in stale and source.state != ENDED:
            return source
        elif source not in seen and not stale.isdisjoint(source.gates):
            seen.add(source)
            paths.append(iter(source.gated_sources()))
    for each in seen:  # they were downstream once, and are no longer
        set_gates(each, each.gates - stale)
    return None
