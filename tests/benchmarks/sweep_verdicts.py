"""How often a sweep's verdict is wrong, on programs whose growth is known."""

import itertools

from sweep_programs import CONSTANT, LINEAR, QUADRATIC
from timing import table

from readbudget import sweep

SIZES = [10, 100, 1000], [100, 1000, 10_000]
MORE_SIZES = [100, 200, 400], [100, 300, 1000], [1000, 2000, 4000], [1000, 10_000, 100_000]
SWEEPS = 1000


def misses():
    """Quadratic programs that pass as linear."""
    table(f"Of {len(QUADRATIC)} quadratic programs", ["sizes", "pass as linear", "which"], map(_passing, SIZES))


def _passing(sizes):
    names = [name for name, (fn, args) in QUADRATIC.items() if not sweep(fn, args=args, n=sizes).why_failed("linear")]
    return sizes, len(names), ", ".join(names)


def alarms():
    """Run it on a busy machine."""
    rows = [_failing(LINEAR, "linear", SWEEPS), _failing(CONSTANT, "constant", SWEEPS // 5)]
    table("False alarms", ["programs", "sweeps", "by time", "by counts"], rows)


def _failing(programs, growth, sweeps):
    by_time, by_counts = [], set()
    cases = itertools.cycle(itertools.product(SIZES + MORE_SIZES, programs.items()))
    for sizes, (name, (fn, args)) in itertools.islice(cases, sweeps):
        if (result := sweep(fn, args=args, n=sizes)).why_failed(growth):
            (by_time.append if result.growth["uncounted_work"].any() else by_counts.add)(f"{name} at {sizes}")
    return f"{len(programs)} {growth}", sweeps, ", ".join(by_time) or 0, ", ".join(sorted(by_counts)) or 0
