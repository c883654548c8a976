"""Bring a project made by an older release up to date."""
