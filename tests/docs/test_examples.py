"""The ```python blocks of each page run, top to bottom, and the tests that they define pass.

A page is one file, or one notebook if a block starts with `%`. A test that the page's own code goes on to use, as in
`run(cart)`, is left to that code, since it may be meant to fail.
"""

import ast
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

import front_page

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs").glob("*.md"))


class Block(NamedTuple):
    line: int
    code: str

    @property
    def is_magic(self):
        return self.code.startswith("%")

    @property
    def tree(self):
        return ast.parse("" if self.is_magic else self.code)


def blocks_of(markdown):
    fences = [token for token in MarkdownIt().parse(markdown) if token.type == "fence"]
    for fence in fences:
        language = fence.info.removeprefix("{code-block}").strip()
        assert fence.info == "python" or not language.startswith(("py", "ipy")), f"```{fence.info} would not be run."
    return [Block(fence.map[0] + 2, fence.content) for fence in fences if fence.info == "python"]


def is_pattern_test(function):
    return any("patterntest" in ast.unparse(decorator) for decorator in function.decorator_list)


def left_to_run(blocks):
    """The test functions that plain blocks define and no block uses."""
    trees = [block.tree for block in blocks]
    used = {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}
    functions = [node for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef)]
    tests = [each for each in functions if is_pattern_test(each) or each.name.startswith("test_")]
    tests = [each for each in tests if each.name not in used]
    assert len({each.name for each in tests}) == len(tests), "A test is redefined, so its first version never runs."
    return tests


def run_as_file(blocks, folder):
    source = ""
    for block in blocks:  # padded, so that a traceback has the page's line numbers
        source += "\n" * (block.line - 1 - source.count("\n")) + block.code
    (folder / "example.py").write_text(source, encoding="utf-8")
    tests = [f"example.py::{function.name}" for function in left_to_run(blocks)]
    arguments = ["-m", "pytest", "-q", "-p", "pytest_readbudget", *tests] if tests else ["example.py"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # the other plugins take a second to load
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr


def run_as_notebook(blocks, folder):
    calls = [
        f"import readbudget; readbudget.run({each.name}).check()" if is_pattern_test(each) else f"{each.name}()"
        for each in left_to_run(blocks)
    ]
    cells = [nbformat.v4.new_code_cell(code) for code in (*(block.code for block in blocks), *calls)]
    client = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300, shutdown_kernel="immediate")
    return client.execute(cwd=folder)


def run_page(markdown, folder):
    blocks = blocks_of(markdown)
    (run_as_notebook if any(block.is_magic for block in blocks) else run_as_file)(blocks, folder)


@pytest.mark.parametrize(
    "page", [each for each in PAGES if blocks_of(each.read_text(encoding="utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    run_page(page.read_text(encoding="utf-8"), tmp_path)


FRONT_PAGE_SHOWS = ["total 104 > limit 50", "biconnected.py:368 is quadratic", "10,200 accesses", ""]


@pytest.mark.parametrize(
    ("cells", "shown"), list(zip(front_page.examples(), FRONT_PAGE_SHOWS, strict=True)), ids=FRONT_PAGE_SHOWS
)
def test_each_example_of_the_front_page_runs_alone_in_a_new_notebook(cells, shown, tmp_path):
    notebook = run_as_notebook([Block(1, code) for code in cells], tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    assert shown in " ".join(output.get("data", {}).get("text/plain", "") for output in outputs)


OVER_BUDGET = """
from readbudget import cell, patterntest, step
read_budgets = {"steps": {"total": 0}}

@patterntest
def greedy():
    count = cell(1)
    yield step.assertion(lambda: count.get() == 1)
"""


@pytest.mark.parametrize(
    ("blocks", "said"),
    [
        (["x = 1\n", "assert x == 2, 'shared'\n"], "AssertionError: shared"),
        ([OVER_BUDGET], "total 1 > limit 0"),
        (["%load_ext readbudget_ipy\n", OVER_BUDGET], "total 1 > limit 0"),
    ],
    ids=["a statement", "a test in a file", "a test in a notebook"],
)
def test_a_broken_example_is_caught(blocks, said, tmp_path):
    with pytest.raises((AssertionError, CellExecutionError), match=said):
        run_page("".join(f"```python\n{code}```\n" for code in blocks), tmp_path)
