"""`readbudget diff`: one test suite, counted on the working tree and on the commit that it began from."""
