"""A module's annotations, wherever this version of Python keeps them."""

import importlib
from collections.abc import Iterable, Mapping
from typing import Any

from readbudget.interpreter.versions import LAZY_ANNOTATIONS


def module_annotations(namespace: Mapping[str, Any], names: Iterable[str]) -> Mapping[str, object]:
    """To work them out may run the user's code, so that is done only if one of `names` is among them."""
    annotate = namespace.get("__annotate__") if LAZY_ANNOTATIONS else None
    if annotate is not None and any(name in annotate.__code__.co_consts for name in names):
        library = importlib.import_module("annotationlib")
        return dict(library.call_annotate_function(annotate, library.Format.FORWARDREF))
    return namespace.get("__annotations__") or {}
