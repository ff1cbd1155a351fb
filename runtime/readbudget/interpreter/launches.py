"""The ways in which a command is started. No module is imported for that."""

import functools
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from readbudget.interpreter.commands import Program, programs_of
from readbudget.interpreter.disguises import Doors, Method
from readbudget.interpreter.rewriting.hidden import hidden

Launcher = Callable[..., Iterable[Program]]
"""Given the arguments of a function that starts a command, it gives the programs that they name."""


def _run_by_popen(popen: object, command: object, *others: Any) -> Iterable[Program]:
    executable, _, _, _, cwd, env, _, _, shell = others[:9]
    if isinstance(command, list | tuple) and command:
        command = command[0] if shell else [executable or command[0], *command[1:]]
    return programs_of(command, cwd, env)


def _run_in_terminal(spawn: object, command: object, /, **options: object) -> Iterable[Program]:
    """It is how IPython runs a line that starts with `!`."""
    return programs_of(command, options.get("cwd"))


def _run_on_uvloop(loop: object, protocol_factory: object = None, *words: object, **options: Any) -> Iterable[Program]:
    return programs_of(words, options.get("cwd"), options.get("env"))


def _run_in_uvloops_shell(
    loop: object, protocol_factory: object = None, cmd: object = None, **options: Any
) -> Iterable[Program]:
    return programs_of(cmd, options.get("cwd"), options.get("env"))


def _run_by_system(command: object = None, *others: object, **options: object) -> Iterable[Program]:
    return programs_of(command)


def _spawned(path: object = None, words: object = None, /, *others: object, **options: object) -> Iterable[Program]:
    return programs_of([path, *words[1:]]) if isinstance(words, list | tuple) else ()


BUILT_IN_LAUNCHERS: dict[object, Launcher] = {
    os.system: _run_by_system,
    **{getattr(os, name): _spawned for name in ("posix_spawn", "posix_spawnp") if hasattr(os, name)},
}
"""A call site must look out for these, since code may have taken hold of one before the count."""


def launch_doors(starting: Callable[[Iterable[Program]], AbstractContextManager[None]]) -> Doors:
    """Each command then starts inside `starting`."""

    def door(launcher: Launcher, original: Callable[..., object]) -> Callable[..., object]:
        @hidden
        def launch(*args: object, **options: object) -> object:
            with starting(launcher(*args, **options)):
                return original(*args, **options)

        return launch

    return {
        Method("subprocess", "Popen", "_execute_child"): functools.partial(door, _run_by_popen),
        Method("pexpect.pty_spawn", "spawn", "_spawnpty"): functools.partial(door, _run_in_terminal),
        Method("uvloop", "Loop", "subprocess_exec"): functools.partial(door, _run_on_uvloop),
        Method("uvloop", "Loop", "subprocess_shell"): functools.partial(door, _run_in_uvloops_shell),
        Method("os.path", "os", "system"): functools.partial(door, _run_by_system),  # a thread may be given it to call
    }
