"""Curves, intervals and inference: arrays in, tidy tables out."""
