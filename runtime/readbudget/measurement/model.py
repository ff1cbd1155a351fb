"""What a run measured. Numbers and text only, so that a measurement keeps no runtime alive."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from readbudget.measurement.counters import CounterName, Counts
from readbudget.measurement.names import safe_name
from readbudget.measurement.records import AttemptLog

Kind = Literal[
    "instantiate",
    "descriptor",
    "preflight",
    "event",
    "edit",
    "computed",
    "effect",
    "render",
    "assertion",
    "coordinator",
    "row",
    "call",
    "callback",
]
PER_RUN_KINDS: frozenset[Kind] = frozenset(
    {"computed", "effect", "render", "assertion", "coordinator", "row", "call", "callback"}
)

IntervalKind = Literal["initialization", "action", "assertion", "render", "settle", "call", "click", "fill", "teardown"]
LimitName = Literal["total", "per_run", "runs", "calls", "queries"]
LIMIT_NAMES: tuple[LimitName, ...] = get_args(LimitName)
ProblemKind = Literal["assertion", "error", "declaration", "incomplete"]


def source_label(file: str, line: int) -> str:
    """`cart.py:13` for a file, `line 13` for the cell under test, and nothing for code without source."""
    if not line:
        return ""
    return f"{file}:{line}" if file else f"line {line}"


class Action(NamedTuple):
    """A piece of code that the runtime runs. All runs of one function, under one name, are one action."""

    name: str
    kind: Kind
    file: str  # a bare file name; empty for the cell under test
    line: int  # 0 when there is no source
    code: str  # the function's text, from `line` on
    column: int = 0  # where that text ends, which tells two lambdas on a line apart; 0 without a function of its own

    @property
    def definition(self) -> "Action":
        """What `runs` goes by. It is the same for one function under any name."""
        return self._replace(name="") if self.column else self

    @property
    def source(self) -> str:
        return source_label(self.file, self.line)


class Attempt(NamedTuple):
    """The record of one transaction, as a subscriber gets it."""

    attempt: int
    parent: int | None
    action: str
    source: str
    kind: Kind
    outcome: str
    retry: int
    accesses: int
    body_accesses: int
    link_hops: int
    documents: int
    dependencies: int
    cause: str
    changed: bool
    seconds: float


class LineCount(NamedTuple):
    """What one action did on one source line."""

    action: int
    file: str
    line: int
    text: str
    accesses: int
    function: str = ""  # the qualified name of the function that holds the line
    calls: int = 0
    queries: int = 0

    @property
    def counts(self) -> Counts:
        return Counts(self.accesses, self.calls, self.queries)

    def of(self, counter: CounterName) -> int:
        return self.counts.of(counter)


class PlainAttempt(NamedTuple):
    """The counts that an attempt of plain code has besides those in its record."""

    attempt: int
    calls: int
    queries: int


class Branch(NamedTuple):
    """A line in a call tree. A tree is a list of these, in which each is followed by those that it called."""

    depth: int
    file: str
    line: int
    text: str
    function: str
    library: str  # the package that holds it; empty for a line of the user's
    counts: Counts  # its own and those of all that it called. Accesses and calls are estimates


class Statement(NamedTuple):
    """The queries with one text that one line set off."""

    text: str  # with no values in it
    queries: int
    file: str
    line: int


class Uncounted(NamedTuple):
    """A function of the user's that ran, and whose accesses could not be counted."""

    name: str
    file: str
    line: int
    reason: str  # a clause, such as "it has no source"


class Limits(NamedTuple):
    """None is no limit."""

    total: int | None = None
    per_run: int | None = None
    runs: int | None = None
    calls: int | None = None
    queries: int | None = None


class Problem(NamedTuple):
    """A failure that no change of limits can undo. The message is ready to show, with the user's own frames."""

    kind: ProblemKind
    message: str


@dataclass(slots=True)
class Share:
    """One participant's part of an interval. An ordinary test has one participant, whose name is empty."""

    participant: str = ""
    attempts: AttemptLog = field(default_factory=AttemptLog)
    lines: list[LineCount] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    plain_work: list[LineCount] = field(default_factory=list)  # of a pattern under a sweep; no budget limits it
    # These are empty unless plain code was counted.
    plain_attempts: tuple[PlainAttempt, ...] = ()
    tree: tuple[Branch, ...] = ()
    statements: tuple[Statement, ...] = ()


@dataclass(slots=True)
class Interval:
    """The unit that a budget limits."""

    name: str  # "initialization", "step 1", ..., "teardown"
    kind: IntervalKind
    label: str  # empty for initialization and teardown
    shares: list[Share]
    override: Limits | None = None  # the step's own `read_budget=`
    skipped: bool = False
    incomplete: bool = False  # it never settled; one of its shares has the problem that says why
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # taken only under a sweep
    uncounted: list[Uncounted] = field(default_factory=list)
    underway: list[str] = field(default_factory=list)  # the user's functions that other threads were in at its start
    priced_libraries: list[str] = field(default_factory=list)  # those that were called, but not looked into
    other_drivers: tuple[str, ...] = ()  # the imported database drivers whose queries are not counted


@dataclass(slots=True)
class TestRun:
    """One run of one test function, or one call under `measure`."""

    __test__ = False

    name: str  # the function's name, which `read_budgets["tests"]` refers to
    variant: str = ""  # pytest's parameter id; the test is then shown as `name[variant]`
    params: dict[str, str] = field(default_factory=dict)  # the repr of each parameter given
    participants: tuple[str, ...] = ()  # empty for an ordinary test
    expect_fail: tuple[str, ...] = ()  # some of LIMIT_NAMES
    accounting: bool = True  # when False there are no attempts, and so no limit can be judged
    finished: bool = False  # every step was reached
    actions: list[Action] = field(default_factory=list)
    intervals: list[Interval] = field(default_factory=list)
    undemanded: list[int] = field(default_factory=list)  # actions: the computeds that nothing ever demanded
    unmounted: list[str] = field(default_factory=list)  # the UI that shows data and was never mounted
    lines_asked: bool = False  # plain code always has its lines counted; this shows them even if it passes

    @property
    def title(self) -> str:
        return safe_name(self.name) + (f"[{safe_name(self.variant)}]" if self.variant else "")


@dataclass(slots=True)
class Measurement:
    """The runs of the tests of one module: a file, a cell, or a call under `measure`."""

    path: str = ""  # as the user gave it; empty when there is no file
    absolute_path: str = ""  # for writing a declaration back; never shown or saved
    digest: str = ""  # SHA-256 of the file's bytes as they ran
    defined: tuple[str, ...] = ()  # every test that the module defines, selected or not
    tests: list[TestRun] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # of the module itself; its tests then did not run
    notes: list[str] = field(default_factory=list)  # shown with the verdict
    arguments: list[str] = field(default_factory=list)  # the command-line options that reproduce this run
    # What the file's `read_budgets` works out to, so that writing limits back can leave the unchanged ones alone.
    declared: dict[str, object] | None = field(default=None, compare=False)
    # Like `declared`, these serve only to change limits safely, and are never saved.
    cell_source: str = field(default="", compare=False)  # the text of the notebook cell that ran
    partly_run: tuple[str, ...] = field(default=(), compare=False)  # the tests that had a variant left out
    has_participants: bool = field(default=False, compare=False)  # some test has, whether it ran or not
