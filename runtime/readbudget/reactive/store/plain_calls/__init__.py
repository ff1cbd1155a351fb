"""Plain answers in the user's own code, from `type(v)` and from calls that read a value whole, such as `json.dumps`.

No view can pass for the original with those. So while a runtime works, the user's functions that make such calls are
rewritten to pass a snapshot. Most patterns have no such function, and then the rewriter is not even imported.
"""

import contextlib
from collections.abc import Sequence

from readbudget.reactive.store.plain_calls.search import Search
from readbudget.reactive.tracking import Meter


class PlainCalls(Search):
    def in_force(self, meters: Sequence[Meter]) -> contextlib.AbstractContextManager[None]:
        """The block in which the functions that have been found run with their hooks."""
        if not (self.has_found or self.has_gaps):
            return contextlib.nullcontext()
        from readbudget.reactive.store.plain_calls.hooks import hooked

        return hooked(self, meters)
