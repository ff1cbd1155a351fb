"""Bring a saved report of version 1 up to the current format."""

from typing import Any

import msgspec


def upgraded(text: str) -> bytes:
    """Actions and lines need nothing, since the fields that they gained come last and have defaults."""
    file = msgspec.json.decode(text)
    try:
        for module in file["modules"]:
            module["entrance"] = None
            for test in module["tests"]:
                test |= {"unmounted": [], "lines_asked": False}
                for interval in test["intervals"]:
                    _upgrade_interval(interval, module)
    except (KeyError, TypeError) as error:
        raise ValueError(f"it lacks a part of version 1, or has it in the wrong form ({error})") from None
    return msgspec.json.encode(file)


def _upgrade_interval(interval: Any, module: dict[str, Any]) -> None:
    interval |= {"cpu_seconds": 0.0, "uncounted": [], "priced_libraries": []}
    for share in interval["shares"]:
        share["plain_work"] = []
    if interval["kind"] == "call":  # only `measure` made these, and it kept its budget as the interval's own
        module["entrance"] = "measure"
        if interval["override"] is not None:
            module["declaration"], interval["override"] = {"steps": interval["override"]}, None
