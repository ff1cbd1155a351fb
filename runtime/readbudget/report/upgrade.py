"""Bring a saved report of an earlier version up to the current format, one version at a time.

Actions and lines need nothing, since the fields that they gained come last and have defaults.
"""

from typing import Any

import msgspec


def upgraded(text: str, version: int) -> bytes:
    file = msgspec.json.decode(text)
    try:
        for upgrade in (_from_version_1, _from_version_2)[version - 1 :]:
            for module in file["modules"]:
                for test in module["tests"]:
                    upgrade(test, module)
                module.setdefault("entrance", None)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"it lacks a part of version {version}, or has it in the wrong form ({error})") from None
    return msgspec.json.encode(file)


def _from_version_1(test: Any, module: Any) -> None:
    test |= {"unmounted": [], "lines_asked": False}
    for interval in test["intervals"]:
        interval |= {"cpu_seconds": 0.0, "uncounted": [], "priced_libraries": []}
        for share in interval["shares"]:
            share["plain_work"] = []
        if interval["kind"] == "call":  # only `measure` made these, and it kept its budget as the interval's own
            module["entrance"] = "measure"
            if interval["override"] is not None:
                module["declaration"], interval["override"] = {"steps": interval["override"]}, None


def _from_version_2(test: Any, module: Any) -> None:
    """Calls and queries were not counted, which is not the same as there being none."""
    for interval in test["intervals"]:
        interval |= {"underway": [], "other_drivers": []}
        for share in interval["shares"]:
            share |= {"plain_attempts": [], "tree": [], "statements": []}
