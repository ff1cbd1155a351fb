"""The magic in a real kernel, where an event loop is running and interrupts are signals."""

import ast
import random
import re
import time

import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat.v4 import new_code_cell, new_notebook

from ipy.notebook_samples import BUDGETS, SETUP, words
from samples import CART
from support import DEPTH

PATIENCE = 60


class Kernel:
    def __init__(self, manager, client):
        self.manager, self.client = manager, client

    def run(self, source, interrupt_on=None, delay=0):
        """The reply's content, and the messages that carry output."""
        outputs, waiting = [], [interrupt_on] if interrupt_on else []

        def collect(message):
            if message["msg_type"] not in ("status", "execute_input"):
                outputs.append({"type": message["msg_type"], **message["content"]})
                if waiting and waiting[0] in str(message["content"]):
                    waiting.clear()
                    time.sleep(delay)
                    self.manager.interrupt_kernel()

        reply = self.client.execute_interactive(source, output_hook=collect, timeout=PATIENCE, stop_on_error=False)
        return reply["content"], outputs

    def displays(self, source):
        """What it displays. Text that an interrupted cell had left unflushed may arrive meanwhile."""
        return [output for output in self.run(source)[1] if output["type"] != "stream"]

    def value(self, expression):
        reply, outputs = self.run(f"print(repr({expression}))")
        assert reply["status"] == "ok", reply
        return ast.literal_eval("".join(output["text"] for output in outputs if output["name"] == "stdout"))


@pytest.fixture(scope="module")
def kernel():
    manager, client = start_new_kernel(extra_arguments=["--HistoryManager.enabled=False"])
    try:
        made = Kernel(manager, client)
        made.run(SETUP + "\nimport asyncio, gc, sys, threading, time")
        yield made
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_one_output_and_the_report_as_the_cells_value(kernel):
    reply, [output] = kernel.run("%%patterntest -o report\n" + CART)
    assert reply["status"] == "ok" and set(output["data"]) == {"text/html", "text/plain"}
    assert kernel.value("_ is report")


def test_a_failure_is_the_report_and_then_one_line(kernel):
    reply, [shown, error] = kernel.run("%%patterntest\n" + BUDGETS + CART)
    assert reply["status"] == "error" and shown["data"]["text/plain"].startswith("FAILED cart")
    assert error["traceback"] == ["FAILED cart: 1 of 4 limits exceeded"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = 1\ndef broken(:\n    pass", ["SyntaxError", "line 3"]),
        ("x = [\n1,", ["SyntaxError", "line 2"]),
        ("@patterntest\ndef t():\n    yield step.assertion(lambda: missing)", ["NameError", "line 4"]),
        ("@patterntest\ndef t():\n    c = cell(1)\n    effect(lambda: c.set(2))\n    yield step.settle()", ["line 5"]),
        ("x = 1", ["No tests"]),
    ],
)
def test_bad_input_names_the_cells_own_line(kernel, body, expected):
    reply, [shown, error] = kernel.run("%%patterntest\n" + body)
    text = shown["data"]["text/plain"]
    assert reply["status"] == "error" and len(error["traceback"]) == 1
    assert all(part in text for part in expected), text
    assert ".py" not in text and len(text.splitlines()) < 20


def test_async_handlers_run_inside_the_kernels_loop(kernel):
    reply, _ = kernel.run("""%%patterntest
@patterntest
def later():
    count = cell(0)
    @handler
    async def bump():
        await asyncio.sleep(0.01)
        await edit_with_retry(lambda: count.set(count.get() + 1))
    yield step.action(bump)
    yield step.assertion(lambda: count.get() == 1)
""")
    assert reply["status"] == "ok"
    assert kernel.run("await asyncio.sleep(0)")[0]["status"] == "ok"


SPINS = """
    @computed
    def spin():
        while True: pass
    yield step.render(h("p", spin))
"""
WAITS = """
    @handler
    async def wait():
        await asyncio.gather(asyncio.Event().wait(), asyncio.sleep(1e6))
    yield step.action(wait)
"""
SPINS_IN_A_TASK = """
    @handler
    async def spin():
        await asyncio.sleep(0)
        while True: pass
    yield step.action(spin)
"""
ALIVE = """(
    threading.active_count(),
    sum(
        issubclass(type(each), asyncio.Task) and not each.done() and "readbudget" in type(each.get_loop()).__module__
        for each in gc.get_objects()
    ),
)"""


@pytest.fixture
def early_progress(kernel):
    succeeds(kernel, "from readbudget.measurement import progress", "usual = progress._QUIET_SECONDS")
    succeeds(kernel, "progress._QUIET_SECONDS = 0.1")
    yield
    succeeds(kernel, "progress._QUIET_SECONDS = usual")


