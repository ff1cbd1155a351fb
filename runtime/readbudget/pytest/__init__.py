"""What the pytest plugin does once it is in use. `pytest_readbudget` has the hooks."""
