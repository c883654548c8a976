"""The model as one SELECT over the raw table."""
