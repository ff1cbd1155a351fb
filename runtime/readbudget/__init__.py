"""Exact read counts, and budgets that fail a test, for Python code over data."""

from readbudget.analysis.compare.comparison import compare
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
from readbudget.harness.marking import patterntest
from readbudget.harness.measuring import measure
from readbudget.harness.running import run
from readbudget.harness.steps import Step, step
from readbudget.harness.sweeps import sweep
from readbudget.measurement.model import Attempt
from readbudget.reactive.patterns.cells import Cell, cell, shared
from readbudget.reactive.patterns.fetching import fetch
from readbudget.reactive.patterns.handlers import Handler, edit_with_retry, handler
from readbudget.reactive.patterns.reactive import computed, effect, untracked
from readbudget.reactive.patterns.readable import Computed, Readable
from readbudget.reactive.patterns.resources import resource
from readbudget.reactive.patterns.runtime import Runtime
from readbudget.reactive.patterns.ui import Element, h, mount, text
from readbudget.reactive.store.leaves import opaque
from readbudget.reactive.store.snapshot import snapshot
from readbudget.report.report import BudgetExceeded, Report

__all__ = [
    "Abort",
    "Attempt",
    "BudgetExceeded",
    "Cell",
    "Computed",
    "ConflictError",
    "CycleError",
    "DeclarationError",
    "Element",
    "FetchError",
    "Handler",
    "NotSettled",
    "PatternError",
    "Readable",
    "Report",
    "Runtime",
    "Step",
    "UnstorableError",
    "UsageError",
    "cell",
    "compare",
    "computed",
    "edit_with_retry",
    "effect",
    "fetch",
    "h",
    "handler",
    "measure",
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
