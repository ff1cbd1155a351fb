import asyncio
import collections
import concurrent.futures
import contextlib
import dataclasses
import difflib
import functools
import gc
import io
import itertools
import sqlite3
import subprocess
import sys
import weakref
from unittest import mock

import cloudpickle
import jinja2
import pytest
import sortedcontainers

from readbudget import BudgetExceeded, DeclarationError, UsageError, measure, patterntest
from readbudget.interpreter.rewriting.entries import Entries
from readbudget.interpreter.rewriting.session import current_plan
from readbudget.plain import bills, draining
from readbudget.plain.counting import Count, kept_ready, nothing_counted
from support import rows


def total(report):
    return report.verdict.tests[0].intervals[0].total


def gaps(report):
    interval = report.measurement.tests[0].intervals[0]
    return [(each.name, each.reason) for each in interval.uncounted], interval.priced_libraries


def scan(items):
    return [each for each in items]  # noqa: C416


def test_the_arguments_and_the_result_are_the_real_objects():
    first, second = [], bytearray()
    assert measure(lambda a, *, b: a.append(b) or a, first, kwargs={"b": second}).value is first
    assert first[0] is second


@pytest.mark.parametrize("fn", [iter, lambda v: itertools.chain(v), lambda v: (key for key in v)])
def test_a_lazy_result_is_drained_and_paid_for(fn):
    report = measure(fn, {"a": 1, "b": 2})
    assert (report.value, total(report)) == (["a", "b"], 2)


def test_a_file_is_left_alone():
    file = io.StringIO("a\nb\n")
    assert measure(lambda: file).value is file and file.tell() == 0


def test_an_endless_result_is_refused(monkeypatch):
    monkeypatch.setattr(draining, "MOST_ITEMS", 1000)
    assert len(measure(itertools.repeat, 1, 1000).value) == 1000
    with pytest.raises(UsageError, match="more than 1,000 items"):
        measure(itertools.count)


async def later(items):
    await asyncio.sleep(0)  # 1, as for any call into the standard library's machinery
    return scan(items)


async def streamed(items):
    await asyncio.sleep(0)
    for each in items:
        yield each


@pytest.mark.parametrize("fn", [later, streamed, lambda items: later(items)])
def test_async_code_is_run_to_its_end_even_inside_a_running_loop(fn):
    async def as_in_a_notebook():
        report = measure(fn, [1, 2, 3])
        await asyncio.sleep(0)
        return report

    for report in measure(fn, [1, 2, 3]), asyncio.run(as_in_a_notebook()):
        assert (report.value, total(report)) == ([1, 2, 3], 1 + 3)


def copies(items):
    for _ in items:
        items[:2]


def test_no_read_is_lost_between_threads(monkeypatch, request):
    monkeypatch.setattr(bills, "_READINGS_AWAKE", 2)
    request.addfinalizer(functools.partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-6)
    items = list(range(20_000))
    with Count() as count, concurrent.futures.ThreadPoolExecutor(4) as pool:
        for job in [pool.submit(copies, items) for _ in range(8)]:
            while not job.done():
                assert count.total >= 0  # the counters are read, and put to sleep, while they are being charged
    assert count.total == 8 * 20_000 * 3


def test_counters_that_are_not_in_use_are_not_read():
    with kept_ready():
        for _ in range(2):
            assert total(measure(copies, [1, 2], libraries=False)) == 6
            assert __file__ in bills.awake_files
            for _ in range(bills._READINGS_AWAKE):
                measure(list, libraries=False)
            assert __file__ not in bills.awake_files


def test_a_measurement_inside_another_counts_for_both():
    def outer():
        scan([1])
        return measure(scan, [1, 2, 3], libraries=False), scan([1, 2])

    report = measure(outer)
    assert (total(report.value[0]), total(report)) == (3, 1 + 3 + 2)


def test_an_error_comes_without_our_frames():
    with pytest.raises(KeyError) as caught:
        measure(lambda row, key: row[key], {}, (1, 2))
    assert [entry.name for entry in caught.traceback[1:]] == ["measure", "<lambda>"]


@pytest.mark.parametrize(
    ("error", "fn", "budget"),
    [
        (DeclarationError, len, {"totl": 1}),
        (ZeroDivisionError, lambda v: v[0] / 0, {"total": 0}),
        (BudgetExceeded, sum, {"total": 0}),
    ],
)
def test_with_check_the_cause_is_raised_and_without_it_is_reported(error, fn, budget):
    with pytest.raises(error):
        measure(fn, [1], read_budget=budget)
    assert not measure(fn, [1], read_budget=budget, check=False).passed


