"""Where a project keeps its files, relative to its root. dvc.yaml names the same paths."""

from pathlib import Path

STAGES = ("prepare", "scale", "train", "evaluate", "plot")

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")

# Rows, and what is known of single rows, stay under data/ and never reach MLflow.
RAW = Path("data/raw")
CODE = Path("data/code")
PREPARED = Path("data/prepared")
SCALED = Path("data/scaled")
FITTED = Path("data/fitted")

# Each stage's record is the folder of its name here.
REPORTS = Path("reports")
METRICS = REPORTS / "metrics.json"
COEFFICIENTS = REPORTS / "coefficients.csv"
MODEL = REPORTS / "model.json"
REPORT = REPORTS / "report.html"
COMPARISON = REPORTS / "compare.html"
VALIDATION = REPORTS / "validation.html"

# Ignored by git: receipts, locks and scratch space.
PRIVATE = Path(".logitpath")
# There from the start of `logitpath new` until the project has run.
UNFINISHED = PRIVATE / "unfinished"
