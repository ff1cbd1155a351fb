"""Hearing each statement that is handed to a database driver, and taking the values out of it."""
