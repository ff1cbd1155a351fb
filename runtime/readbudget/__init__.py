"""Exact read counts, and budgets that fail a test, for Python code over data."""

from importlib import import_module
from typing import TYPE_CHECKING

from readbudget.errors import (
    Abort,
    ConflictError,
    CycleError,
    DeclarationError,
    FetchError,
    NotSettled,
    PatternError,
    UnstorableError,
    UsageError,
)
from readbudget.measurement.model import Attempt
from readbudget.plain.measuring import measure, measure_async
from readbudget.report.report import BudgetExceeded, Report

if TYPE_CHECKING:
    from readbudget.analysis.compare.comparison import Comparison, compare
    from readbudget.analysis.growth.sweep import GrowthExceeded, Sweep
    from readbudget.budgets.suggest import Suggestion
    from readbudget.growing.api import grow
    from readbudget.growing.findings import Growth
    from readbudget.harness.marking import patterntest
    from readbudget.harness.running import run
    from readbudget.harness.steps import Step, step
    from readbudget.harness.sweeping.sweeps import sweep
    from readbudget.reactive.patterns.cells import Cell, cell, shared
    from readbudget.reactive.patterns.fetching import fetch
    from readbudget.reactive.patterns.handlers import Handler, edit_with_retry, handler
    from readbudget.reactive.patterns.reactive import computed, effect, untracked
    from readbudget.reactive.patterns.readable import Computed, Groups, Keys, Readable, Totals
    from readbudget.reactive.patterns.resources import Loaded, resource
    from readbudget.reactive.patterns.runtime import Runtime
    from readbudget.reactive.store import opaque, snapshot
    from readbudget.reactive.ui.elements import Element, bind, h, text
    from readbudget.reactive.ui.renders import mount
else:
    # These load on first use. A suite that only counts plain code needs none of them.
    _NAMES = {
        "analysis.compare.comparison": "Comparison compare",
        "analysis.growth.sweep": "GrowthExceeded Sweep",
        "budgets.suggest": "Suggestion",
        "growing.api": "grow",
        "growing.findings": "Growth",
        "harness.marking": "patterntest",
        "harness.running": "run",
        "harness.steps": "Step step",
        "harness.sweeping.sweeps": "sweep",
        "reactive.patterns.cells": "Cell cell shared",
        "reactive.patterns.fetching": "fetch",
        "reactive.patterns.handlers": "Handler edit_with_retry handler",
        "reactive.patterns.reactive": "computed effect untracked",
        "reactive.patterns.readable": "Computed Groups Keys Readable Totals",
        "reactive.patterns.resources": "Loaded resource",
        "reactive.patterns.runtime": "Runtime",
        "reactive.store": "opaque snapshot",
        "reactive.ui.elements": "Element bind h text",
        "reactive.ui.renders": "mount",
    }
    _HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'readbudget' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"readbudget.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return __all__


__all__ = [
    "Abort",
    "Attempt",
    "BudgetExceeded",
    "Cell",
    "Comparison",
    "Computed",
    "ConflictError",
    "CycleError",
    "DeclarationError",
    "Element",
    "FetchError",
    "Groups",
    "Growth",
    "GrowthExceeded",
    "Handler",
    "Keys",
    "Loaded",
    "NotSettled",
    "PatternError",
    "Readable",
    "Report",
    "Runtime",
    "Step",
    "Suggestion",
    "Sweep",
    "Totals",
    "UnstorableError",
    "UsageError",
    "bind",
    "cell",
    "compare",
    "computed",
    "edit_with_retry",
    "effect",
    "fetch",
    "grow",
    "h",
    "handler",
    "measure",
    "measure_async",
    "mount",
    "opaque",
    "patterntest",
    "resource",
    "run",
    "shared",
    "snapshot",
    "step",
    "sweep",
    "text",
    "untracked",
]