def test_what_is_not_a_plain_function_is_refused():
    with pytest.raises(TypeError, match=r"not `measure\(fn\(x\)\)`"):
        measure(scan([1]))
    with pytest.raises(UsageError, match="is a pattern test"):
        measure(patterntest(lambda: (yield)))


def test_each_line_has_its_own_count():
    def spread_out(table):
        first = table["a"]
        return (
            first[0],
            sum(first),
        )

    lines = measure(spread_out, {"a": [1, 2, 3]}).lines
    found = sorted((text.strip(), count) for text, count in rows(lines, "text", "accesses") if count)
    assert found == [('first = table["a"]', 1), ("first[0],", 1), ("sum(first),", 3)]


def test_a_warm_up_fills_first_use_caches():
    def cached(cache):
        if not cache:
            cache += scan([1, 2, 3])

    assert total(measure(cached, [])) > total(measure(cached, [], warmup=True)) == 0


# Libraries


def matched(lines):
    return difflib.SequenceMatcher(None, lines, lines, autojunk=False).ratio()


def inserted(numbers):
    return list(map(sortedcontainers.SortedList().add, numbers))


def test_libraries_says_what_is_looked_into():
    lines = ["same"] * 30
    by_option = [total(measure(matched, lines, libraries=each)) for each in (True, ["difflib"], ["jinja2"], False)]
    assert by_option[0] >= by_option[1] > 30 * 30 > by_option[2] == by_option[3]


def test_the_report_names_the_libraries_that_were_only_priced():
    assert gaps(measure(inserted, [1, 2], libraries=False)) == ([], ["sortedcontainers"])
    assert gaps(measure(inserted, [1, 2])) == ([], [])


def test_the_report_does_not_advise_looking_into_a_library_that_never_is():
    import pandas

    assert gaps(measure(lambda: pandas.DataFrame({"id": [1, 2]}).sum())) == ([], [])


@pytest.mark.parametrize(
    ("libraries", "message"),
    [
        ("jinja2", r"such as \['jinja2'\]"),
        (["jinja"], "not installed"),
        (["pandas"], "never"),
        (["a.b"], "whole"),
        (None, "True"),
    ],
)
def test_bad_libraries_are_refused(libraries, message):
    with pytest.raises(UsageError, match=message):
        measure(len, [], libraries=libraries)


def test_a_priced_package_is_not_looked_into_wherever_it_is_installed(tmp_path):
    import numpy

    (tmp_path / "numpy").symlink_to(numpy.__path__[0])
    script = """
import numpy
from readbudget import measure
assert "site-packages" not in numpy.__file__
print(*measure(numpy.unique, numpy.arange(50)).attempts["accesses"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"50"


def test_audit_hooks_go_on_working_and_cost_nothing(tmp_path):
    (tmp_path / "audited.py").write_text("""
import sys
from readbudget import measure

seen = set()

def note(event):
    if event in ["ours", "theirs"]:
        seen.add(event)

def work(items):
    sys.audit("ours")
    return [each for each in items]

sys.addaudithook(lambda event, args: note(event))
measure(lambda: sys.addaudithook(lambda event, args: event in {"theirs": 1}.keys()))
for _ in range(3):
    print(*measure(work, [1, 2, 3], read_budget={"total": 10}).attempts["accesses"], *seen)
