"""The Python code that a command will run, as far as its words say.

They tell of what no witness does: a Python of another environment, or one that has yet to start as the count closes.
"""

import ast
import contextlib
import importlib.util
import itertools
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from io import FileIO
from os import access, stat  # not by `pathlib`, which would call a test's mock of `os.stat`
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from readbudget.interpreter.process import compiler_warnings
from readbudget_witness import TEXT, loops_anywhere

_PYTHON = re.compile(r"python[\d.]*w?(\.exe)?")
_SHEBANG = re.compile(rb"#!(.*python|/bin/sh\n'''exec')")  # pip writes the second for a long path, or one with spaces
_SHELL = re.compile(r"(ba|da|fi|k|z)?sh")
_BETWEEN_COMMANDS = re.compile(r"[;&|()\n]+")
# Each runs a later word as a program.
_LAUNCHERS = {"conda", "env", "nice", "nohup", "pdm", "pipenv", "poetry", "sudo", "time", "timeout", "uv", "xargs"}
# `shlex` would do, but it is looked into, so its work would be charged to the count.
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)["]""", re.DOTALL)
_WORD = re.compile(rf"""(?:{_QUOTED.pattern}|[^\s;&|()<>])+|[;&|()<>\n]+""", re.DOTALL)


class Program(NamedTuple):
    """A file that a new Python is told to run."""

    name: str
    filename: str


def programs_of(command: object, cwd: object = None, env: Mapping[Any, Any] | None = None) -> Iterator[Program]:
    """`command` is a list of words, or a line for the shell. Python or a shell may follow any other program."""
    words, folder = _words_of(command), Path(*_words_of([cwd]))
    pairs = map(_words_of, (os.environ if env is None else env).items())
    variables = {pair[0]: pair[1] for pair in pairs if len(pair) == 2}
    program = ""  # the one whose arguments these words are, once that is known
    for place, (before, word) in enumerate(itertools.pairwise(["", *words])):
        name = os.path.basename(word)
        if _BETWEEN_COMMANDS.fullmatch(word):
            program = ""
        elif _SHELL.fullmatch(program) and re.fullmatch(r"-\w*c", before):
            yield from programs_of(word, folder, variables)
        elif program == "cd":
            folder /= word
        elif not program and (setting := re.fullmatch(r"(\w+)=(.*)", word)):
            variables[setting[1]] = os.path.expandvars(setting[2])
        elif _PYTHON.fullmatch(name):
            program = name
            yield from _given_to_python(iter(words[place + 1 :]), folder, variables.get("PYTHONPATH", ""))
        elif _SHELL.fullmatch(name) or (word == "cd" and not program):
            program = name
        elif not program and name not in _LAUNCHERS:  # a word that names no file is a keyword, or a launcher's option
            installed = _folders_in(variables.get("PATH", os.defpath), folder)
            paths = [folder / word] if os.sep in word else (each / word for each in installed)
            if path := next(filter(_can_run, paths), None):
                program = name
                yield from _script(word, path, installed)


def _folders_in(search_path: str, folder: Path) -> list[Path]:
    return [folder / each for each in search_path.split(os.pathsep)]


def _words_of(command: object) -> list[str]:
    if isinstance(command, str | bytes):
        return [_QUOTED.sub(_unquoted, found[0]) for found in _WORD.finditer(os.fsdecode(command))]
    words = command if isinstance(command, list | tuple) else [command]  # an iterator could be read only once
    return [os.fsdecode(each) for each in words if isinstance(each, str | bytes | os.PathLike)]


def _unquoted(found: re.Match[str]) -> str:
    return found[1] or found[2] or re.sub(r'\\(["\\$`])', r"\1", found[3] or "")


def _given_to_python(words: Iterator[str], folder: Path, search_path: str) -> Iterator[Program]:
    for word in words:
        if word in ("-W", "-X"):
            next(words, "")
        elif option := re.fullmatch(r"-[a-bd-ln-zA-VYZ]*([cm])(.*)", word, re.DOTALL):
            given = option[2] or next(words, "")
            name, modules = (f"python -m {given}", [given]) if option[1] == "m" else ("python -c", _imported_by(given))
            if option[1] == "c" and _has_loop(given):
                yield Program(name, TEXT)
            yield from _holding(modules, name, [folder, *_folders_in(search_path, folder)])
            return
        elif word == "-" or not word.startswith(("-", "<")):
            if word.endswith(".py") or _exists(folder / word):  # the shell may have yet to expand it
                yield Program(f"python {word}", str((folder / word).absolute()))
            return


def _script(word: str, path: Path, installed: list[Path]) -> Iterator[Program]:
    """An installed one is only a few lines, which import the code that does the work."""
    with contextlib.suppress(OSError), FileIO(path) as file:
        if not _SHEBANG.match(start := file.read(512)):
            return
        if path.parent in (*installed, Path(sys.executable).parent):
            yield from _holding(_imported_by(start + file.read()), word, [path.parent])
        else:
            yield Program(word, str(path.absolute()))


def _exists(path: Path) -> bool:
    with contextlib.suppress(ValueError):
        return access(path, os.F_OK)
    return False


def _can_run(path: Path) -> bool:
    """Nothing else may be opened: to read a pipe would take its data from the command."""
    with contextlib.suppress(OSError, ValueError):
        return access(path, os.X_OK) and S_ISREG(stat(path).st_mode)
    return False


@contextlib.contextmanager
def _if_it_compiles() -> Iterator[None]:
    with contextlib.suppress(SyntaxError, ValueError, RecursionError), compiler_warnings("ignore"):
        yield


def _has_loop(text: str) -> bool:
    with _if_it_compiles():
        return loops_anywhere(compile(text, "python -c", "exec", dont_inherit=True))
    return False


def _imported_by(text: str | bytes) -> list[str]:
    nodes: list[ast.AST] = []
    with _if_it_compiles():
        nodes += ast.walk(ast.parse(text))
    whole = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return whole + [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]


def _holding(modules: list[str], name: str, folders: list[Path]) -> Iterator[Program]:
    for package in filter(None, dict.fromkeys(each.partition(".")[0] for each in modules)):
        # In the order of `import`, which takes a folder with no `__init__.py` only if it finds nothing else.
        files = (each / file for each in folders for file in (f"{package}.py", f"{package}/__init__.py"))
        if found := _first(files) or _found_here(package) or _first(each / package for each in folders):
            yield Program(name, found)


def _first(paths: Iterable[Path]) -> str | None:
    return next((str(each.absolute()) for each in paths if _exists(each)), None)


def _found_here(package: str) -> str | None:
    """The file from which this process would import it."""
    if package in sys.modules:
        return getattr(sys.modules[package], "__file__", None)
    spec = importlib.util.find_spec(package)
    return spec.origin if spec and spec.has_location else None
