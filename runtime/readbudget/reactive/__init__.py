"""Patterns: the store, the engine that runs over it, operators, and what authors hold."""
