"""params.yaml → typed, checked settings."""
