"""Putting hooks into functions for the length of a run. What the hooks are is up to a `Transform`."""
