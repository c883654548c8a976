"""One file for each kind of term. `table` lists them."""
