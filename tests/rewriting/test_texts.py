"""Code that is in no file is counted if its text can be had, and named as uncounted if not."""

import ast
import cProfile
import gc
import runpy
import timeit
import warnings

import pytest

from readbudget import measure
from readbudget.interpreter.rewriting import arming, texts
from readbudget.interpreter.rewriting.twins import Origin
from readbudget.plain.bills import Bill, Ticker

IDS = list(range(100))
REPEATS = "[ids.count(each) for each in ids]"
COMPILED_EARLIER = compile("sum(ids)", "<rule>", "eval")


def total(report):
    assert not report.measurement.tests[0].intervals[0].uncounted
    return sum(report.measurement.tests[0].intervals[0].shares[0].attempts.column("accesses"))


def defined_and_called(ids):
    exec(f"def repeats(ids):\n    return {REPEATS}", names := {})
    return names["repeats"](ids)


WAYS = {
    "eval": lambda ids: eval(REPEATS, {"ids": ids}),
    "indented bytes": lambda ids: eval(b"  " + REPEATS.encode(), {"ids": ids}),
    "no builtins": lambda ids: eval(REPEATS, {"ids": ids, "__builtins__": {}}),
    "eval in eval": lambda ids: eval("eval(text)", {"ids": ids, "text": REPEATS}),
    "map": lambda ids: list(map(eval, [REPEATS], [{"ids": ids}])),
    "exec": lambda ids: exec(REPEATS, {"ids": ids}),
    "a function": defined_and_called,
    "a lambda": lambda ids: eval(f"lambda ids: {REPEATS}")(ids),
    "compiled": lambda ids: eval(compile(REPEATS, "<rule>", "eval"), {"ids": ids}),
    "a tree": lambda ids: eval(compile(ast.parse(REPEATS, mode="eval"), "<tree>", "eval"), {"ids": ids}),
    "cProfile": lambda ids: cProfile.Profile().runctx(REPEATS, {"ids": ids}, {}),
    "timeit": lambda ids: timeit.timeit(REPEATS, number=1, globals={"ids": ids}),
}


@pytest.mark.parametrize("way", WAYS)
def test_text_costs_what_it_would_in_a_file(way):
    in_a_file = total(measure(lambda ids: [ids.count(each) for each in ids], IDS))
    first, second = (total(measure(WAYS[way], IDS)) for _ in range(2))
    assert in_a_file <= first == second < in_a_file + 20


def test_each_text_is_listed_with_its_own_lines():
    report = measure(lambda ids: (eval("sum(ids)"), eval("ids[0] + ids[1]")), IDS)
    lines = {line.text: line.accesses for line in report.measurement.tests[0].intervals[0].shares[0].lines}
    assert (lines["sum(ids)"], lines["ids[0] + ids[1]"]) == (100, 2)


def test_a_function_that_was_made_in_one_count_has_source_in_the_next():
    made = measure(lambda: eval("lambda ids: ids[3] + ids[4]")).value
    assert made(IDS) == 7 and total(measure(made, IDS, libraries=False)) == 2


def test_code_that_was_compiled_earlier_is_named_and_fails_a_budget():
    report = measure(lambda ids: eval(COMPILED_EARLIER), IDS, read_budget={"total": 1000}, check=False)
    assert report.value == 4950 and not report.passed and "it has no source" in str(report)


def behaviour():
    seen, row = [], 5  # noqa: F841

    class Box:
        size = 2
        double = eval("size * 2")

    seen += Box.double, [eval("each + 1") for each in range(2)], eval("row + 1"), eval("(new := row)")
    seen.append(sorted(eval("[key for key in vars()]", {"a": 1})))
    for arguments in ("1 +",), ("missing",), (5,), ("row", []), ("a\0",), ("x = 1",):
        with pytest.raises(Exception) as raised:
            eval(*arguments)
        seen.append((raised.type, str(raised.value), [entry.name for entry in raised.traceback]))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        eval("row is 5")
    return seen, [(each.category, each.filename) for each in caught]


def test_eval_behaves_as_it_does_uncounted():
    assert measure(behaviour).value == behaviour()


@pytest.fixture
def few_are_kept(monkeypatch):
    monkeypatch.setattr(texts, "_KEPT", 3)
    monkeypatch.setattr(arming, "_MOST_TOP_LEVELS", 0)


def test_texts_without_end_are_counted_and_not_kept(few_are_kept):
    def run(numbers):
        for number in numbers:
            eval(f"(lambda: sum(ids) + {number})()", {"ids": IDS})

    def objects_after(numbers):
        assert total(measure(run, numbers)) == each * len(numbers)
        measure(int)  # the collector's watcher lets go of what it saw
        gc.collect()
        return sum(type(each) in (Origin, Bill, Ticker, texts._Given) for each in gc.get_objects())

    each = total(measure(run, [1000]))
    before = objects_after(range(1001, 1100))
    assert each > 100 and objects_after(range(2000, 2500)) - before < 100


def test_a_function_from_one_of_many_texts_has_source_in_the_next_count(few_are_kept):
    made = measure(lambda: [eval(f"lambda ids: sum(ids) - {n // 2}") for n in range(20)][-1]).value
    gc.collect()
    assert total(measure(made, IDS)) == 100


@pytest.mark.parametrize(
    "run", ["eval(text, names)", "eval(compile(text, '<rule>', 'eval'), names)", "exec(loop, names)"]
)
def test_text_that_a_library_runs_is_counted(tmp_path, run):
    (file := tmp_path / "site-packages/rules.py").parent.mkdir()
    file.write_text(f"def evaluate(text, loop, names): {run}")
    evaluate = runpy.run_path(str(file))["evaluate"]
    assert 10_000 < total(measure(evaluate, "sum(map(ids.count, ids))", REPEATS, {"ids": IDS})) < 10_200


class Bag:
    exec("def __contains__(self, item): return item in IDS")


def test_a_special_method_that_the_users_module_made_from_text_is_named():
    assert "__contains__" in str(measure(lambda: 5 in Bag())).partition("counted")[2]
