"""Generators and coroutines: functions that have started, and stand still."""

from types import AsyncGeneratorType, CodeType, CoroutineType, GeneratorType
from typing import Any

PREFIXES: dict[type, str] = {GeneratorType: "gi_", CoroutineType: "cr_", AsyncGeneratorType: "ag_"}
"""The kinds of started function, and how the names of their attributes begin."""


def code_of(generator: Any) -> CodeType:
    code: CodeType = getattr(generator, PREFIXES[type(generator)] + "code")
    return code
