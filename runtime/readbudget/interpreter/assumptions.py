"""What this package takes for granted of Python, checked once. With any of it wrong, a count could be wrong too."""

import gc
import sys
from collections.abc import Callable

from readbudget.interpreter import versions


def check_interpreter() -> None:
    supported = "CPython {}.{} to {}.{}".format(*versions.OLDEST, *versions.NEWEST)
    if not versions.IS_KNOWN:  # the bytecode that we write could crash it, so none is tried
        raise ImportError(
            f"readbudget needs {supported}, and this is {versions.NAME}. "
            "Use one of those, or look for a newer release of readbudget-ipy."
        )
    for assumption in _ASSUMPTIONS:
        try:
            holds, cause = assumption(), None
        except Exception as error:
            holds, cause = False, error
        if not holds:
            name = assumption.__name__.strip("_").replace("_", " ")
            raise ImportError(
                f"readbudget cannot count on this build of {versions.NAME}, which fails its check of {name}. "
                f"Use a standard build of {supported}, and please report this."
            ) from cause


def _hidden_frames() -> bool:
    """A function can be called through another that leaves no frame."""
    from readbudget.interpreter.rewriting.hidden import hidden

    @hidden
    def through(function: Callable[[], object]) -> object:
        return function()

    return through(lambda: sys._getframe(1).f_code) is sys._getframe().f_code


def _dropped_results() -> bool:
    """A frame shows whether the result of the call that it is making is used."""
    from readbudget.interpreter.bytecode import result_is_dropped

    answers = []

    def ask() -> object:
        answers.append(result_is_dropped(sys._getframe(1)))
        return None

    ask()
    return ask() is None and answers == [True, False]


def _built_in_methods() -> bool:
    """The fields of a method that is written in C are where we change them."""
    from readbudget.interpreter.rewriting.c_methods import is_laid_out_as_expected

    return is_laid_out_as_expected()


def _built_in_classes() -> bool:
    """So are those of a class."""
    from readbudget.interpreter.rewriting.swaps import are_classes_as_expected

    return are_classes_as_expected()


def _young_objects() -> bool:
    """The garbage collector lists new objects in the order of their making."""
    made: list[list[object]] = [[] for _ in range(5)]
    ids = list(map(id, made))
    order = list(filter(ids.__contains__, map(id, gc.get_objects(0))))
    return order == ids[len(ids) - len(order) :]  # a collection may have taken the first


def _generator_variables() -> bool:
    """The garbage collector knows of a generator, and of what it holds."""
    rows = iter([0])
    generator = (row for row in rows)
    return gc.is_tracked(generator) and any(each is rows for each in gc.get_referents(generator))


_ASSUMPTIONS = (
    *(_hidden_frames, _dropped_results, _generator_variables, _young_objects),
    *(_built_in_methods, _built_in_classes),
)
