"""The options of a run: its settings, and which tests it runs with which parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from readbudget.errors import UsageError
from readbudget.measurement.model import LIMIT_NAMES
from readbudget.measurement.progress import Watch, unwatched
from readbudget_options import Settings, flags_of, with_flag


@dataclass(frozen=True)
class Options(Settings):
    params: Mapping[str, object] = field(default_factory=dict)
    accounting: bool = True  # False measures budgeted tests only
    select: str = ""  # run only the tests whose names contain this, in any letter case
    # For the tests that state none of their own.
    expect_fail: str = with_flag("", "pass only if exactly these limits fail, as in total,per_run", "LIMITS")
    watch: Watch = unwatched

    def __post_init__(self) -> None:
        if not isinstance(self.params, Mapping):
            raise UsageError(f"params must be a dict such as {{'n': 100}}, not {self.params!r}.")
        if type(self.timeout) not in (int, float) or math.isnan(self.timeout) or self.timeout <= 0:
            raise UsageError(f"timeout must be a number of seconds above 0, not {self.timeout!r}.")
        if type(self.max_attempts) is not int or self.max_attempts < 1:
            raise UsageError(f"max_attempts must be a whole number above 0, not {self.max_attempts!r}.")
        if self.expect_fail:
            expected_limits(self.expect_fail)

    def selects(self, test: str) -> bool:
        return self.select.casefold() in test.casefold()

    def arguments(self) -> list[str]:
        """The command-line options that give the same run, apart from the choice of tests."""
        words = [word for name, value in self.params.items() for word in ("--param", f"{name}={value!r}")]
        for name, (flag, _) in flags_of(Options).items():
            value = getattr(self, name)
            if value != getattr(Options, name):
                words += [flag] if value is True else [flag, str(value)]
        return words


def expected_limits(expect_fail: object) -> tuple[str, ...]:
    """The limits that an `expect_fail` names."""
    names = {name.strip().replace("perRun", "per_run") for name in str(expect_fail).split(",")}
    if not names <= set(LIMIT_NAMES):
        raise UsageError(f'expect_fail must be limits, such as "total" or "total,per_run,runs", not {expect_fail!r}.')
    return tuple(name for name in LIMIT_NAMES if name in names)
