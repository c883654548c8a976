"""What deserves a look before the model is trusted."""
