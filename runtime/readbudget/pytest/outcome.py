"""What a test's process tells the process that started pytest. Under pytest-xdist they are not the same."""

import base64
import pickle
import zlib
from typing import Any, Literal, NamedTuple

from readbudget.pytest.baseline import Cost
from readbudget.pytest.objections import Ground


class Outcome(NamedTuple):
    kind: Literal["pattern", "counted", "observed", "unmeasured"]  # an observed test only called `measure` or `sweep`
    key: str = ""  # its node id, as the baseline has it
    position: int = 0  # in the order of collection
    cost: Cost | None = None  # for the baseline
    left_out: str = ""  # why it has no cost, if there is a baseline
    uncounted: str = ""  # a function of the user's that ran and could not be counted
    enforced: int = 0
    unbudgeted: bool = False
    headline: str = ""  # of its failure against the baseline
    cause: Ground | None = None  # of that failure
    parts: str = ""  # its reports, packed, if they are to be saved


def pack(value: object) -> str:
    """As text, which pytest-xdist and any plugin that logs test results can carry."""
    return base64.b64encode(zlib.compress(pickle.dumps(value), 1)).decode()


def unpack(text: str) -> Any:
    return pickle.loads(zlib.decompress(base64.b64decode(text)))
