"""What the author of a pattern holds: cells, computeds, handlers, resources and UI."""
