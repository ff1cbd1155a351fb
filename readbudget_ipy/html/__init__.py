"""Static HTML: no script, no stylesheet, and nothing to import that is slow."""
