"""A function that is pickled whole during a count, as Dask's are, may be run in this very process."""

import pickle
import types
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import dill
import pytest

from readbudget import measure
from support import uncounted


def in_a_thread(function, ids):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, ids).result()


CALLS = [in_a_thread, lambda copy, ids: copy(ids), lambda copy, ids: list(map(copy, [ids]))]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("calls_before", [0, 1])
def test_the_copy_is_counted(calls_before, call):
    def repeats(ids):
        return [ids.count(each) for each in ids]

    def through_a_copy(ids):
        for _ in range(calls_before):
            repeats([])
        return call(pickle.loads(cloudpickle.dumps(repeats)), ids)

    report = measure(through_a_copy, [0] * 100, libraries=False, read_budget={"total": 11_000})
    assert report.attempts["accesses"].sum() > 10_000


@pytest.mark.parametrize("call", CALLS)
def test_a_copy_that_cloudpickle_saved_before_the_count_has_no_source_and_is_named(call):
    saved = cloudpickle.dumps(lambda ids: [ids.count(each) for each in ids])
    [name] = uncounted(lambda: call(pickle.loads(saved), [0]))
    assert name.endswith("<lambda>")


@pytest.mark.skipif(not hasattr(types.CodeType, "co_lnotab"), reason="dill cannot save a function on this Python")
@pytest.mark.parametrize("call", CALLS)
def test_a_copy_that_dill_saved_before_the_count_is_counted(call):
    saved = dill.dumps(lambda ids: [ids.count(each) for each in ids], recurse=True)
    report = measure(lambda: call(dill.loads(saved), [0] * 100), libraries=False, read_budget={"total": 11_000})
    assert report.attempts["accesses"].sum() > 10_000