@pytest.mark.parametrize("body", [SPINS, WAITS, SPINS_IN_A_TASK], ids=["computed", "await", "task"])
def test_an_interrupt_stops_endless_work_and_leaves_nothing(kernel, early_progress, body):
    before = kernel.value(ALIVE)
    reply, outputs = kernel.run("%%patterntest\n@patterntest\ndef endless():" + body, "Running endless, step 1")
    assert reply["ename"] == "KeyboardInterrupt" and len(reply["traceback"]) == 1
    assert re.search(r"stopped in endless, step 1 \w+, at line \d+", reply["traceback"][0])
    assert ("yield step.action(wait)" if body is WAITS else "while True: pass") in reply["traceback"][0]
    assert outputs[-2]["data"]["text/plain"] == "Stopped."
    threads, tasks = kernel.value(ALIVE)
    assert threads <= before[0] and tasks == 0
    assert kernel.run("%%patterntest\n" + CART)[0]["status"] == "ok"


ENDLESS_STEPS = """%%patterntest -o report
@patterntest
def endless():
    count = cell(0)
    doubled = computed(lambda: 2 * count.get())
    @handler
    {kind} bump():
        {body}
    mount(h("p", doubled))
    yield step.settle()
    print("going", flush=True)
    while True:
        yield step.action(bump)
"""
ENDLESS = {
    "steps": ENDLESS_STEPS.format(kind="def", body="count.set(count.get() + 1)"),
    "async steps": ENDLESS_STEPS.format(kind="async def", body="await asyncio.sleep(0)"),
}
SETTINGS = "(sys.getrecursionlimit(), repr(sys.get_asyncgen_hooks()), gc.isenabled(), gc.get_threshold())"


@pytest.mark.parametrize("kind", ENDLESS)
def test_every_interrupt_stops_the_run_says_where_and_keeps_no_report(kernel, kind):
    before, chance = kernel.value(SETTINGS), random.Random(0)
    for _ in range(10 * DEPTH):
        assert kernel.run("%%patterntest -o report\n" + CART)[0]["status"] == "ok"
        reply, _ = kernel.run(ENDLESS[kind], "going", delay=chance.uniform(0, 0.02))
        assert reply["ename"] == "KeyboardInterrupt", reply
        assert re.search(r"stopped in endless, step \d+( bump)?, at line \d+, in \S+: \S", reply["traceback"][0])
        assert kernel.value(f"('report' in globals(), {SETTINGS})") == (False, before)


def test_an_interrupt_names_another_cell(kernel):
    defined, _ = kernel.run("def spin():\n    while print('going', flush=True) or time.sleep(9): pass")
    reply, _ = kernel.run("%%patterntest\n@patterntest\ndef calls():\n    yield step.assertion(spin)", "going", 0.3)
    assert f"calls, step 1 spin, at Cell In[{defined['execution_count']}], line 2, in spin: while" in reply["evalue"]


def test_code_in_a_later_cell_changes_the_saved_copy_of_a_tuner():
    sources = SETUP, "%%patterntest --no-raise -o r\n" + BUDGETS + CART, "tuner = tune(r)\ntuner", "tuner.fit.click()"
    notebook = NotebookClient(new_notebook(cells=list(map(new_code_cell, sources))), timeout=PATIENCE).execute()
    _, copy = notebook.cells[2].outputs
    assert all("PASSED" in shown and "304 / 335" in words(shown) for shown in copy.data.values())


@pytest.mark.parametrize(
    "call", ["measure(nap, [1])", "sweep(nap, args=lambda n: ([n],), n=[1])", "run(patterntest(lambda: nap(0) or []))"]
)
def test_a_slow_call_of_the_api_shows_progress_and_then_clears_it(kernel, call):
    first, *_, last = kernel.displays(f"nap = lambda _: time.sleep(1.6)\nresult = {call}")
    assert first["data"]["text/plain"].startswith("Running")
    assert (last["type"], last["data"]["text/plain"]) == ("update_display_data", "")


def test_showing_progress_adds_nothing_to_a_count(kernel):
    first, *_ = kernel.displays("nap = lambda seconds: time.sleep(seconds)\nslow = measure(nap, 2)")
    assert first["data"]["text/plain"].startswith("Running")
    assert kernel.value("str(slow)") == kernel.value("str(measure(nap, 0))")


def test_suggest_excuses_no_failure_where_no_cell_can_be_rewritten():
    cells = [new_code_cell(source) for source in (SETUP, "%%patterntest --suggest\n" + BUDGETS + CART)]
    with pytest.raises(CellExecutionError, match="1 of 4 limits exceeded"):
        NotebookClient(new_notebook(cells=cells), timeout=PATIENCE).execute()


def test_the_report_takes_the_place_of_the_progress_line(kernel):
    first, *_, last = kernel.displays(
        "%%patterntest\n@patterntest\ndef slow():\n    time.sleep(2)\n    yield step.settle()"
    )
    assert first["type"] == "display_data" and first["data"]["text/plain"].startswith("Running slow, initialization")
    assert last["type"] == "update_display_data" and last["transient"] == first["transient"]
    assert last["data"]["text/plain"].startswith("PASSED slow")


