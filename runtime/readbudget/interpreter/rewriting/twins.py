"""Twins. The twin of a code object does the same as it does, and calls hooks on the way."""

import __future__

import ast
import contextlib
import dis
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from readbudget.interpreter.bytecode import all_codes
from readbudget.interpreter.contents import nested_in
from readbudget.interpreter.memory import no_collections
from readbudget.interpreter.process import compiler_warnings
from readbudget.interpreter.recursion import SpareFrames
from readbudget.interpreter.rewriting import explaining
from readbudget.interpreter.rewriting.caches import vouched_for, was_edited
from readbudget.interpreter.rewriting.shelves import shelf_of
from readbudget.interpreter.rewriting.sources import FUNCTIONS, readings, readings_of
from readbudget.interpreter.rewriting.texts import Reading, is_passing, is_remembered
from readbudget.interpreter.rewriting.units import Unit
from readbudget.interpreter.source import children, lines_of, saved_lines

FUTURE_FLAGS = __future__.annotations.compiler_flag
_NOP = bytes([dis.opmap["NOP"], 0])
_TOP = ast.parse("pass").body[0]
_SPARE_FRAMES = 5000  # a first call may come from the bottom of a recursion, and a long `elif` chain is a deep tree


class Transform:
    """What hooks to put in. Twins are cached by their transforms, so make each one once."""

    stage = 0
    """Transforms apply in the order of their stages. Of two in one stage, only the one that was entered last does."""

    label = ""
    """Twins are saved on disk under this, if there is one. They must then depend only on their tree and their unit."""

    def rewrite(self, node: Any, unit: Unit) -> None:
        """Change the body of a `def` or `lambda` in place. Its nested functions must keep their number and order."""
        raise NotImplementedError

    def rewrite_top_level(self, tree: ast.mod, unit: Unit) -> None:
        """Change code that is about to be given to `exec`."""
        _rewrite_functions(self, tree, unit)

    searches = True
    """Whether each function of the wanted files is offered to it. If not, it names its own."""

    def for_file(self, filename: str) -> "Transform":
        """Itself, or one that does the same to this file, and whose twins it can share."""
        return self

    def functions(self) -> Iterable[FunctionType]:
        """The new functions that need these hooks, if it does not leave that to a search."""
        raise NotImplementedError

    def accepts(self, function: FunctionType) -> bool:
        """Whether to rewrite this function, which is in a wanted file."""
        return True

    def finish(self, twin: CodeType) -> CodeType:
        """A last change to each code object."""
        return twin

    def missed(self, function: FunctionType, reason: str, caller: FrameType | None) -> bool:
        """Hear that a function is about to run as it is. Return True to hear of its next call too."""
        return False

    def rearmed(self) -> None:
        """Hear that what is rewritten has changed, or that this transform is no longer in use."""

    def importing(self) -> contextlib.AbstractContextManager[object]:
        """The context in which an import runs."""
        return contextlib.nullcontext()


class NoTwin(Exception):
    """The message is a clause that says why."""


class Origin:
    """The last constant of each code object that we make: the code that it stands in for."""

    __slots__ = ("code", "filename", "made", "stages")

    def __init__(self, code: CodeType, transforms: tuple[Transform, ...] = (), filename: str = "") -> None:
        self.code = code
        self.filename = filename or code.co_filename  # what reports call its source
        self.stages = tuple(transform.stage for transform in transforms)
        self.made = 0  # the id of the code that we made, since an altered copy has the same constants

    def claim(self, made: CodeType) -> CodeType:
        self.made = id(made)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return _copied_origin, (self.code, self.code.co_filename)


def _copied_origin(code: CodeType, filename: str) -> Origin:
    """cloudpickle has copied a function with its constants, and dropped the name of its file."""
    return Origin(code.replace(co_filename=filename))


def origin_of(code: CodeType) -> Origin | None:
    constants = code.co_consts
    return constants[-1] if constants and type(constants[-1]) is Origin else None


def is_altered(code: CodeType) -> bool:
    """Whether someone made it from ours, with `replace`. It has our hooks, and to arm it would undo their change."""
    return (origin := origin_of(code)) is not None and origin.made != id(code)


def original_of(code: CodeType) -> CodeType:
    constants = code.co_consts
    if not constants or type(constants[-1]) is not Origin:
        return code
    original: CodeType = constants[-1].code
    if code.co_flags & ~original.co_flags & inspect.CO_ITERABLE_COROUTINE:  # `types.coroutine` was applied since
        return original.replace(co_flags=original.co_flags | inspect.CO_ITERABLE_COROUTINE)
    return original


