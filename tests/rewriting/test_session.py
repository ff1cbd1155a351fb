"""Rewriting by itself, with a transform that only notes each call of a function."""

import ast
import asyncio
import builtins
import cProfile
import gc
import importlib
import inspect
import itertools
import os
import runpy
import sys
import textwrap
import threading
import traceback
import warnings
import weakref

import cloudpickle
import pytest

from readbudget.interpreter.rewriting.arming import Plan
from readbudget.interpreter.rewriting.hidden import hidden
from readbudget.interpreter.rewriting.session import rewriting
from readbudget.interpreter.rewriting.twins import Transform


class Noting(Transform):
    def __init__(self, stage=0):
        self.stage, self.calls, self.misses = stage, [], []

    def rewrite(self, node, unit):
        for each in ast.walk(node):
            if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                name = ast.Constant(getattr(each, "name", "<lambda>"))
                note = ast.Call(unit.constant(self.note), [name], [])
                if isinstance(each, ast.Lambda):
                    each.body = ast.BoolOp(ast.Or(), [note, each.body])
                else:
                    each.body.insert(0, ast.Expr(note))

    def note(self, name):
        self.calls.append(name)

    def missed(self, function, reason, caller):
        self.misses.append((function.__name__, reason))
        return False


def is_sample(filename):
    return os.path.basename(filename).startswith("sample_")


@pytest.fixture
def noting():
    return Noting()


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source, encoding="utf-8", newline="\n"):
        path = tmp_path / "sample_module.py"
        path.write_text(textwrap.dedent(source), encoding=encoding, newline=newline)
        importlib.invalidate_caches()
        return path

    yield write
    sys.modules.pop("sample_module", None)


@pytest.fixture
def load(write):
    return lambda *args, **kwargs: importlib.import_module(write(*args, **kwargs).stem)


