import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from readbudget.files import write_atomically


def test_the_draft_of_a_killed_writer_is_cleared_by_the_next(tmp_path):
    (path := tmp_path / "r[1].json").write_bytes(b"old")
    script = (
        "import os, pathlib, sys; from readbudget.files import write_atomically; "
        "os.fsync = lambda _: os._exit(9); write_atomically(pathlib.Path(sys.argv[1]), b'lost')"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert len(list(tmp_path.iterdir())) == 2 and path.read_bytes() == b"old"
    write_atomically(path, b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_writers_at_the_same_time_all_succeed_and_one_of_them_wins_whole(tmp_path):
    contents = [bytes([number]) * 1000 for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write_atomically, [tmp_path / "r.json"] * len(contents), contents))
    [only] = tmp_path.iterdir()
    assert only.read_bytes() in contents


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_a_file_to_its_owner(tmp_path):
    (path := tmp_path / "a.py").touch(0o640)
    os.chown(path, 1234, 5678)
    write_atomically(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (1234, 5678, 0o640)
