"""Short pieces of code, made into functions that have source, so that they can be counted."""

import functools
import itertools
import linecache
import textwrap

from readbudget import measure
from readbudget.plain.counting import Count, kept_ready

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
    module = {"__name__": __name__}
    exec(_setup(setup), module)
    exec(_compiled(f"def snippet({parameters}):\n{textwrap.indent(code, '    ')}\n"), module)
    return module["snippet"]


@functools.cache
def _setup(setup):
    return _compiled(f"{IMPORTS}{textwrap.dedent(setup)}\n")


def _compiled(source):
    filename = f"snippet_{next(_numbers)}.py"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return compile(source, filename, "exec")


def calls_of(fn):
    with Count() as count:
        fn()
    return count.counts.calls - 1  # its own start


def accesses_of(fn, *args, **options):
    report = measure(fn, *args, read_budget={"total": 10**12}, **options)  # a budget fails on what is not counted
    return int(report.attempts["accesses"].sum())


def accesses_by_code(codes, setup):
    """As `accesses_of`, for many pieces of code, with the libraries made ready only once."""
    functions = {code: function_of(code, setup) for code in codes}
    with kept_ready(True):
        reports = {code: measure(fn, read_budget={"total": 10**12}, libraries=True) for code, fn in functions.items()}
    return {code: int(report.attempts["accesses"].sum()) for code, report in reports.items()}