class _Drafts(NamedTuple):
    """Twins that were compiled together, with placeholders."""

    twins: dict[CodeType, CodeType]  # by original
    unit: Unit


# By transforms and file name, then by code. Code compares by value, so a nested function finds the twin that was
# compiled along with the function around it.
_compiled: dict[tuple[tuple[Transform, ...], str], dict[CodeType, _Drafts]] = {}


def twin_of(code: CodeType, namespace: dict[str, Any], transforms: tuple[Transform, ...]) -> CodeType:
    """The twin of a function's code, or of a whole file's. This raises `NoTwin` if there can be none."""
    known = {} if is_passing(code) else _compiled.setdefault((transforms, code.co_filename), {})
    wanted = _as_compiled(code)
    with _undisturbed():
        if (drafts := known.get(wanted)) is None:
            drafts = _saved_or_new(wanted, namespace, transforms)
            known.update(dict.fromkeys(drafts.twins, drafts))
        return _finished(code, drafts.twins[wanted], drafts.unit, transforms)


def _saved_or_new(wanted: CodeType, namespace: dict[str, Any], transforms: tuple[Transform, ...]) -> _Drafts:
    # Hooks are saved by name. If a test has had this package imported anew, those names mean the other copy's.
    labels = [each.label if _has_its_name(type(each)) else "" for each in transforms]
    is_saved = all(labels) and not is_remembered(wanted) and not explaining.NAMES
    shelf = shelf_of(wanted.co_filename, namespace, "-".join(labels)) if is_saved else None
    if shelf and (found := shelf.find(wanted, namespace)):
        drafts = _Drafts(*found)
    else:
        drafts = _drafts(wanted, namespace, transforms)
        if shelf:
            shelf.add(*drafts)
    drafts.unit.let_go()
    return drafts


def _has_its_name(kind: type) -> bool:
    return getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind


def _drafts(wanted: CodeType, namespace: dict[str, Any], transforms: tuple[Transform, ...]) -> _Drafts:
    """The twin of `wanted`, and those of the functions that are compiled along with it."""
    filename, whole = wanted.co_filename, wanted.co_name == "<module>"
    for reading in readings(wanted, namespace):
        if (found := _read(reading, wanted)) and wanted in all_codes(found[1]):
            return _rewritten(*found, Unit(reading.filename or filename, namespace), wanted, transforms)
    # Another compiler made it. Functions of one name on one line, such as two lambdas, are matched by their order.
    theirs = [] if whole else vouched_for(wanted, namespace)
    for reading in itertools.islice(readings_of(saved_lines(filename), wanted, namespace), 1) if theirs else ():
        if found := _read(reading, wanted):
            place = wanted.co_qualname, wanted.co_firstlineno
            ours = [each for each in all_codes(found[1]) if (each.co_qualname, each.co_firstlineno) == place]
            if [each.co_freevars for each in ours] == [each.co_freevars for each in theirs]:
                twins, unit = _rewritten(*found, Unit(filename, namespace), wanted, transforms)
                return _Drafts({wanted: twins[ours[theirs.index(wanted)]]}, unit)
    if filename == "<string>" or not lines_of(filename):  # 3.13.0 keeps the text of `python -c` under that name
        raise NoTwin("it has no source, so define it in a file or a notebook cell, or inside the measured code")
    if was_edited(filename, namespace):
        raise NoTwin("its file has changed since it was imported, so import it again or restart Python")
    raise NoTwin("its code is not what its source compiles to, so measure it without any tool that rewrites code")


def _read(reading: Reading, wanted: CodeType) -> tuple[ast.mod, CodeType] | None:
    """Its tree, and what that compiles to."""
    try:
        tree = reading.tree()
        return tree, _compile_like(wanted, reading.proof() if reading.proof else tree)
    except (SyntaxError, ValueError):
        return None


def _compile_like(code: CodeType, tree: Any) -> CodeType:
    mode = {ast.Expression: "eval", ast.Interactive: "single"}.get(type(tree), "exec")
    flags = code.co_flags & FUTURE_FLAGS | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    compiled: CodeType = compile(tree, code.co_filename, mode, flags, dont_inherit=True)
    return compiled


def _rewritten(
    tree: ast.mod, original: CodeType, unit: Unit, wanted: CodeType, transforms: tuple[Transform, ...]
) -> _Drafts:
    whole = wanted.co_name == "<module>"
    try:
        for transform in transforms:
            if whole:
                transform.rewrite_top_level(tree, unit)
            else:
                _rewrite_functions(transform, tree, unit)
            _locate(tree)
        pairs = list(_all_pairs(original, _compile_like(wanted, tree)))
    except (SyntaxError, RecursionError) as error:  # Python limits how deeply blocks and expressions nest
        raise NoTwin("it is nested too deeply to add hooks to, so split it into smaller functions") from error
    explaining.show_rewritten(tree, unit.filename, unit.constants)
    return _Drafts(dict(pairs if whole else pairs[1:]), unit)


