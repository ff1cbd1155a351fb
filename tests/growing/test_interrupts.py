import os
import signal
import subprocess
import sys
import time

import pytest

SHOP = """
import pathlib, tempfile

def spin(rows):
    folder = pathlib.Path(tempfile.gettempdir())
    while folder.name.startswith("readbudget-grow-"):
        (folder / "started").touch()
"""
TESTS = """
import shop
from readbudget import patterntest

def test_spin():
    shop.spin([1])

@patterntest
def spinning():
    return shop.spin([1]) or []
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("readbudget sweep test_shop.py --grow", "nterrupted"),
        ("pytest -p pytest_readbudget -k test_spin --readbudget-grow", "Not reached: 1 function"),
    ],
)
def test_an_interrupt_ends_the_workers(tmp_path, command, said):
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / "test_shop.py").write_text(TESTS)
    with subprocess.Popen(
        [sys.executable, "-m", *command.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("readbudget-grow-*/started")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    assert said in out and "Traceback" not in out
    assert not list(tmp_path.glob("readbudget-grow-*"))  # which is removed once its worker has ended
