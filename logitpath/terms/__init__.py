"""A term turns one or two columns into design columns. Each kind has a file."""
