"""What the site's settings add to its pages, and what they refuse."""

import subprocess
import sys
from pathlib import Path

from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]

PAGE = """
# A page

A [link](https://example.com/linked) is fine.

![A chart](https://example.com/image.png)

![](chart.svg)

<script src="//example.com/script.js"></script>
<div style="background: url('https://example.com/background.png')"></div>
"""


def test_the_build_fails_for_an_image_with_no_alt_text_and_for_anything_loaded_from_another_host(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "index.md").write_text(PAGE)
    (tmp_path / "docs" / "chart.svg").write_text("<svg/>")
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", "-c", ROOT / "docs"]
    done = subprocess.run([*command, tmp_path, tmp_path / ".site"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 1, done.stderr
    undescribed, *outside = done.stderr.splitlines()
    assert "index.md" in undescribed
    assert "no alt text" in undescribed
    loaded = sorted(line.partition("example.com/")[2].split()[0] for line in outside)
    assert loaded == ["background.png", "image.png", "script.js"]


def page_at(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def test_each_notebook_can_be_downloaded_with_the_modules_that_it_imports(site):
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        page = page_at(site / "notebooks" / f"{notebook.stem}.html")
        files = [site / "notebooks" / link["href"] for link in page.select("a[download]")]
        offered = {file.name: file.read_bytes() for file in files}
        assert offered[notebook.name] == notebook.read_bytes()
        imported = {f"{name.text}.py" for name in page.select(".cell_input .nn")}
        assert {name for name in imported if (notebook.parent / name).exists()} <= set(offered), notebook.name


def test_the_site_links_to_the_repository_that_built_it(site, repository):
    workflow = (ROOT / ".github/workflows/pages.yml").read_text(encoding="utf-8")
    assert "READBUDGET_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}" in workflow
    for name in ("index", "install"):
        page = page_at(site / "docs" / f"{name}.html")
        assert page.article.find("a", href=repository), name
        assert page.footer.find("a", href=repository), name
