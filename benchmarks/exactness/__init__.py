"""Dirty problems, fitted and then checked by an independent fit in extended precision."""
