"""Races against other reactive libraries, and against plain Python."""

import sys

from kits import Observ, Ours, Plain, graph_peers, race
from other_workloads import OTHER_GRAPHS, OTHER_SCANS, RANDOM_LAYERS
from timing import duration, table
from workloads import GRAPHS, LAYERS, SCANS, rescan

EDITS = 15


def _ratio(ratio):
    return f"{ratio:.2g}x" if ratio < 9.95 else f"{ratio:,.0f}x"


def _row(name, size, timings, field="edit"):
    times = {kit: getattr(timing, field) for kit, timing in timings.items()}
    ours, off = times.pop("ours"), times.pop("off")
    peers = [f"{duration(time)} ({_ratio(time / ours)})" for time in times.values()]
    return name, f"{size:,}", duration(ours), f"{ours / off:.2f}", *peers


def _races(title, workloads, peers, more=lambda kits: ()):
    kits = {"ours": Ours(), "off": Ours(accounting=False), **peers}

    def rows():
        for name, (workload, *sizes) in workloads.items():
            for size in sizes:
                yield _row(name, size, race(kits, workload(size), EDITS))
        yield from more(kits)

    table(title, ["work", "size", "readbudget", "on / off", *peers], rows())


def scans():
    def storing(kits):
        for size in (1000, 100_000):
            yield _row("store and scan once", size, race(kits, rescan(size), 1, rounds=3), "build")

    _races("Data reads", SCANS | OTHER_SCANS, {"observ": Observ(), "plain Python": Plain()}, storing)


def graphs():
    sys.setrecursionlimit(10_000)  # for the peers' deep chains
    _races("Graph updates", GRAPHS | OTHER_GRAPHS, graph_peers())
    # reaktiv takes minutes on these.
    _races("Layered graphs, by width", LAYERS | RANDOM_LAYERS, {"observ": Observ()})
