"""Bytes to frames of cells. Knows nothing of types or models."""