REACHED_IN_MANY_WAYS = """
    import functools, json
    def decorated(fn):
        @functools.wraps(fn)
        def wrapper(*args): return fn(*args)
        return wrapper
    class Outer:
        class Box:
            __hidden = "é"
            @property
            def size(self): return self.__hidden
            def __len__(self): return super().__hash__() and 1
    def make(n):
        return lambda: json.dumps(n)
    earlier = make(1); pair = [lambda: 1, lambda: 2]
    if True:
        @functools.cache
        @decorated
        def cached(): return 3
    def main():
        box = Outer.Box()
        return box.size, len(box), earlier(), pair[1](), cached()
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_function_is_rewritten_however_it_is_reached(load, noting, encoding, newline):
    module = load(REACHED_IN_MANY_WAYS, encoding, newline)
    with rewriting(noting, is_sample):
        assert module.main() == ("é", 1, "1", 2, 3)
    assert noting.calls == ["main", "size", "__len__", "<lambda>", "<lambda>", "wrapper", "cached"]


def test_everything_is_put_back_even_what_was_made_meanwhile(load, noting):
    module = load(REACHED_IN_MANY_WAYS)
    before = module.make.__code__, module.main.__code__, module.earlier.__code__, builtins.exec
    with pytest.raises(KeyboardInterrupt), rewriting(noting, is_sample):
        made = module.make(2)
        gc.collect()
        raise KeyboardInterrupt
    after = module.make.__code__, module.main.__code__, made.__code__, builtins.exec
    assert list(map(id, after)) == list(map(id, before))
    assert (made(), noting.calls) == ("2", ["make"])


@pytest.mark.parametrize("swap", [0, 1], ids=["entering", "leaving"])
def test_an_interrupt_while_code_is_being_swapped_leaves_nothing_behind(load, noting, monkeypatch, swap):
    module = load(REACHED_IN_MANY_WAYS)
    functions = module.main, module.make, module.decorated
    codes, arm, swaps = [each.__code__ for each in functions], Plan.arm, itertools.count()

    def interrupted(plan, functions):
        if next(swaps) == swap:
            arm(plan, functions[::2])
            raise KeyboardInterrupt
        arm(plan, functions)

    monkeypatch.setattr(Plan, "arm", interrupted)
    with pytest.raises(KeyboardInterrupt), rewriting(noting, is_sample):
        module.main()
    assert [id(each.__code__) for each in functions] == list(map(id, codes))


def test_the_first_call_shows_no_frame_of_ours_and_keeps_its_signature(load, noting):
    module = load("""
        import sys, warnings
        def caller(a, /, b=2, *rest, k, **more):
            warnings.warn("old", stacklevel=2)
            return sys._getframe(1).f_code.co_name, a, b, rest, k, more
        def fails(): raise KeyError
        async def later(): return 1
        def items(): yield 1
    """)
    with rewriting(noting, is_sample), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert str(inspect.signature(module.caller)) == "(a, /, b=2, *rest, k, **more)"
        assert inspect.iscoroutinefunction(module.later) and inspect.isgeneratorfunction(module.items)
        assert module.caller(1, k=3, a=4) == (sys._getframe().f_code.co_name, 1, 2, (), 3, {"a": 4})
        assert (asyncio.run(module.later()), list(module.items())) == (1, [1])
        with pytest.raises(KeyError) as raised:
            module.fails()
    assert [each.filename for each in caught if each.category is UserWarning] == [__file__]
    assert [frame.name for frame in traceback.extract_tb(raised.tb)[1:]] == ["fails"]


def test_a_module_that_is_imported_meanwhile_is_rewritten_once_it_has_run(write, noting):
    write("def f(): return 1\nf()")
    with rewriting(noting, is_sample):
        module = importlib.import_module("sample_module")
        assert noting.calls == []
        list(iter(module.f, 1))
    module.f()
    assert noting.calls == ["f"]


def test_a_script_that_is_run_meanwhile_is_rewritten(write, noting):
    path = write("def f(): return 1\nf()")
    with rewriting(noting, is_sample):
        runpy.run_path(str(path))
    assert noting.calls == ["f"]


def test_exec_still_sees_its_callers_names(noting):
    found, here = [], 5
    with rewriting(noting, is_sample):
        exec("found.append((here, is_sample)); here = 6")
    assert (found, here) == ([(5, is_sample)], 5)


def test_a_function_whose_text_has_changed_runs_as_it_was(load, write, noting):
    module = load("def same(): return 1\ndef edited(a, b): return a - b\n")
    write("def same(): return 1\ndef edited(a, b): return b - a\n")
    with rewriting(noting, is_sample):
        assert (module.same(), module.edited(3, 1)) == (1, 2)
    [(name, reason)] = noting.misses
    assert (noting.calls, name) == (["same"], "edited") and reason.startswith("its file has changed since it was")


def test_transforms_of_two_stages_both_apply_and_the_inner_of_one_stage_wins(load):
    module = load("def f(): pass")
    outer, inner, other = Noting(), Noting(), Noting(stage=1)
    with rewriting(outer, is_sample), rewriting(other, is_sample):
        with rewriting(inner, is_sample):
            module.f()
        module.f()
    assert (outer.calls, inner.calls, other.calls) == (["f"], ["f"], ["f", "f"])


def test_other_threads_run_the_twins_too(load, noting):
    module = load("def f(): pass")
    with rewriting(noting, is_sample):
        threads = [threading.Thread(target=module.f) for _ in range(8)]
        for step in threading.Thread.start, threading.Thread.join:
            list(map(step, threads))
    assert noting.calls == ["f"] * 8


def test_a_first_call_in_another_thread_waits_while_the_transforms_change(load, noting):
    module = load("def f(): pass")
    worker = threading.Thread(target=module.f)

    class Slow(Transform):
        stage = 1

        def rearmed(self):
            if not worker.ident:
                worker.start()
                worker.join(0.05)

    with rewriting(noting, is_sample), rewriting(Slow(), str.isspace):
        worker.join()
    assert noting.calls == ["f"]


def test_a_transform_of_other_files_leaves_these_functions_alone(load, noting, monkeypatch):
    module, armed = load("def f(): pass"), []
    with rewriting(noting, is_sample):
        monkeypatch.setattr(Plan, "arm", lambda plan, some, arm=Plan.arm: (armed.extend(some), arm(plan, some)))
        for _ in range(10):
            with rewriting(Noting(stage=1), str.isspace):
                module.f()
        # A collection, or the tidying of a log, can make a known function look new once more.
        assert armed.count(module.f) < 5 and noting.calls == ["f"] * 10


def test_looking_for_functions_keeps_nothing_alive(noting):
    gc.collect()
    gc.disable()
    try:
        passing = Noting()
        reference = weakref.ref(passing)
        with rewriting(noting, is_sample):
            del passing
            assert reference() is None
    finally:
        gc.enable()


def test_frozen_functions_are_found(load, noting):
    module = load("def f(): pass")
    gc.freeze()
    try:
        with rewriting(noting, is_sample):
            module.f()
    finally:
        gc.unfreeze()
    assert noting.calls == ["f"]


def test_a_function_that_has_not_run_yet_can_be_sent_to_another_process(load, noting):
    made = load(REACHED_IN_MANY_WAYS).make(7)
    with rewriting(noting, is_sample):
        sent = cloudpickle.dumps(made)
    assert cloudpickle.loads(sent)() == "7"


@hidden
def through(fn, early=False):
    if early:
        return None
    try:
        return fn()
    except KeyError:
        return 0


@pytest.mark.parametrize("watch", [sys.settrace, sys.setprofile])
def test_a_tracer_hears_of_as_many_entries_as_exits_of_a_hidden_function(watch):
    events = []

    def tracer(frame, event, argument):
        events.append(event)
        return tracer

    def calls():
        through(int), through(int, early=True), through({}.popitem)
        try:
            through([].pop)
        except IndexError:
            return

    previous = sys.gettrace() if watch is sys.settrace else sys.getprofile()
    watch(tracer)
    calls()
    watch(previous)
    assert events.count("call") == events.count("return") == 1 + 4


def test_a_hidden_function_can_be_profiled():
    assert cProfile.Profile().runcall(through, lambda: sys._getframe(1).f_code.co_name) == "runcall"
