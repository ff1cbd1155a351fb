"""Races against other reactive libraries, and against plain Python."""

import sys

from kits import Observ, Ours, Plain, graph_peers, race
from timing import duration, table
from workloads import GRAPHS, SCANS, rescan

EDITS = 15


def _row(name, size, timings, field="edit"):
    times = {kit: getattr(timing, field) for kit, timing in timings.items()}
    ours, off = times.pop("ours"), times.pop("off")
    peers = [
        f"{duration(time)} ({time / ours:.2g}x)" if time < 99 * ours else f"{duration(time)} ({time / ours:.0f}x)"
        for time in times.values()
    ]
    return name, f"{size:,}", duration(ours), f"{ours / off:.2f}", *peers


def _races(title, workloads, peers, more=lambda kits: ()):
    kits = {"ours": Ours(), "off": Ours(accounting=False), **peers}

    def rows():
        for name, (workload, *sizes) in workloads.items():
            for size in sizes:
                yield _row(name, size, race(kits, workload(size), EDITS))
        yield from more(kits)

    table(title, ["work", "size", "readbudget", "on / off", *peers], rows())


def scans(workloads=SCANS):
    def storing(kits):
        for size in (1000, 100_000) if workloads is SCANS else ():
            yield _row("store and scan once", size, race(kits, rescan(size), 1, rounds=3), "build")

    _races("Data reads", workloads, {"observ": Observ(), "plain Python": Plain()}, storing)


def graphs(workloads=GRAPHS):
    sys.setrecursionlimit(10_000)  # for the peers' deep chains
    _races("Graph updates", workloads, graph_peers())
