import os
import subprocess
import sys

import pytest

from samples import CART

HEADER = 'from readbudget import *\n\nread_budgets = {"steps": {"total": 50}}  # tuned\n'


@pytest.fixture
def write(tmp_path):
    """Write the cart test, with some of its text replaced, in the folder where commands run."""

    def write(name="cart.py", *changes):
        source = HEADER + CART
        for old, new in changes:
            assert old in source
            source = source.replace(old, new)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(tmp_path):
    def cli(*arguments, **environment):
        command = [sys.executable, "-m", "readbudget", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
        assert "runtime/readbudget/cli" not in done.stderr
        return done

    return cli
