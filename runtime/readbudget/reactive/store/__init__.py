"""Stored data: the views that count reads, and the writes that can be undone.

Code outside this package uses only the names below.
"""

# Imported for their effect: each enters its views in `kinds`.
from readbudget.reactive.store import deques, dict_kinds, sets, struct_classes
from readbudget.reactive.store.changes import net_changes, revert, written_sources
from readbudget.reactive.store.copying import peek, snapshot
from readbudget.reactive.store.counterparts import Commit, Counterparts
from readbudget.reactive.store.derived import DerivedDict, DerivedList
from readbudget.reactive.store.feeds import Feed
from readbudget.reactive.store.foreign import view_remedy
from readbudget.reactive.store.intake import new_root, store, store_key, store_written, watch_initial
from readbudget.reactive.store.kinds import parts_of, with_parts
from readbudget.reactive.store.leaves import (
    ABSENT,
    SCALARS,
    Handle,
    Opaque,
    fingerprint,
    is_loaded_subclass,
    is_value,
    opaque,
    same_leaf,
)
from readbudget.reactive.store.nodes import Indexed, Root, as_argument, hand, is_indirect, is_node, place_of
from readbudget.reactive.store.originals import check_no_lost_writes
from readbudget.reactive.store.plain_calls.choosing import Chooser
from readbudget.reactive.store.plain_calls.hooks import plain_calls
from readbudget.reactive.store.previews import preview, preview_part
from readbudget.reactive.store.rows import close_feed, list_in, open_feed, peek_rows, read_rows, remove_row
from readbudget.reactive.store.sameness import same_result
from readbudget.reactive.store.scans import drop_unread_sources
from readbudget.reactive.store.tables import is_table
from readbudget.reactive.store.walks import walked_dependencies
from readbudget.reactive.store.writing import check_writable
