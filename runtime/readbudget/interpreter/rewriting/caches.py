"""What a `.pyc` file says of running code that its source does not compile to.

Patch releases of Python share their `.pyc` files, though their compilers differ a little.
"""

import functools
import marshal
from collections import defaultdict
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, source_hash
from io import FileIO
from os import stat
from time import time
from types import CodeType
from typing import Any

from readbudget.interpreter.bytecode import all_codes
from readbudget.interpreter.source import bytes_of

_HEADER = 16  # bytes: the magic number, flags, and either the source's time and size or its hash
_STARTED = time()


def vouched_for(code: CodeType, namespace: dict[str, Any]) -> list[CodeType]:
    """If a `.pyc` holds `code` and was made from the file as it is now: its codes with the same name and first line."""
    try:
        path = _cache_of(code.co_filename, namespace)
        alike = _contents(path, stat(path).st_mtime_ns)[code.co_qualname, code.co_firstlineno]
        return alike if code in alike and _is_fresh(path, code.co_filename) else []
    except (OSError, ValueError, EOFError, TypeError):
        return []


def was_edited(filename: str, namespace: dict[str, Any]) -> bool:
    """Whether there is any sign that the file is newer than its module."""
    try:
        return stat(filename).st_mtime > _STARTED or not _is_fresh(_cache_of(filename, namespace), filename)
    except (OSError, ValueError):
        return False


def _cache_of(filename: str, namespace: dict[str, Any]) -> str:
    """Only Python's own loader and pytest's are trusted. Another may have put anything in the code."""
    spec, pytest = namespace.get("__spec__"), namespace.get("@pytest_ar")
    if spec is None or spec.origin != filename or not spec.cached:
        return ""
    if pytest is not None:
        return str(spec.cached.removesuffix(".pyc").rpartition(".")[0] + pytest.PYC_TAIL)
    return str(spec.cached) if type(spec.loader) is SourceFileLoader else ""


def _is_fresh(path: str, filename: str) -> bool:
    with FileIO(path) as file:
        header = file.read(_HEADER)
    status = stat(filename)
    if header[4:8] == bytes(4):
        stamp = b"".join((int(each) & 0xFFFFFFFF).to_bytes(4, "little") for each in (status.st_mtime, status.st_size))
    else:
        stamp = source_hash(bytes_of(filename))
    return header[:4] == MAGIC_NUMBER and header[8:] == stamp


@functools.lru_cache(maxsize=32)
def _contents(path: str, written: int) -> defaultdict[tuple[str, int], list[CodeType]]:
    """`written` is only a part of the cache's key."""
    data, codes = bytes_of(path), defaultdict[tuple[str, int], list[CodeType]](list)
    for each in all_codes(marshal.loads(data[_HEADER:])) if data.startswith(MAGIC_NUMBER) else ():
        codes[each.co_qualname, each.co_firstlineno].append(each)
    return codes