def _as_compiled(code: CodeType) -> CodeType:
    """`code`, without the flag that `types.coroutine` sets, or the padding that line_profiler leaves."""
    body = code.co_code
    while body.endswith(_NOP):
        body = body.removesuffix(_NOP)
    flags = code.co_flags & ~inspect.CO_ITERABLE_COROUTINE
    return code if (body, flags) == (code.co_code, code.co_flags) else code.replace(co_code=body, co_flags=flags)


def compile_twin(
    tree: ast.mod, filename: str, mode: str, flags: int, namespace: dict[str, Any], transforms: tuple[Transform, ...]
) -> CodeType:
    """`compile`, with hooks in the top-level code too. `tree` is changed."""

    def compiled() -> Any:
        return compile(tree, filename, mode, flags, dont_inherit=True)  # type: ignore[call-overload]

    with _undisturbed():
        original = compiled()
        unit = Unit(filename, namespace)
        for transform in transforms:
            transform.rewrite_top_level(tree, unit)
            _locate(tree)
        explaining.show_rewritten(tree, filename, unit.constants)
        return _finished(original, compiled(), unit, transforms)


def _rewrite_functions(transform: Transform, node: ast.AST, unit: Unit, classes: tuple[str, ...] = ()) -> None:
    """Rewrite the outermost functions in `node`."""
    inside = children(node)
    if isinstance(node, FUNCTIONS):
        inside = [node.args, *getattr(node, "decorator_list", ())]
        unit.classes = classes
        transform.rewrite(node, unit)
    for child in inside:
        _rewrite_functions(transform, child, unit, (*classes, node.name) if isinstance(node, ast.ClassDef) else classes)


def _locate(node: Any, parent: Any = _TOP) -> None:
    """Put each new node where its parent is. `ast.fix_missing_locations` would spoil pytest's half-placed nodes."""
    if node._attributes:
        if not hasattr(node, "lineno"):
            node.lineno, node.end_lineno = parent.lineno, getattr(parent, "end_lineno", None)
            node.col_offset, node.end_col_offset = parent.col_offset, getattr(parent, "end_col_offset", None)
        parent = node
    if type(node) is not ast.Name and type(node) is not ast.Constant:
        for child in children(node):
            _locate(child, parent)


def _nested_pairs(original: CodeType, twin: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    ours, theirs = (sorted(nested_in(code), key=lambda each: each.co_name) for code in (original, twin))
    if len(ours) != len(theirs):  # the compiler drops code that cannot run, unless a hook hides that from it
        live = {(each.co_name, each.co_firstlineno) for each in ours}
        theirs = [each for each in theirs if (each.co_name, each.co_firstlineno) in live]
    if [each.co_name for each in ours] != [each.co_name for each in theirs]:
        raise NoTwin("its nested functions could not be told apart, so define each on a line of its own")
    return zip(ours, theirs, strict=True)


def _all_pairs(original: CodeType, twin: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    yield original, twin
    for pair in _nested_pairs(original, twin):
        yield from _all_pairs(*pair)


def _finished(original: CodeType, twin: CodeType, unit: Unit, transforms: tuple[Transform, ...]) -> CodeType:
    """`twin`, with the real objects in place of placeholders, and its origin written in it."""
    nested = {id(new): _finished(old, new, unit, transforms) for old, new in _nested_pairs(original, twin)}

    def real(value: object) -> object:
        if type(value) is tuple:  # the compiler joins constants that stand together
            return tuple(map(real, value))
        return unit.constants.get(value, value) if type(value) is str else nested.get(id(value), value)

    origin = Origin(original, transforms, unit.filename)
    twin = twin.replace(
        co_consts=(*map(real, twin.co_consts), origin),
        co_qualname=original.co_qualname,
        co_flags=twin.co_flags | original.co_flags & inspect.CO_ITERABLE_COROUTINE,
    )
    for transform in transforms:
        if (changed := transform.finish(twin)) is not twin:
            twin = changed.replace(co_consts=(*changed.co_consts, origin))
    return origin.claim(twin)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Room to compile, and no warnings from it. Its trees are soon gone, but would set off full collections."""
    spare = SpareFrames()
    try:
        spare.lend(_SPARE_FRAMES)
        with compiler_warnings("ignore"), no_collections():
            yield
    finally:
        spare.lend(0)
