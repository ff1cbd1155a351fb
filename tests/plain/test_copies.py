"""A function that is pickled whole during a count, as Dask's are, may be run in this very process."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest

from readbudget import measure


@pytest.mark.parametrize("calls_before", [0, 1])
def test_the_copy_is_counted(calls_before):
    def repeats(ids):
        return [ids.count(each) for each in ids]

    def through_a_copy(ids):
        for _ in range(calls_before):
            repeats([])
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(pickle.loads(cloudpickle.dumps(repeats)), ids).result()

    report = measure(through_a_copy, [0] * 100, libraries=False, read_budget={"total": 11_000})
    assert report.attempts["accesses"].sum() > 10_000
