"""A function that is pickled whole during a count, as Dask's are, may be run in this very process."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest

from readbudget import measure


def in_a_thread(function, ids):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, ids).result()


@pytest.mark.parametrize("call", [in_a_thread, lambda copy, ids: copy(ids), lambda copy, ids: list(map(copy, [ids]))])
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


def test_a_copy_that_was_saved_before_the_count_has_no_source_and_is_named():
    saved = cloudpickle.dumps(lambda ids: [ids.count(each) for each in ids])
    report = measure(lambda: list(map(pickle.loads(saved), [[0]])), read_budget={"total": 1000}, check=False)
    assert not report.passed and "it has no source" in str(report)
