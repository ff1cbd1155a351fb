"""Generators and coroutines: functions that have started, and stand still."""

import dis
from collections.abc import Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, GeneratorType
from typing import Any

_YIELD = dis.opmap["YIELD_VALUE"]

PREFIXES: dict[type, str] = {GeneratorType: "gi_", CoroutineType: "cr_", AsyncGeneratorType: "ag_"}
"""The kinds of started function, and how the names of their attributes begin."""


def code_of(generator: Any) -> CodeType:
    code: CodeType = getattr(generator, PREFIXES[type(generator)] + "code")
    return code


def frame_of(generator: Any) -> FrameType | None:
    """None once it has ended."""
    frame: FrameType | None = getattr(generator, PREFIXES[type(generator)] + "frame")
    return frame


def has_begun(generator: Any) -> bool:
    frame = frame_of(generator)
    return frame is None or _YIELD in frame.f_code.co_code[: frame.f_lasti + 2 : 2]


def is_running(generator: Any) -> bool:
    return bool(getattr(generator, PREFIXES[type(generator)] + "running"))


def paused_frame(generator: object) -> FrameType | None:
    """The frame whose `yield` a generator stands at, through any `yield from`. None if it has ended, or is none."""
    frame = None
    while isinstance(generator, GeneratorType):
        frame, generator = generator.gi_frame, generator.gi_yieldfrom
    return frame


def awaited_by(coroutine: object) -> Iterator["CoroutineType[Any, Any, Any]"]:
    """The coroutine itself, the one that it awaits, and so on inwards."""
    while isinstance(coroutine, CoroutineType):
        yield coroutine
        coroutine = coroutine.cr_await
