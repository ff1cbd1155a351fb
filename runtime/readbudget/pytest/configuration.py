"""What the command line and pytest's configuration file ask of the plugin."""

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

import pytest

from readbudget.budgets.tolerance import Tolerance
from readbudget.errors import UsageError
from readbudget.harness.options import Options
from readbudget.plain.scope import scope_of
from readbudget_options import Settings, flags_of


class Configuration:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.updating = bool(config.getoption("readbudget_update"))
        self.baseline = self._baseline()
        tolerance = self._setting("tolerance")
        self.tolerance = Tolerance() if tolerance is None else Tolerance.parse(tolerance)
        self.libraries = frozenset((self._setting("libraries") or "").replace(",", " ").split())
        scope_of(self.libraries)  # which checks the names
        self.report: Path | None = None
        if (report := config.getoption("readbudget_json")) is not None:
            from readbudget.report.saved import check_target

            check_target(report, "--readbudget-json")  # pytest takes the next word, even if it names a test to run
            self.report = config.invocation_params.dir / Path(report).expanduser()
        self.shows_costs = any(config.getoption(f"readbudget_{name}") for name in ("accounting", "lines"))
        self.shows_all: bool = config.getoption("verbose", 0) > 1
        # Wording a diagnostic takes longer than many tests do, so one that passed gets it only if it will be seen.
        self.shows_passes = self.shows_costs or not set(config.getoption("reportchars", "")).isdisjoint("PA")
        self.options()  # which checks them

    def _setting(self, name: str) -> str | None:
        """The command line's value, or else the configuration file's."""
        given: str | None = self.config.getoption(f"readbudget_{name}")
        if given is not None:
            return given
        value = self.config.getini(f"readbudget_{name}")
        return (value if isinstance(value, str) else " ".join(value)) or None

    def _baseline(self) -> Path | None:
        config, given = self.config, self._setting("baseline")
        if not given:
            if given == "" or self.updating or config.getoption("readbudget_tolerance") is not None:
                raise UsageError("Name the baseline's file, as in --readbudget-baseline=reads.txt.")
            return None
        typed = [*map(str, config.invocation_params.args), *shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))]
        is_configured = config.getoption("readbudget_baseline") is None or (
            _names_a_baseline(config.getini("addopts")) and not _names_a_baseline(typed)
        )
        folder = config.inipath.parent if config.inipath and is_configured else config.invocation_params.dir
        return folder / Path(given).expanduser()

    def options(self, params: Mapping[str, object] = {}) -> Options:
        """Those of a pattern test."""
        given = {name: self.config.getoption(f"readbudget_{name}") for name in flags_of(Settings)}
        return Options(params, bool(self.baseline or self.report or self.config.option.readbudget_accounting), **given)

    def relative(self, path: str | os.PathLike[str]) -> str:
        """`path` as it would be typed where pytest was started."""
        folder = self.config.invocation_params.dir
        return os.path.relpath(path, folder) if os.path.splitdrive(path)[0] == folder.drive else os.fspath(path)


def _names_a_baseline(words: Iterable[str]) -> bool:
    return any(word.partition("=")[0] == "--readbudget-baseline" for word in words)
