"""Checks for slips that would let a test pass without doing what its author meant."""
