"""Make and drive a DVC project."""
