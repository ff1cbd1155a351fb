"""Only `readbudget.interpreter` and its witness depend on the interpreter's insides, or change the process."""

import ast
import re
from pathlib import Path

import pytest

import readbudget
import readbudget_ipy

PACKAGE = Path(readbudget.__file__).parent
WITNESS = PACKAGE.with_name("readbudget_witness.py")  # it runs in other Pythons, which must not import the package
FILES = [
    *PACKAGE.rglob("*.py"),
    *PACKAGE.parent.glob("*readbudget*.py"),
    *Path(readbudget_ipy.__file__).parent.rglob("*.py"),
]

MODULES = {"dis", "opcode", "gc", "ctypes", "linecache", "_thread", "readbudget.interpreter.patches"}
# What only says where code is, such as `co_filename` or `f_lineno`, may be read anywhere.
NAMES = re.compile(
    r"_getframe|_current_frames|currentframe|getrefcount|version_info|python_version\w*|f_lasti|tb_lasti"
    r"|co_(code|consts|flags|lines|positions|linetable|exceptiontable)|(gi|cr|ag)_(frame|code|running|yieldfrom|await)"
    r"|[sg]et(profile|trace|recursionlimit)|unraisablehook|catch_warnings|simplefilter|filterwarnings"
    r"|_[sg]et_running_loop|_(enter|leave)_task|_log_traceback"
)
PRIVATE = re.compile(r"(asyncio|importlib|sys|threading)(\.\w+)*\._[a-z]\w*")
CHANGED = re.compile(r".*\.__code__|(sys|builtins)\.\w+(\[.*\])?")
CHANGING = re.compile(r"sys\.(modules|path|meta_path)\.(pop|update|insert|append|remove|setdefault)")


def tricks(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from (each.name for each in names if each.name in MODULES)
            case ast.ImportFrom(module=module, names=names):
                yield from (each.name for each in names if module in MODULES or NAMES.fullmatch(each.name))
            case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=name), *_]) if NAMES.fullmatch(name):
                yield name
            case ast.Attribute(ctx=ast.Load(), attr=name):
                text = ast.unparse(node) if isinstance(node.value, ast.Name | ast.Attribute) else name
                if NAMES.fullmatch(name) or PRIVATE.fullmatch(text) or CHANGING.fullmatch(text):
                    yield text
            case ast.Attribute() | ast.Subscript(ctx=ast.Store() | ast.Del()) if CHANGED.fullmatch(ast.unparse(node)):
                yield ast.unparse(node)


def test_no_other_file_has_such_tricks():
    outside = [path for path in FILES if not path.is_relative_to(PACKAGE / "interpreter") and path != WITNESS]
    assert len(outside) > 100
    assert {str(path): found for path in outside if (found := list(tricks(path.read_bytes())))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import gc",
        "from sys import getrefcount",
        "sys._getframe(1)",
        "frame().f_code.co_code",
        "getattr(steps, 'gi_frame', None)",
        "asyncio.tasks._current_tasks",
        "function.__code__ = other",
        "sys.modules[name] = module",
        "sys.path.insert(0, folder)",
    ],
)
def test_a_trick_is_noticed(source):
    assert list(tricks(source))
