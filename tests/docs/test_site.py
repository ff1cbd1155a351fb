"""The site's settings, on a project of one page. `make docs` builds the real one."""

import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"

PAGE = """
# A page

A [link](https://example.com/linked) is fine.

![](https://example.com/image.png)

<script src="//example.com/script.js"></script>
<div style="background: url('https://example.com/background.png')"></div>
"""


def test_the_build_fails_if_a_page_loads_anything_from_another_host(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text(PAGE)
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", "-c", DOCS, tmp_path, tmp_path / ".site"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1, done.stderr
    loaded = sorted(line.partition("example.com/")[2].split()[0] for line in done.stderr.splitlines())
    assert loaded == ["background.png", "image.png", "script.js"]
