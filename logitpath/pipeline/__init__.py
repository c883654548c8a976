"""What dvc.yaml says of a stage, and whether that held while the stage ran."""
