"""Measurements built by hand, so that budgets and reports can be tested on exact counts."""

from hypothesis import strategies as st

from readbudget.budgets.declare import parse_declaration
from readbudget.measurement.model import Action, Interval, LineCount, Measurement, Problem, Share, TestRun
from readbudget.measurement.records import COLUMNS
from readbudget.report.report import Report
from support import examples

ACTIONS = [
    Action("cart.total", "computed", "", 13, "def total(): ..."),
    Action("cart.set_qty", "event", "", 17, "def set_qty(index, qty): ..."),
    Action("render", "render", "", 20, ""),
    Action("check", "assertion", "", 22, ""),
    Action("price", "row", "", 9, ""),
]
TOTAL, SET_QTY, RENDER, CHECK, PRICE = range(len(ACTIONS))
EFFECTS = [Action("server._", "callback", "app.py", line, "def _(): ...", 12) for line in (10, 20)]

quick = examples(20)


def some(**values):
    """Dicts with any of these keys."""
    return st.fixed_dictionaries({}, optional=values)


def attempt(action, accesses, **fields):
    defaults = dict.fromkeys(COLUMNS, 0) | {"cause": "", "changed": 1, "seconds": 0.001}
    return defaults | {"action": action, "accesses": accesses, "body_accesses": accesses} | fields


def share(*attempts, who="", problem=None):
    made = Share(who, problems=[Problem(*problem)] if problem else [])
    for number, each in enumerate(attempts, 1):
        made.attempts.values += (each | {"attempt": each["attempt"] or number}).values()
    return made


def interval(*shares, label="edit", kind="action", **fields):
    return Interval("", kind, label, list(shares) or [share()], **fields)


def costing(accesses, action=TOTAL, **fields):
    """An interval of one attempt."""
    return interval(share(attempt(action, accesses)), **fields)


def trial(*steps, name="cart", first=None, **fields):
    """A test's run. `first` is its initialization."""
    first = first or interval(*[share(who=who) for who in fields.get("participants", ())])
    first.name, first.kind, first.label = "initialization", "initialization", ""
    for number, step in enumerate(steps, 1):
        step.name = "teardown" if step.kind == "teardown" else f"step {number}"
    return TestRun(name, intervals=[first, *steps], **{"finished": True, "actions": list(ACTIONS)} | fields)


def report(*runs, budgets=None, **fields):
    measurement = Measurement(tests=list(runs), **{"defined": tuple(run.name for run in runs)} | fields)
    return Report(measurement, None if budgets is None else parse_declaration(budgets))


def cart(**fields):
    """Its total reads 1 + 3 * 100 = 301. So it costs 301 + 1 to render, 2 + 301 + 1 to edit, and 1 to check."""
    qty = "lines[*].qty"
    return trial(
        interval(
            share(attempt(SET_QTY, 2), attempt(TOTAL, 301, cause=qty), attempt(RENDER, 1, cause="cart.total")),
            label="set_qty",
        ),
        costing(1, CHECK, kind="assertion", label="check"),
        first=interval(share(attempt(TOTAL, 301, cause="first run"), attempt(RENDER, 1, cause="first run"))),
        **fields,
    )


def duet():
    """In step 1, alice makes 1 + 10 accesses and bob 10."""
    step = interval(share(attempt(SET_QTY, 1), attempt(TOTAL, 10), who="alice"), share(attempt(TOTAL, 10), who="bob"))
    return trial(step, name="room", participants=("alice", "bob"))


def call(budget, *callbacks, **fields):
    """A report on a call that makes 100 + 4,950 + 1 accesses in two functions, and then runs `callbacks`."""
    made = share(attempt(0, 100 + 4_950 + 1), *callbacks)
    made.lines = [
        LineCount(0, "shop.py", 4, "    for each in ids:", 100, "unique"),
        LineCount(0, "shop.py", 5, "        if each not in seen:", 4_950, "unique"),
        LineCount(0, "notebook[fmt]", 2, "    return [unique(x) for x in pages]", 1, "count.<locals>.<listcomp>"),
    ]
    actions = [Action("count", "call", "notebook[fmt]", 1, "def count(pages):\n" + made.lines[2].text, 37), *EFFECTS]
    run = TestRun(
        "count", finished=True, actions=actions, intervals=[Interval("step 1", "call", "count", [made], **fields)]
    )
    return Report(Measurement(defined=("count",), tests=[run]), budget)


def failures(judged):
    return [(failure.interval, failure.kind) for failure in judged.verdict.failures]
