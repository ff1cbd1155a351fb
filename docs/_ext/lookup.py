"""Makes a search for a name find the place that defines it, with no markup in the pages.

A name is defined by the table row that it starts, by a term of a definition list, or by its entry on the API page.
Each becomes a main entry of the index, which Sphinx's search matches whole and ranks first. Its search of the text
would drop the dashes of `--at-most`, and then ignore both words as too common.
"""

import itertools
import re

from docutils import nodes
from sphinx import addnodes

MOST_WORDS = 8  # a longer text is a description, and not a term


def names_in(node):
    """The names in a row's first cell or a term: `--json FILE` defines `--json`; `.sum(f)`, `.sum` and `sum`."""
    text, spans = node.astext(), [each.astext() for each in node.findall(nodes.literal)]
    prose = " ".join(each for each in node.findall(nodes.Text) if not isinstance(each.parent, nodes.literal))
    if not spans or set(re.findall(r"\w+", prose)) - {"and", "or"}:
        return [text] if 0 < len(text.split()) <= MOST_WORDS else []
    names = (re.split(r"[ =]" if span.startswith("-") else r"[(=]", span)[0] for span in spans)
    return list(dict.fromkeys(name for each in names for name in (each.strip(". "), each.rstrip(". ")) if name))


def definitions(doctree):
    """For each definition, the node to link to and its names."""
    for body in doctree.findall(nodes.tbody):
        yield from ((row, names_in(row[0])) for row in body)
    for term in doctree.findall(nodes.term):
        yield term, names_in(term)
    for signature in doctree.findall(addnodes.desc_signature):
        yield signature, [signature["fullname"].replace(".__getitem__", "[...]")]


def index_definitions(app, doctree):
    if not app.env.docname.startswith("docs/"):
        return
    entries = []
    for node, names in list(definitions(doctree)):
        if names and not node["ids"]:
            node["ids"].append(new_id(doctree, names[0]))
            doctree.ids[node["ids"][0]] = node
        # In an index entry, a semicolon would start a subentry.
        entries += [("single", name.replace(";", ","), node["ids"][0], "main", None) for name in names]
    doctree.append(addnodes.index(entries=entries))


def new_id(doctree, name):
    stem = nodes.make_id(f"term-{name}")
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([stem], numbered) if each not in doctree.ids)


def setup(app):
    app.connect("doctree-read", index_definitions)
    return {"parallel_read_safe": True}
