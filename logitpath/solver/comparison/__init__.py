"""Other solvers, which are here to be compared with."""
