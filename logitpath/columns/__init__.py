"""A column, and how one of its cells is read."""
