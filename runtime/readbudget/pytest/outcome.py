"""What a test's process tells the process that started pytest. Under pytest-xdist they are not the same."""

import base64
import dataclasses
import functools
import pickle
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from readbudget.budgets.judge import Part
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


class PartPacker:
    """Every test carries all the names and limits of its module. Those are packed again only when they change."""

    def __init__(self) -> None:
        self._module: Part | None = None
        self._packed = ""

    def pack(self, parts: Iterable[Part]) -> str:
        pairs: list[str] = []
        for measurement, declaration in parts:
            if (module := Part(dataclasses.replace(measurement, tests=[]), declaration)) != self._module:
                self._module, self._packed = module, pack(module)
            pairs += self._packed, pack(measurement.tests)
        return " ".join(pairs)


def unpack_parts(text: str) -> Iterator[Part]:
    pieces = text.split()
    for (measurement, declaration), tests in zip(map(_unpack_module, pieces[::2]), pieces[1::2], strict=True):
        yield Part(dataclasses.replace(measurement, tests=unpack(tests)), declaration)


_unpack_module = functools.lru_cache(maxsize=64)(unpack)
