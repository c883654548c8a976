"""`logitpath validate`: judge models on rows that they never saw."""