""")
    assert subprocess.check_output([sys.executable, "audited.py"], cwd=tmp_path).split() == [b"4", b"ours"] * 3


def test_an_import_is_free_and_its_functions_count(tmp_path, monkeypatch):
    (tmp_path / "imported_late.py").write_text(
        "def squares(n): return [i * i for i in range(n)]\n"
        "TABLE = squares(100)\n"
        "class Sized:\n    def __len__(self): return len(squares(3))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def imports():
        import imported_late

        return len(imported_late.Sized())

    assert [total(measure(imports)) for _ in range(2)] == [3, 3]


# Nothing is silently uncounted


def without_source():
    namespace = {}
    exec("def scan(v): return [a for a in v]", namespace)
    return namespace["scan"]


@pytest.mark.parametrize("call", [lambda fn: (fn, [1]), lambda fn: (lambda: sorted([[1]], key=fn),)])
def test_a_function_without_source_is_named_and_fails_a_budget(call):
    arguments = call(without_source())
    for _ in range(2):
        report = measure(*arguments, read_budget={"total": 100}, check=False)
        assert [(name, why[:16]) for name, why in gaps(report)[0]] == [
            ("scan", "it has no source")
        ] and not report.passed
    assert measure(*arguments).passed


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("x = 1", []),
        ("def scan(v): return sorted(v)", []),
        ("def scan(v): return sorted(v)\nscan([1])", ["<module>", "scan"]),
        ("x = [i for i in range(9)]", ["<module>"]),
        ("def anything(*args, **kwargs): return [each for each in args]\nanything(1)", ["<module>", "anything"]),
        ("@functools.wraps(scan)\ndef wrapper(v): return inner(v)\nwrapper([1])", ["<module>"]),
    ],
)
def test_so_is_the_work_of_a_string_that_was_compiled_earlier(source, named):
    code = compile(source, "<string>", "exec")
    report = measure(lambda: exec(code, {"functools": functools, "scan": scan, "inner": scan}))
    assert [name for name, _ in gaps(report)[0]] == named


def test_a_generator_that_was_made_earlier_is_named_only_if_it_runs():
    made = (each for each in [1, 2, 3])
    assert gaps(measure(len, [made]))[0] == []
    for _ in range(2):
        [(name, reason)] = gaps(measure(next, made))[0]
        assert name.endswith("<genexpr>") and "before counting began" in reason


def test_what_a_library_generates_is_not_the_users():
    def generates():
        point = dataclasses.make_dataclass("Point", ["x"])
        pair = collections.namedtuple("Pair", "a b")
        template = jinja2.Template("{% macro m() %}1{% endmacro %}{% for i in v %}{{ m() }}{% endfor %}")
        return point(1) == point(1), pair(1, 2), template.render(v=[1]), early.render(v=[1]), mocked([1])

    early, mocked = jinja2.Template("{{ v }}"), mock.create_autospec(scan)
    for libraries in False, ["jinja2"]:
        assert gaps(measure(generates, libraries=libraries))[0] == []


# The process is as it was


def test_a_watcher_of_the_garbage_collector_is_free():
    gc.callbacks.append(lambda phase, info: info["generation"])
    try:
        assert total(measure(lambda: gc.collect(0))) == 1
    finally:
        gc.callbacks.pop()


def test_counting_keeps_nothing_alive():
    class Thing:
        def method(self):
            return self

    def forgets():
        thing = Thing()
        callback = lambda: thing.method()  # noqa: E731, F821
        references = weakref.ref(callback()), weakref.ref(callback)
        del thing, callback
        return [each() for each in references]

    gc.disable()
    try:
        assert measure(forgets).value == [None, None]
    finally:
        gc.enable()


@pytest.mark.parametrize("callbacks", [False, True])
def test_a_counted_function_can_be_sent_to_another_process(callbacks):
    def sends():
        def work(items):
            items += [[3]]
            return sum(map(lambda each: -each[0] + 1, items[1:]))  # noqa: C417

        return cloudpickle.dumps(work)

    with Count(callbacks=callbacks):
        sent = sends()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer)([[1], [2]]))"
    assert subprocess.check_output([sys.executable, "-c", script], input=sent).strip() == b"-3"


# What the other entrances use


def consumes(items, key):
    return sorted(items, key=key)


@pytest.mark.parametrize("as_is", [False, True])
def test_a_free_function_has_the_same_count_whether_or_not_it_is_rewritten(as_is):
    def test_function():
        consumes((each for each in [[1], [2], [3]]), key=lambda row: row[0])
        first = lambda row: row[0]  # noqa: E731
        return measure(consumes, [[1], [2]], first, libraries=False)

    with kept_ready():
        with Count(free=[test_function], free_as_is=as_is) as count:
            inner = test_function()
        with Count() as afterwards:
            test_function()
    assert (total(inner), count.total, count.uncounted) == (2 + 2, 3 + 2, [])  # items and keys; items alone
    assert afterwards.total > count.total


def test_free_functions_pay_only_for_what_they_call():
    def test_function():
        assert sum(1 for _ in range(50)) and scan([1, 2])

    def reaches_nothing():
        return [*range(5)]

    with kept_ready():
        with Count(free=[test_function]) as count:
            count.call(test_function)
            with count.paused():
                scan([1, 2, 3])
        with Count(free=[reaches_nothing]) as idle:
            idle.call(reaches_nothing)
        with Count() as cheap:
            cheap.call(scan, [[]])
    assert [(each.total, each.reached) for each in (count, idle, cheap)] == [(2, True), (0, False), (0, True)]


def test_a_block_can_run_without_the_hooks_that_hear_queries():
    with contextlib.closing(sqlite3.connect(":memory:")) as database, Count() as count:
        with nothing_counted():
            assert not any(isinstance(layer.transform, Entries) for layer in current_plan().layers)
        database.execute("SELECT 1")
    assert count.counts.queries == 1


def test_a_block_can_run_as_if_no_count_were_open():
    own = scan.__code__
    with Count() as count:
        with nothing_counted():
            assert scan.__code__ is own and scan([1]) and total(measure(scan, [1, 2])) == 2
        scan([1, 2, 3])
    assert count.counts == (3, 1, 0)
