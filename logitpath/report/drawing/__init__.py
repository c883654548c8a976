"""What every figure is drawn with. It knows nothing of models."""
