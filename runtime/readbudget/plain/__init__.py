"""Counting plain code, on its real objects, where it reads."""
