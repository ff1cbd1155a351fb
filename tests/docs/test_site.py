"""The site's settings, on a project of one page. `make docs` builds the real one."""

import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"

PAGE = """
# A page

A [link](https://example.com/linked) is fine.

![A chart](https://example.com/image.png)

<script src="//example.com/script.js"></script>
<div style="background: url('https://example.com/background.png')"></div>
"""


def warnings_of(page, folder):
    """The warnings of a build that fails."""
    (folder / "docs").mkdir()
    (folder / "docs" / "index.md").write_text(page)
    (folder / "docs" / "chart.svg").write_text("<svg/>")
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", "-c", DOCS, folder, folder / ".site"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1, done.stderr
    return done.stderr.splitlines()


def test_the_build_fails_if_a_page_loads_anything_from_another_host(tmp_path):
    loaded = sorted(line.partition("example.com/")[2].split()[0] for line in warnings_of(PAGE, tmp_path))
    assert loaded == ["background.png", "image.png", "script.js"]


def test_the_build_fails_if_an_image_has_no_alt_text(tmp_path):
    [warning] = warnings_of("# A page\n\n![Two rising lines](chart.svg)\n\n![](chart.svg)\n", tmp_path)
    assert "index.md" in warning
    assert "no alt text" in warning
