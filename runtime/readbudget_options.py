"""The settings of a run, declared once. `run`, the command line, the magic and pytest all take theirs from here.

This is outside the package because every pytest run needs it, and most of them need nothing else of readbudget.
"""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

T = TypeVar("T")


def with_flag(default: T, summary: str, metavar: str = "", **more: Any) -> T:
    """A dataclass field that is also a flag. One that takes a value has a `metavar`; `more` goes to argparse."""
    kind = {"metavar": metavar, "type": type(default), "default": default} if metavar else {"action": "store_true"}
    return field(default=default, metadata={"help": summary, **kind, **more})


def flags_of(cls: type, prefix: str = "--") -> dict[str, tuple[str, dict[str, Any]]]:
    """For each field of `cls` that has a flag, the flag and the keywords for `add_argument`."""
    return {
        each.name: (prefix + each.name.replace("_", "-"), dict(each.metadata)) for each in fields(cls) if each.metadata
    }


@dataclass(frozen=True, kw_only=True)
class Settings:
    lines: bool = with_flag(False, "count the accesses of each source line")
    check_idempotency: bool = with_flag(False, "rerun computeds, and fail if a result differs")
    allow_network: bool = with_flag(False, "let fetch reach URLs that have no mock")
    timeout: float = with_flag(60, "how long to wait for async work (default %(default)s)", "SECONDS", type=float)
    max_attempts: int = with_flag(2_000_000, "stop an interval after this many attempts (default %(default)s)", "N")


def is_our_marker(name: str) -> bool:
    """Whether it is pytest's `read_budget` marker. A misspelling is ours too, since pytest would only warn of it."""
    return name.lower().replace("_", "") in ("readbudget", "readbudgets")
