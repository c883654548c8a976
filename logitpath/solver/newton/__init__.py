"""Proximal Newton steps: the objective in unit columns, its curvature, and when to stop."""
