"""Short pieces of code, made into functions that have source, so that they can be counted."""

import itertools
import linecache
import textwrap

from readbudget import measure
from readbudget.plain.counting import Count

IMPORTS = """
import array, bisect, collections, copy, dataclasses, functools, heapq, io, itertools, json, logging, math, operator
import pickle, random, re, struct, types, typing
from collections import Counter, OrderedDict, defaultdict, deque
import numpy as np, pandas as pd, polars as pl
"""
_numbers = itertools.count()


def function_of(code, setup="", parameters=""):
    """A function whose body is `code`, in a new module that has run `setup`. An expression is returned."""
    try:
        compile(code, "", "eval")
        code = f"return {code}"
    except SyntaxError:
        pass
    source = f"{IMPORTS}{textwrap.dedent(setup)}\ndef snippet({parameters}):\n{textwrap.indent(code, '    ')}\n"
    filename = f"snippet_{next(_numbers)}.py"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    module = {"__name__": __name__}
    exec(compile(source, filename, "exec"), module)
    return module["snippet"]


def calls_of(fn):
    with Count() as count:
        fn()
    return count.counts.calls - 1  # its own start


def accesses_of(fn, *args, **options):
    report = measure(fn, *args, read_budget={"total": 10**12}, **options)  # a budget fails on what is not counted
    return int(report.attempts["accesses"].sum())
