"""A fitted model, from raw row to probability, and the ways to take it elsewhere."""
