import glob
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from needs import missing


@pytest.fixture(scope="session")
def postgresql():
    """How to connect to a server that listens only on a socket in a folder of its own."""
    initdb = max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=shutil.which("initdb"))
    if initdb is None:
        missing("PostgreSQL is not installed.")
    programs = Path(initdb).parent
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:  # pytest's own can be too long for a socket's path
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL}
        create = [initdb, "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8", "data"]
        subprocess.run(create, check=True, **options)
        is_ready = [programs / "pg_isready", "-h", folder, "-U", "tester", "-d", "postgres"]
        with subprocess.Popen([programs / "postgres", "-D", "data", "-F", "-h", "", "-k", folder], **options) as server:
            try:
                while subprocess.call(is_ready, **options):
                    assert server.poll() is None, "PostgreSQL did not start."
                    time.sleep(0.05)
                yield {"host": folder, "port": 5432, "user": "tester"}
            finally:
                server.send_signal(signal.SIGINT)
