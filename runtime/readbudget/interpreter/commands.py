"""The Python code that a command will run, as far as its words say."""

import ast
import contextlib
import importlib.util
import itertools
import os
import re
import sys
from collections.abc import Iterator, Mapping
from io import FileIO
from os import access
from pathlib import Path
from typing import NamedTuple

from readbudget.interpreter.process import compiler_warnings

_PYTHON = re.compile(r"python[\d.]*w?(\.exe)?")
_SHEBANG = re.compile(rb"#!(.*python|/bin/sh\n'''exec')")  # pip writes the second for a long path, or one with spaces
_BEFORE_A_PROGRAM = re.compile(r"[;&|(\n]+|\w+=.*")
_BEFORE_A_LINE = re.compile(r"\S*sh -\w*c")
# `shlex` would do, but it is looked into, so its work would be charged to the count.
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)["]""", re.DOTALL)
_WORD = re.compile(rf"""(?:{_QUOTED.pattern}|[^\s;&|()<>])+|[;&|()<>\n]+""", re.DOTALL)


class Program(NamedTuple):
    """A file that a new Python is told to run."""

    name: str
    filename: str


def programs_of(command: object, cwd: object = None, env: Mapping[str, str] | None = None) -> Iterator[Program]:
    """`command` is a list of words, or a line for the shell. Python may follow another program, such as `env`."""
    words, folder = _words_of(command), Path(*_words_of([cwd]))
    for place, (before, word) in enumerate(itertools.pairwise([";", *words])):
        if _PYTHON.fullmatch(os.path.basename(word)):
            yield from _given_to_python(iter(words[place + 1 :]), folder)
        elif _BEFORE_A_LINE.fullmatch(" ".join(words[max(0, place - 2) : place])):
            yield from programs_of(word, cwd, env)
        elif _BEFORE_A_PROGRAM.fullmatch(before):
            yield from _script(word, folder, os.fsdecode((env or os.environ).get("PATH", os.defpath)))


def _words_of(command: object) -> list[str]:
    if isinstance(command, str | bytes):
        return [_QUOTED.sub(_unquoted, found[0]) for found in _WORD.finditer(os.fsdecode(command))]
    words = command if isinstance(command, list | tuple) else [command]  # an iterator could be read only once
    return [os.fsdecode(each) for each in words if isinstance(each, str | bytes | os.PathLike)]


def _unquoted(found: re.Match[str]) -> str:
    return found[1] or found[2] or re.sub(r'\\(["\\$`])', r"\1", found[3] or "")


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


def _script(word: str, folder: Path, search_path: str) -> Iterator[Program]:
    """An installed one is only a few lines, which import the code that does the work."""
    installed = [folder / each for each in search_path.split(os.pathsep)]
    paths = [folder / word] if os.sep in word else (each / word for each in installed)
    for path in itertools.islice(filter(_exists, paths), 1):
        with contextlib.suppress(OSError), FileIO(path) as file:
            if not _SHEBANG.match(start := file.read(512)):
                return
            if path.parent in (*installed, Path(sys.executable).parent):
                yield from _holding(_imported_by(start + file.read()), word, path.parent)
            else:
                yield Program(word, str(path.absolute()))


def _exists(path: Path) -> bool:
    """Not by `pathlib`, which would call a test's mock of `os.stat`."""
    with contextlib.suppress(ValueError):
        return access(path, os.F_OK)
    return False


def _imported_by(text: str | bytes) -> list[str]:
    try:
        with compiler_warnings("ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):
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
