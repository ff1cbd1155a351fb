"""The census against a naive search, whatever the garbage collector does in between."""

import functools
import gc
import random
import sys
import warnings
import weakref
from unittest import mock

import pytest

from readbudget.interpreter.caches import users_caches
from readbudget.interpreter.generators import PREFIXES
from readbudget.interpreter.memory import no_collections
from readbudget.interpreter.rewriting import newcomers
from readbudget.interpreter.rewriting.census import Census
from readbudget.interpreter.rewriting.logs import Log, Reader
from readbudget.interpreter.rewriting.session import rewriting
from readbudget.interpreter.rewriting.twins import Transform
from support import SEED

MAKERS = {}
SOURCE = """
def function(): return lambda: 0
def expression(): return (each for each in [1])
def generator():
    try: yield
    finally: gc.collect(0)
def closing(then):
    try: yield
    finally: then()
def delegating(then, inner=closing): yield from inner(then)
def stubborn():
    try: yield
    except GeneratorExit: pass
    yield
async def coroutine(): pass
"""
exec(compile(SOURCE, "<census>", "exec"), {"gc": gc}, MAKERS)


@pytest.fixture
def census():
    (census := Census("<census>".__eq__)).update()
    census.generators()
    return census


def watching():
    return any(getattr(each, "func", None) is getattr for each in gc.callbacks[:1])


def test_a_collection_does_not_call_for_another_search(census):
    gc.collect(0)
    census.update()  # which starts a new watcher
    seen = MAKERS["generator"]()
    census.update()
    made = MAKERS["function"]()
    gc.collect(1)
    with mock.patch.object(newcomers._Search, "_search_everything", side_effect=AssertionError):
        assert made in census.update() and seen in census.generators()


def test_a_watcher_that_gives_up_loses_nothing(census, monkeypatch):
    search = newcomers.look.__self__
    monkeypatch.setattr(search, "_objects", 3000)
    gc.collect(0), census.update()
    made = []
    for _ in range(40):
        made.append(MAKERS["function"]())
        gc.collect(0)
    with mock.patch.object(search, "_search_everything", wraps=search._search_everything) as searching:
        assert set(made) <= set(census.update()) and searching.call_count == 1


@pytest.mark.parametrize("maker", ["closing", "delegating", "coroutine"])
def test_no_reference_is_made_to_a_generator_that_is_being_freed(census, maker):
    """It would be left dangling."""
    references = []

    def look(*warning):
        newcomers.look()
        going = [each for each in gc.get_objects(0) if type(each) in PREFIXES and each.__name__ == maker]
        references.extend(weakref.getweakrefcount(each) for each in going)

    with warnings.catch_warnings(action="always"), no_collections():
        warnings.showwarning = look
        MAKERS[maker]() if maker == "coroutine" else next(MAKERS[maker](look))
    assert references == [0]


def test_an_interrupt_while_new_functions_are_noted_loses_none(census):
    made = MAKERS["function"]()
    with mock.patch.object(Census, "add", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        census.update()
    assert made in census.update()


def test_the_dead_do_not_pile_up():
    log, heard = Log(), []
    reader, lasting = Reader(log, heard.extend), [MAKERS["function"]() for _ in range(20)]
    for each in lasting:
        log.add([each, *(MAKERS["function"]() for _ in range(500))])
        reader.catch_up()
    assert len(log.references) < 3000 and set(heard) == set(lasting)


def test_an_import_makes_no_reference_to_one_that_has_ignored_its_closing(monkeypatch, tmp_path):
    references = []

    def report(unraisable):
        __import__("imported_by_a_report")
        references.append(weakref.getweakrefcount(unraisable.object or stubborn()))

    def stubborn():
        return next(each for each in gc.get_objects(0) if type(each) in PREFIXES and each.__name__ == "stubborn")

    (tmp_path / "imported_by_a_report.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "unraisablehook", report)
    with no_collections(), rewriting(Transform(), str.isspace):
        next(MAKERS["stubborn"]())
    assert references == [0] and sys.modules.pop("imported_by_a_report")


# These leave the whole process to the garbage collector, so they come last.


def test_what_could_not_be_kept_is_found_later_even_if_it_is_frozen(census):
    unbegun = MAKERS["coroutine"]()
    gc.freeze()
    try:
        census.update()
        assert unbegun in census.generators()
    finally:
        gc.unfreeze(), unbegun.close()


def test_after_a_freeze_everything_is_searched_once_and_not_at_each_look():
    censuses, made = [Census("<census>".__eq__), Census("<census>".__eq__)], []
    try:
        for _ in range(2):
            made.append(MAKERS["function"]())
            gc.freeze()
            with mock.patch.object(gc, "unfreeze", wraps=gc.unfreeze) as unfreeze:
                for census in censuses * 3:
                    made.append(MAKERS["function"]())
                    census.update()
                    assert set(made) <= set(census.functions())
            assert unfreeze.call_count == 1
    finally:
        gc.unfreeze()


def test_it_finds_all_that_is_alive(census):
    chance, functions, generators = random.Random(SEED), [], []
    moves = [
        lambda: functions.append(MAKERS["function"]()),
        lambda: generators.append(MAKERS[chance.choice(["expression", "generator"])]()),
        lambda: next(MAKERS["generator"]()),  # a collection starts while it is being freed
        lambda: functions and functions.pop(),
        lambda: newcomers.look(),  # for some other reader
        lambda: gc.callbacks.remove(gc.callbacks[0]) if watching() and chance.random() < 0.2 else None,
        lambda: gc.collect(chance.randrange(2)),
        lambda: (gc.freeze(), gc.unfreeze()) if chance.random() < 0.2 else None,
    ]
    for _ in range(10):
        for move in chance.choices(moves, k=10):
            move()
        census.update()
        assert {each for each in census.functions() if each.__name__ == "<lambda>"} == set(functions)
        assert set(census.generators()) == set(generators)


def test_a_frozen_cache_is_found():
    cached = functools.cache(MAKERS["function"]())
    gc.freeze()
    try:
        assert cached in users_caches()
    finally:
        gc.unfreeze()
