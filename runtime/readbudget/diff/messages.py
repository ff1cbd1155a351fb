"""What `diff` tells the pytest process of a side, and what that says in return. Both go through files."""

from pathlib import Path
from typing import Literal, NamedTuple

from readbudget.budgets.tolerance import Tolerance
from readbudget.interpreter.redirecting import Redirection
from readbudget.pytest.baseline import Cost

ORDERS_VARIABLE = "READBUDGET_DIFF_ORDERS"


class Orders(NamedTuple):
    redirection: Redirection
    messages: Path
    is_base: bool
    tests: list[str] | None  # to run, in this order. With None, it only collects


class Test(NamedTuple):
    file: str  # relative to the top of the checkout
    argument: str  # what selects it, from the folder that `diff` was started in


class Ran(NamedTuple):
    name: str
    state: Literal["passed", "over budget", "failed", "skipped"]
    detail: str = ""  # a line of its error, or why it has no cost
    cost: Cost | None = None
    parts: str = ""  # its reports, packed


class Finished(NamedTuple):
    """The last message, which a process that crashed does not send."""

    tests: dict[str, Test]  # by name, in pytest's order
    errors: dict[str, str]  # a line for each file that could not be collected
    paths: list[str]  # the arguments that pytest took for files and tests
    tolerance: Tolerance
    modules: dict[str, str]  # the file of each that was imported
    installed: list[str]  # the files of an installed copy of the project
