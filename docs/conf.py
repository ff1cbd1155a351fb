"""The site. Its source folder is the repository's root, so that links work both here and on a code host."""

import os
import re
import sys
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import ClassVar

from docutils import nodes
from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.token import Comment
from sphinx import addnodes
from sphinx.highlighting import lexers
from sphinx.util import logging

project = "readbudget"
release = installed_version("readbudget-ipy")
# The workflow that publishes the site sets this, so that a fork's site leads to the fork.
REPOSITORY = os.environ.get("READBUDGET_REPOSITORY")

EXTENSIONS = Path(__file__).parent / "_ext"
sys.path.insert(0, str(EXTENSIONS))

extensions = ["myst_nb", "sphinx.ext.autodoc", "lookup", "signatures"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "notebooks/*.ipynb", "CHANGELOG.md"]
exclude_patterns = [".*", "docs/_build"]
default_role = "code"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
add_module_names = False

nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_timeout = 300
nb_merge_streams = True
nb_output_stderr = "remove"  # such as matplotlib's notice on its first run
# With no kernel a widget is blank, and its scripts come from a CDN. Show its static twin instead.
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
nb_ipywidgets_js = {}

html_theme = "furo"
html_title = project
html_theme_options = {
    "footer_icons": [{"name": "Repository", "url": REPOSITORY, "html": "Repository", "class": ""}] if REPOSITORY else []
}
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_js_files = ["tables.js"]
html_search_scorer = str(EXTENSIONS / "search.js")
html_copy_source = False
html_show_copyright = False
templates_path = ["_templates"]
html_additional_pages = {"index": "to_front_page.html"}

OUTSIDE_REQUEST = re.compile(
    r"""(?:<(?!a\s)\w[^<>]*\s(?:src|srcset|href|data|poster)=|url\(|@import\s+)["']?((?:https?:)?//[^"')\s>]+)"""
)


class CellLexer(PythonLexer):
    """Python with magics. IPython's own lexer leaves the body of a `%%patterntest` cell plain."""

    tokens: ClassVar = {"root": [(r"^[%!].*$", Comment.Preproc), inherit]}


def warn_of_outside_requests(app, error):
    """A page may link to another host, but may load nothing from one."""
    for pattern in ("*.html", "*.css"):
        for path in Path(app.outdir).rglob(pattern):
            for url in OUTSIDE_REQUEST.findall(path.read_text(encoding="utf-8")):
                logging.getLogger(__name__).warning("%s loads %s from another host", path.name, url)


def warn_of_missing_alt_text(app, doctree, docname):
    """Without it, Sphinx gives a screen reader the file's name."""
    for image in doctree.findall(nodes.image):
        if not image.get("alt", "").strip():
            remedy = 'Describe it between the [ ], or for a cell\'s output in {"mystnb": {"image": {"alt": ...}}}.'
            logging.getLogger(__name__).warning("An image has no alt text. %s", remedy, location=image)


def offer_notebook(app, doctree):
    """A link under the title of each notebook, to its file."""
    path = app.env.doc2path(app.env.docname)
    if path.suffix == ".ipynb":
        link = addnodes.download_reference("", "Download this notebook", reftarget=path.name)
        doctree.next_node(nodes.section).insert(1, nodes.paragraph("", "", link))


def link_to_repository(app, *arguments):
    """On a code host, the reader of "a clone of the repository" is already there. On the site they need a link."""
    source = arguments[-1]
    if REPOSITORY:
        source[0] = source[0].replace("a clone of the repository", f"a clone of [the repository](<{REPOSITORY}>)")


def setup(app):
    lexers["python"] = lexers["ipython3"] = CellLexer()
    app.connect("source-read", link_to_repository)
    app.connect("include-read", link_to_repository)
    app.connect("doctree-read", offer_notebook, priority=400)  # before Sphinx collects the files to copy
    app.connect("doctree-resolved", warn_of_missing_alt_text)
    app.connect("build-finished", warn_of_outside_requests)
