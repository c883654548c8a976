"""Shapes that are learnt from the target: smooth curves, bands and pairs."""
