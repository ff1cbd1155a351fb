"""The Python code that a command will run, as far as its words say."""

import ast
import contextlib
import importlib.util
import itertools
import os
import re
import shlex
import sys
from collections.abc import Iterator
from io import FileIO
from os import access
from pathlib import Path
from typing import NamedTuple

_PYTHON = re.compile(r"python[\d.]*w?(\.exe)?")
_SHEBANG = re.compile(rb"#!(.*python|/bin/sh\n'''exec')")  # pip writes the second for a long path, or one with spaces
_BEFORE_A_PROGRAM = re.compile(r"[;&|(]*|\w+=.*")


class Program(NamedTuple):
    """A file that a new Python is told to run."""

    name: str
    filename: str


def programs_of(command: object, cwd: object = None) -> Iterator[Program]:
    """`command` is a list of words, or a line for the shell."""
    words, folder = _words_of(command), Path(*_words_of([cwd]))
    for place, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        if _PYTHON.fullmatch(os.path.basename(word)):
            yield from _given_to_python(iter(words[place + 1 :]), folder)
        elif before == "-c" and words[0].endswith("sh"):
            yield from programs_of(word, folder)
        elif _BEFORE_A_PROGRAM.fullmatch(before):
            yield from _script(word, folder)


def _words_of(command: object) -> list[str]:
    try:
        if isinstance(command, list | tuple):
            return list(map(os.fsdecode, command))
        if isinstance(command, str | bytes):
            splitter = shlex.shlex(os.fsdecode(command), posix=True, punctuation_chars=True)
            splitter.whitespace_split = True
            return list(splitter)
    except (TypeError, ValueError):  # which is for Python or the shell to report
        pass
    return [os.fsdecode(command)] if isinstance(command, os.PathLike) else []  # an iterator could be read only once


def _given_to_python(words: Iterator[str], folder: Path) -> Iterator[Program]:
    for word in words:
        if word in ("-W", "-X"):
            next(words, "")
        elif option := re.fullmatch(r"-[a-bd-ln-zA-VYZ]*([cm])(.*)", word, re.DOTALL):
            given = option[2] or next(words, "")
            name, modules = (f"python -m {given}", [given]) if option[1] == "m" else ("python -c", _imported_by(given))
            yield from _holding(modules, name, folder)
            return
        elif word == "-" or not word.startswith("-"):
            if _exists(folder / word):
                yield Program(f"python {word}", str((folder / word).absolute()))
            return


def _script(word: str, folder: Path) -> Iterator[Program]:
    """An installed command is only a few lines, which import the code that does the work."""
    paths = (folder / each / word for each in ([""] if os.sep in word else os.get_exec_path()))
    for path in itertools.islice(filter(_exists, paths), 1):
        with contextlib.suppress(OSError), FileIO(path) as file:
            if _SHEBANG.match(start := file.read(512)):
                own = [Program(word, str(path.absolute()))] if path.suffix == ".py" else []
                yield from own or _holding(_imported_by(start + file.read()), word, path.parent)


def _exists(path: Path) -> bool:
    """Not by `pathlib`, which would call a test's mock of `os.stat`."""
    with contextlib.suppress(ValueError):
        return access(path, os.F_OK)
    return False


def _imported_by(text: str | bytes) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return []
    whole = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return whole + [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]


def _holding(modules: list[str], name: str, folder: Path) -> Iterator[Program]:
    packages = dict.fromkeys(each.partition(".")[0] for each in modules)
    return (Program(name, file) for package in packages for file in _file_of(package, folder))


def _file_of(package: str, folder: Path) -> list[str]:
    nearby = (folder / f"{package}.py", folder / package / "__init__.py", folder / package / "__main__.py")
    if found := [str(each.absolute()) for each in nearby if _exists(each)]:
        return found[:1]
    if package in sys.modules or not package.isidentifier():
        return list(filter(None, [getattr(sys.modules.get(package), "__file__", None)]))
    spec = importlib.util.find_spec(package)
    return [spec.origin] if spec and spec.origin and spec.has_location else []
