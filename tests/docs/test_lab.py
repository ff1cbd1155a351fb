"""The tour in JupyterLab, started as `make lab` starts it."""

import re
import shutil
from pathlib import Path

import nbformat
from playwright.sync_api import expect

from ipy.jupyter_lab import browsing, running_server

ROOT = Path(__file__).parents[2]


def links_to_the_manual():
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        for cell in nbformat.read(path, as_version=4).cells:
            yield from ((path, page) for page in re.findall(r"\]\(\.\./(docs/[\w/-]+\.md)", cell.source))


def test_a_link_from_the_tour_opens_the_manual_as_a_rendered_page(tmp_path):
    for folder in ("docs", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("_build"))
    [arguments] = re.findall(r"/jupyter lab (.*)", (ROOT / "Makefile").read_text(encoding="utf-8"))
    notebook, page = next(links_to_the_manual())
    title = (ROOT / page).read_text(encoding="utf-8").splitlines()[0].lstrip("# ").replace("`", "")

    with running_server(tmp_path, *arguments.split()) as server, browsing(server) as lab:
        _, url, token = server
        lab.page.goto(f"{url}?token={token}")
        lab.page.locator(".jp-DirListing-item", has_text=notebook.name).dblclick()
        lab.page.locator(f'.jp-Notebook a[href*="{page}"]').first.click()
        expect(lab.page.locator(".jp-MarkdownViewer h1")).to_contain_text(title)

        lab.command("docmanager:open", path="docs/guard-a-function.md", factory="Markdown Preview")
        lab.page.locator(".jp-MarkdownViewer:visible").get_by_role("link", name="installed").click()
        expect(lab.page.locator(".jp-MarkdownViewer:visible")).to_contain_text("pip install . pytest")


def test_no_page_links_to_one_that_only_sphinx_can_show():
    pages = {path: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
    assert [path.name for path, text in pages.items() if "(index.md" in text] == []
