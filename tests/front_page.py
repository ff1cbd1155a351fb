"""The README's examples, for their test and their pictures."""

import itertools
from pathlib import Path

from markdown_it import MarkdownIt


def examples(page=Path(__file__).parents[1] / "README.md"):
    """The notebook cells of each: Python blocks with nothing between them."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    runs = itertools.groupby(tokens, key=lambda token: token.info == "python")
    return [[token.content.strip() for token in run] for is_code, run in runs if is_code]
