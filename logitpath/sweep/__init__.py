"""Run a grid of settings in warm workers, each point as a DVC experiment."""
