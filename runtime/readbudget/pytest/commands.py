"""The commands that a failure gives, to be run where pytest was started."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from readbudget.pytest.configuration import Configuration


def reproduction_command(item: pytest.Item, configuration: Configuration) -> str:
    # `python -m pytest` also puts the working directory on the path, which the test's imports may need.
    program = ["python", "-m", "pytest"] if os.path.basename(sys.argv[0]) == "__main__.py" else ["pytest"]
    words = configuration.options().arguments()
    flags = [f"--readbudget-{word[2:]}" if word.startswith("--") else word for word in words]
    if configuration.baseline and item.config.getoption("readbudget_baseline"):
        flags.append(f"--readbudget-baseline={configuration.relative(configuration.baseline)}")
    return shlex.join([*program, argument_for(item, configuration), *flags, *_given(item, "tolerance", "libraries")])


def diff_command(item: pytest.Item, configuration: Configuration, baseline: Path) -> str:
    """It compares the test with the commit that last changed the baseline, since its counts are that commit's."""
    commit = shlex.join(["git", "log", "-1", "--format=%h", "--", configuration.relative(baseline)])
    return (
        f"readbudget diff $({commit}) -- {shlex.join([argument_for(item, configuration), *_given(item, 'libraries')])}"
    )


def argument_for(item: pytest.Item, configuration: Configuration) -> str:
    names = [node.name for node in item.listchain() if isinstance(node, pytest.Class | pytest.Item)]
    return "::".join([configuration.relative(item.path), *names])


def _given(item: pytest.Item, *names: str) -> list[str]:
    values = {name: item.config.getoption(f"readbudget_{name}") for name in names}
    return [f"--readbudget-{name}={value}" for name, value in values.items() if value is not None]
