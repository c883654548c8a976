"""Scoring against a pickled scikit-learn Pipeline with pandas: a large file, ten rows, one row.

With --curves, every number has a spline of three coefficients.
"""

import pickle
import shutil
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

import logitpath
from benchmarks.harness import QUICK, markdown, publish, timed

ROWS = 100_000 if QUICK else 5_000_000
ROWS_AT_ONCE = 100_000
NUMBERS = [f"amount_{j}" for j in range(8)]
LEVELS = {"region": 20, "product": 8, "channel": 3, "owner": 2}
PARAMS = "prepare: {data: train.csv, target: outcome, drop: [id], test_size: 0}\n"
# With curves the two are different models of about one size, so their probabilities differ.
SHAPES = {"linear": "passthrough", "spline": SplineTransformer(n_knots=2, include_bias=False)}

# pyarrow is pandas' fastest reader of a large file.
PEER = """
import pickle, sys
import pandas as pd
with open("pipeline.pickle", "rb") as file:
    pipeline = pickle.load(file)
rows = pd.read_csv(sys.argv[1], engine=sys.argv[2])
rows["probability"] = pipeline.predict_proba(rows)[:, 1]
rows["prediction"] = pipeline.classes_[(rows["probability"] >= 0.5).to_numpy(int)]
rows.to_csv("theirs.csv", index=False)
"""


def table(n: int, first_id: int) -> pl.DataFrame:
    random = np.random.default_rng(first_id)
    amounts = (random.normal(size=(n, len(NUMBERS))) * 40 + 100).round(2)
    codes = {name: random.integers(0, size, n) for name, size in LEVELS.items()}
    score = (amounts - 100) @ np.linspace(-0.01, 0.02, len(NUMBERS)) + codes["product"] / 4 - 1
    amounts[:, :2][random.random((n, 2)) < 0.05] = np.nan
    return pl.DataFrame(
        {"id": np.arange(first_id, first_id + n)}
        | {name: pl.Series(amounts[:, j], nan_to_null=True) for j, name in enumerate(NUMBERS)}
        | {name: f"{name} " + pl.Series(code).cast(pl.String) for name, code in codes.items()}
        | {"outcome": np.where(random.logistic(size=n) < score, "yes", "no")}
    )


def fit_both(folder: Path, shape: str):
    table(20_000, 0).write_csv(folder / "train.csv")
    (folder / "params.yaml").write_text(f"{PARAMS}scale: {{shape: {shape}}}\n")
    shutil.copytree(Path(__file__).parents[1] / "stages", folder / "stages")
    for stage in ("prepare", "scale", "train", "evaluate"):
        timed([sys.executable, "-m", f"stages.{stage}"], folder)
    terms = make_column_transformer(
        (make_pipeline(SimpleImputer(), SHAPES[shape]), NUMBERS),
        (MissingIndicator(), NUMBERS[:2]),
        (OneHotEncoder(drop="first", sparse_output=False), list(LEVELS)),
    )
    pipeline = make_pipeline(terms, StandardScaler(), LogisticRegression(tol=1e-10, max_iter=1000))
    rows = pd.read_csv(folder / "train.csv")
    pipeline.fit(rows.drop(columns="outcome"), rows["outcome"])
    (folder / "pipeline.pickle").write_bytes(pickle.dumps(pipeline))
    return logitpath.load(folder / "reports" / "model.json"), pipeline


def from_the_command_line(folder: Path, rows: int, repeats: int) -> list[str]:
    with (folder / "new.csv").open("wb") as file:
        for first in range(0, rows, ROWS_AT_ONCE):
            part = table(min(rows - first, ROWS_AT_ONCE), first + 1).drop("outcome")
            part.write_csv(file, include_header=not first)
    ours = [sys.executable, "-m", "logitpath", "predict", "new.csv", "--out", "ours.csv"]
    theirs = [sys.executable, "-c", PEER, "new.csv", "pyarrow" if rows > 10_000 else "c"]
    runs = [(timed(ours, folder), timed(theirs, folder)) for _ in range(repeats)]
    we, they = map(min, zip(*runs, strict=True))
    found = (pl.read_csv(folder / f"{s}.csv", columns="probability") for s in ("ours", "theirs"))
    gap = np.abs(np.subtract(*(frame.to_numpy() for frame in found))).max()
    return [
        f"{rows:,} CSV rows, command line",
        *(f"{run.seconds:.2f} s, {run.peak_mb:,.0f} MB" for run in (we, they)),
        f"{they.seconds / we.seconds:.1f}×",
        f"{gap:.0e}",
    ]


def in_python(job: str, ours, theirs) -> list[str]:
    we, they = (
        min(timeit.repeat(call, number=calls, repeat=7)) / calls
        for call, calls in ((ours, 500), (theirs, 10))
    )
    gap = np.abs(ours() - theirs()).max()
    return [job, f"{we * 1e6:,.0f} µs", f"{they * 1e6:,.0f} µs", f"{they / we:.0f}×", f"{gap:.0e}"]


def main() -> None:
    shape = "spline" if "--curves" in sys.argv else "linear"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, pipeline = fit_both(folder, shape)
        frame = pd.read_csv(folder / "train.csv", nrows=1).drop(columns="outcome")
        row = frame.iloc[0].to_dict()
        results = [
            from_the_command_line(folder, ROWS, repeats=1),
            from_the_command_line(folder, 10, repeats=1 if QUICK else 3),
            in_python(
                "one row in Python, as a dict",
                lambda: model.predict_proba(row),
                lambda: pipeline.predict_proba(pd.DataFrame([row])),
            ),
            in_python(
                "one row in Python, as a frame",
                lambda: model.predict_proba(frame),
                lambda: pipeline.predict_proba(frame),
            ),
        ]
    header = ["job", "logitpath", "pandas + Pipeline", "faster", "largest gap in probability"]
    publish("predict" if shape == "linear" else "predict_curves", markdown(header, results))


if __name__ == "__main__":
    main()
