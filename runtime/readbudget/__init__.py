"""Exact read counts, and budgets that fail a test, for Python code over data."""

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
from readbudget.patterns.cells import Cell, cell, shared
from readbudget.patterns.fetching import fetch
from readbudget.patterns.handlers import Handler, edit_with_retry, handler
from readbudget.patterns.reactive import computed, effect, untracked
from readbudget.patterns.readable import Computed, Readable
from readbudget.patterns.resources import resource
from readbudget.patterns.runtime import Runtime
from readbudget.patterns.ui import Element, h, mount, text
from readbudget.records import Attempt
from readbudget.report.compare import compare
from readbudget.report.report import BudgetExceeded, Report
from readbudget.store.leaves import opaque
from readbudget.store.snapshot import snapshot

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
