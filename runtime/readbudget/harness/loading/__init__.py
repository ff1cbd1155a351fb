"""Finding the tests of a file, a notebook cell or a function, and what is declared for them."""
