"""The exceptions of the runtime. Each message names the cause and the remedy."""


class Abort(Exception):
    """Raise it in a handler or an edit to undo its writes without failing the step."""


class PatternError(RuntimeError):
    """Code broke a rule of the runtime: a write in a computed, say, or a read outside a transaction."""


class CycleError(PatternError):
    """Computeds depend on each other in a circle."""


class ConflictError(PatternError):
    """Storage refused a commit and every retry of it."""


class UnstorableError(TypeError):
    """A value cannot be stored, because reads of it could not be counted."""


class NotSettled(RuntimeError):
    """Work was still going on when a cap on rounds, attempts or waiting was reached."""


class DeclarationError(ValueError):
    """A budget declaration, or a step's override, is malformed."""


class UsageError(ValueError):
    """An option, a path or a saved file cannot be used."""


class FetchError(Exception):
    """A request of `fetch` failed. It is the resource's `.error`, and is not raised."""
