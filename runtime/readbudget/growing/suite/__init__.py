"""Growing the calls that a pytest suite makes into its project."""
