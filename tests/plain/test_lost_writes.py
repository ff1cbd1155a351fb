"""pandas warns of a write to a temporary by counting its references, so no hook may hold one."""

import warnings

import pandas as pd

from readbudget import measure


def writes():
    frame = pd.DataFrame({"a": [1, 2]})
    column = frame["a"]
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        frame["a"][0] += 1
        frame["a"][0] += len(locals())
        column[0] += len(locals())

        class Body:
            frame["a"][0] += 1
            column[0] += 1

    return [(each.category, each.lineno) for each in seen]


def test_pandas_warns_of_the_same_lines():
    assert measure(writes).value == writes() and len(writes()) == 3
