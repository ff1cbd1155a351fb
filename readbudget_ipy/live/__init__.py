"""`show`: a pattern as a working page, with the cost of each interaction beside it."""
