"""Stored data: the views that count reads, and the writes that can be undone."""
