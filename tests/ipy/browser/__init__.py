"""Tests that drive Jupyter in a browser. They are a package so that they can share one page."""
