"""Loss, Newton steps and the path over C. Knows nothing of tables, files or names."""
