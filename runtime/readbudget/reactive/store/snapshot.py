"""The old home of these names. Import them from `readbudget.reactive.store`."""

from readbudget.reactive.store.copying import peek, snapshot
from readbudget.reactive.store.previews import preview

__all__ = ["peek", "preview", "snapshot"]