def test_a_hundred_runs_keep_their_reports_and_no_data(kernel):
    cell = "%%patterntest --param n=500\n" + CART
    blocks = "(gc.collect(), sys.getallocatedblocks())[1]"
    for _ in range(10):
        kernel.run(cell)
    before = kernel.value(blocks)
    for _ in range(100):
        assert kernel.run(cell)[0]["status"] == "ok"
    # One run's rows take over a thousand blocks. What stays is its report, in IPython's `Out`.
    assert (kernel.value(blocks) - before) / 100 < 300


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("Report.load('bank.py')", "UsageError"),
        ("plot(5)", "UsageError"),
        ("measure(len, []).judge({'stpes': {}})", "DeclarationError"),
    ],
)
def test_a_misuse_of_the_api_shows_only_the_users_lines(kernel, line, name):
    reply, [error] = kernel.run(f"def mine():\n    {line}\nmine()")
    shown = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error["traceback"]))
    assert reply["ename"] == name and f"{name}: {reply['evalue']}" in shown
    assert f"> 2     {line}" in shown and "> 3 mine()" in shown and "File " not in shown


# `%%measure` and `await`

SCAN = "scan = lambda items: [each for each in items]\n"
TOTAL = "int(report.intervals['total'].sum())"


def succeeds(kernel, *sources):
    for source in sources:
        reply, outputs = kernel.run(source)
        assert reply["status"] == "ok", reply
    return outputs


def test_a_measured_cell_shares_the_kernels_loop_with_the_cells_around_it(kernel):
    *_, shown = succeeds(
        kernel,
        SCAN + "queue = asyncio.Queue()\nfeeder = asyncio.get_running_loop().call_later(0.2, queue.put_nowait, 500)",
        """%%measure -o report
async def work(n):
    await asyncio.sleep(0)
    return len(scan(range(n)))
n, later = await queue.get(), asyncio.create_task(asyncio.sleep(0.1, "done"))
await asyncio.gather(asyncio.create_task(work(n)), asyncio.to_thread(lambda: len(scan(range(n)))))""",
    )
    assert shown["data"]["text/plain"] == "[500, 500]" and 1000 <= kernel.value(TOTAL) < 1050
    assert kernel.value("await later") == "done"


def test_an_earlier_task_is_neither_charged_nor_named(kernel):
    busy = """async def busy():
    for _ in (each for each in range(10**9)):
        await asyncio.sleep(0.001, scan(range(99)))"""
    cell = "%%measure --total 110 -o report\nscan(range(100))\nawait asyncio.sleep(0.1)"
    succeeds(kernel, SCAN + busy, cell)
    alone = kernel.value(TOTAL)
    succeeds(kernel, "task = asyncio.create_task(busy())", cell, "assert task.cancel()")
    assert kernel.value(TOTAL) == alone


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("await asyncio.Event().wait()", "line 6, in <module>: await asyncio.Event().wait()"),
        ("await spin()", "line 3, in spin: while True: pass"),
        ("await asyncio.wait([asyncio.create_task(spin())])", "line 6, in <module>: await asyncio.wait("),
    ],
)
def test_an_interrupt_names_the_line_of_a_cell_that_awaits(kernel, line, place):
    cell = """%%measure -o report
async def spin():
    while True: pass
await asyncio.sleep(0)
print("going", flush=True)
"""
    reply, _ = kernel.run(cell + line, "going", 0.3)
    assert reply["ename"] == "KeyboardInterrupt" and place in reply["traceback"][0], reply
    assert kernel.value("'report' in globals()") is False
    succeeds(kernel, "%%measure\nawait asyncio.sleep(0)")


def test_a_cancelled_task_is_no_interrupt(kernel):
    reply, _ = kernel.run("%%measure\ntask = asyncio.create_task(asyncio.sleep(9))\ntask.cancel()\nawait task")
    assert reply["ename"] == "CancelledError"


@pytest.mark.parametrize("setting", ["all", "last", "last_expr", "none", "last_expr_or_assign"])
def test_a_measured_cell_shows_the_values_that_it_would_unmeasured(kernel, setting):
    def values(cell):
        return [each["data"]["text/plain"] for each in succeeds(kernel, cell) if each["type"] == "execute_result"]

    try:
        succeeds(kernel, f"get_ipython().ast_node_interactivity = {setting!r}")
        for cell in "1\n2", "1\nx = 2", "1\nfor i in 2, 3:\n    i", "1\n2;", "x = await asyncio.sleep(0, 1)\nx += 1":
            assert values("%%measure\n" + cell) == values(cell), cell
    finally:
        kernel.run("get_ipython().ast_node_interactivity = 'last_expr'")
