"""Draw catch.png. Run this in this folder with httpx 0.23.3 installed, and then again with httpx 0.24.0.

Both are older than the httpx that readbudget asks for, which pip warns about. Only `fetch` uses it.
"""

import tempfile
from pathlib import Path

import httpx
from matplotlib.figure import Figure

from readbudget import Sweep, sweep

RELEASES = {"0.23.3": "#c0392b", "0.24.0": "#1f6fb2"}


def count_lines(text):
    return len(list(httpx.Response(200, text=text).iter_lines()))


def saved(release):
    return Path(tempfile.gettempdir()) / f"sweep-of-httpx-{release}.json"


sizes = range(1000, 10_001, 1000)
sweep(count_lines, args=lambda n: ("a line of some text\n" * n,), n=list(sizes)).save(saved(httpx.__version__))

if all(saved(release).exists() for release in RELEASES):
    figure = Figure(figsize=(5.6, 3), dpi=120, layout="constrained")
    axes = figure.subplots()
    for release, colour in RELEASES.items():
        result = Sweep.load(saved(release))
        totals = result.frame["total"].tolist()
        axes.plot(sizes, totals, "o-", color=colour, markersize=4, clip_on=False)
        words = f"httpx {release}: {result.growth['growth'].iloc[-1]}\n{totals[-1]:,} accesses"
        axes.annotate(words, (sizes[-1], totals[-1]), (-12, 8), textcoords="offset points", ha="right", color=colour)
    axes.set(xlabel="lines in the response", ylabel="accesses, in millions", ylim=(0, 20e6), xlim=(0, 10_300))
    axes.set_yticks(range(0, 20_000_001, 5_000_000), ["0", "5", "10", "15", "20"])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig("catch.png")
