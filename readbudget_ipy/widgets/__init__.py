"""The tuner and the demo dashboard."""
