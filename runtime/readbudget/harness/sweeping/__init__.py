"""Running tests, or a plain function, at several sizes."""
