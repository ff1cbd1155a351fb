"""Keeps the API page in the reader's terms: a signature names a type only if the page defines it."""

import inspect

import readbudget

DEFINED = {*readbudget.__all__, "Dashboard", "LivePage", "Tuner"}


def keep_defined_result(app, kind, name, obj, options, parameters, result):
    """Autodoc shows no types. This puts back the result's, as `Computed` for `Computed[list[R]]`."""
    if kind not in ("function", "method") or parameters is None:
        return None
    annotation = inspect.signature(obj).return_annotation
    outer = annotation.partition("[")[0] if isinstance(annotation, str) else getattr(annotation, "__name__", "")
    return parameters, outer if outer in DEFINED else ""


def setup(app):
    app.connect("autodoc-process-signature", keep_defined_result)
    return {"parallel_read_safe": True}
