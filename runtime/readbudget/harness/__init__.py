"""Loading tests, and running them into a report."""
