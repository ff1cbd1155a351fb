"""Growing the collections in a pattern test's cells."""
