"""Declarations of limits, the verdicts that they give, and suggestions for them."""
