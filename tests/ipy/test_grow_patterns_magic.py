from ipy.notebook_samples import execute

SEARCH = """
@patterntest
def search():
    lines = cell([{"id": 1}])
    yield step.action(handler(lambda: next(line for line in lines.get() if line["id"] == 1).update(qty=5)))
"""


def test_a_grown_cell_fails_above_its_bound_and_shows_what_grew(shell):
    source = f"%%patterntest --grow --at-most constant --only steps\nfrom readbudget import *\n{SEARCH}"
    result, shown = execute(shell, source)
    assert "is linear, which is above constant" in str(result.error_in_exec)
    assert "by n new rows: lines." in shown[-1]["text/plain"]
