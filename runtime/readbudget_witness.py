"""Tells a count what a new Python runs, if a command of that count has started it, however indirectly.

`readbudget_witness.pth` imports this only in such a process. It is outside the package, which is slow to import.

The process is known by a *mark*: a limit on the size of files that is too high to reach. Every descendant inherits
that, whereas a variable would show in a command's environment, and `env=` would drop it.

PYTEST_DONT_REWRITE, or pytest would warn that this was imported before it.
"""

import os
import sys

# Nothing more is imported at the start, since the program may have a module of its own by the same name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
else:
    CodeType = type((lambda: None).__code__)

MARKS = range(2**61, 2**62)
PREFIX = "/tmp/readbudget-witness-"  # `TMPDIR` may differ from one process to the next
TEXT = "<text>"
"""Stands for code with a loop that is in no file: it came by `-c` or standard input, or such code compiled it."""

posix = sys.modules[os.name]
"""What `os` is made from. A program that mocks `os`, or fakes the file system, leaves this alone."""

_STANDARD = os.path.dirname(os.__file__) + os.sep
_is_listening = False


def path_of(mark: int) -> str:
    """The count makes this file, and deletes it."""
    return f"{PREFIX}{mark:x}"


def loops_anywhere(code: CodeType) -> bool:
    from opcode import opname

    names = {opname[each] for each in code.co_code[::2]} - {"JUMP_BACKWARD_NO_INTERRUPT"}  # which ends an `except`
    inner = (each for each in code.co_consts if type(each) is CodeType)
    return any("BACKWARD" in each for each in names) or any(map(loops_anywhere, inner))


def listen(mark: int) -> None:
    global _is_listening
    has_begun = False  # what `site` runs before the program, such as an editor's plugin, is no work of the command

    def hear(event: str, arguments: tuple[object, ...]) -> None:
        nonlocal has_begun
        if not has_begun:
            has_begun = event.startswith("cpython.run_")
        elif event == "exec" and type(code := arguments[0]) is CodeType:
            try:  # `contextlib` may be the module that is being run
                _tell(mark, _name_of(code))
            except Exception:  # the count is over, or the program forbids this
                return

    if not _is_listening:  # a virtual environment reads each `.pth` file twice
        _is_listening = True
        sys.addaudithook(hear)


def _name_of(code: CodeType) -> str:
    """It is empty for a module of this Python's own, and for the code that a module generates."""
    filename = code.co_filename
    if filename.startswith("<"):
        caller = sys._getframe(1).f_back
        return TEXT if (caller is None or _is_text(caller.f_code)) and _is_text(code) and loops_anywhere(code) else ""
    if filename.startswith(_STANDARD) and not filename.startswith("site-packages", len(_STANDARD)):
        return ""
    return filename if filename.startswith("/") else f"{posix.getcwd()}/{filename}"


def _is_text(code: CodeType) -> bool:
    return code.co_filename.startswith(("<string>", "<stdin"))


def _tell(mark: int, name: str) -> None:
    if name:
        file = posix.open(path_of(mark), posix.O_WRONLY | posix.O_APPEND)
        try:
            posix.write(file, name.encode(errors="surrogateescape") + b"\0")
        finally:
            posix.close(file)
