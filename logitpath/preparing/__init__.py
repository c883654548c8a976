"""Decide each column's type, split the rows, and check them."""
