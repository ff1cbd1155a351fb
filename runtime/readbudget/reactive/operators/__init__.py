"""Incremental operators: results that follow a list row by row."""
