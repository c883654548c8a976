"""A run's tables, figures and methods, for Word or Excel."""
