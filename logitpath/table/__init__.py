"""Read, type, check, split, encode and scale a table. Knows nothing of models."""
