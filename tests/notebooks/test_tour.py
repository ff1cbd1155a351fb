"""Each notebook runs from the top in a new kernel, and its saved outputs are what it gives today.

`make notebooks` saves the outputs instead of comparing them.
"""

import html
import itertools
import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
TOUR = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"
# A time, the size that `grow` reached in that time, and the version of Python in a baseline.
OF_ONE_MACHINE = re.compile(
    r"(?<![\w.])[\d.,]+ (m?s|minutes?|hours?|days?)\b( at [\d,]+)?|[\d,]+(?= items The grey line)|(?<=# python )3\.\d+"
)
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}

each_notebook = pytest.mark.parametrize("path", TOUR, ids=lambda path: path.stem)


def executed(path):
    """The notebook with new outputs, less what belongs to one kernel or one machine."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, timeout=300, record_timing=False, store_widget_state=False, coalesce_streams=True)
    client.execute(cwd=path.parent)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Libraries write notices there, as matplotlib does when it builds its font cache.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            # A slow call leaves a blank where its progress was.
            cell.outputs = [output for output in cell.outputs if output.get("data", {}).get("text/plain") != ""]
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET, None)
    return notebook


def words_of(output):
    """What an output says, without what differs between machines: pixels, styles, spacing, times and the Python."""
    said = {}
    for kind, content in output.get("data", {"text/plain": output.get("text", "")}).items():
        if kind == "text/html":
            content = html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", content, flags=re.DOTALL))
        said[kind] = "" if kind.startswith("image/") else OF_ONE_MACHINE.sub("", " ".join(content.split()))
    return said


def outputs_of(notebook):
    return [(cell.id, words_of(output)) for cell in notebook.cells for output in cell.get("outputs", ())]


@each_notebook
def test_it_runs_and_its_saved_outputs_are_current(path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")  # one notebook runs pytest, which fits its output to the terminal
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the other plugins take a second to load
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_readbudget")
    notebook = executed(path)
    if os.environ.get("READBUDGET_REFRESH_NOTEBOOKS"):
        nbformat.write(notebook, path)
    saved = nbformat.read(path, as_version=4)
    assert outputs_of(saved) == outputs_of(notebook), "The saved outputs are out of date. Run `make notebooks`."


@each_notebook
def test_it_reads_well_without_a_kernel(path):
    notebook = nbformat.read(path, as_version=4)
    assert notebook.metadata == METADATA, "Run `make notebooks`."
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert outputs
    for output in outputs:
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        assert WIDGET not in output.get("data", {})
        said = " ".join(words_of(output).values())
        for folder in (ROOT, sys.prefix, tempfile.gettempdir()):
            assert f"{folder}/" not in said
        assert not re.search(r"0x[0-9a-f]{6}|ipykernel_|site-packages|\b[HV]Box\(", said)


@each_notebook
def test_each_count_in_the_prose_is_one_that_the_notebook_shows(path):
    notebook = nbformat.read(path, as_version=4)
    prose = " ".join(word for cell in notebook.cells if cell.cell_type == "markdown" for word in cell.source.split())
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    shown = " ".join(code + [words["text/plain"] for _, words in outputs_of(notebook)])
    quoted = re.findall(r"(?<!about )\b(\d{3,}) accesses", prose.replace(",", ""))
    assert set(quoted) <= set(re.findall(r"\d+", shown.replace(",", "")))


def test_each_notebook_leads_to_the_next():
    assert len(TOUR) > 1
    for path, following in itertools.pairwise(TOUR):
        assert f"({following.name})" in nbformat.read(path, as_version=4).cells[-1].source
