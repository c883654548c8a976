"""Typed rows in blocks, as prepare leaves them for the later stages."""
