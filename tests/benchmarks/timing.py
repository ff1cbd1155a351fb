"""Clocks, memory and tables for the benchmarks."""

import gc
import multiprocessing
import resource
import statistics
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter


def once(fn):
    began = perf_counter()
    fn()
    return perf_counter() - began


def median(fn, times=7):
    """After one call to warm up."""
    fn()
    gc.collect()
    return statistics.median(once(fn) for _ in range(times))


def peak_megabytes():
    """Of this process, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(fn, *args):
    """Call `fn` in a new process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(fn, *args).result()


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def table(title, header, rows):
    """Print Markdown, a row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
