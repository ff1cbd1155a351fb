"""What the prices need to know of the count in progress."""

from readbudget.plain.bills import is_counted, is_looked_into, note_priced

__all__ = ["is_counted", "is_looked_into", "note_priced"]
