"""One call in a process of its own: python -m benchmarks.scaling.call KEY TABLE SETTINGS OUT

Reading the table and importing `logitpath.fit` are not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

import logitpath


def prepared(key: str, data: Path, settings: dict[str, Any]) -> Callable[[], object]:
    if data.suffix == ".svm":  # `logitpath.fit` takes frames alone.
        from sklearn.datasets import load_svmlight_file

        X, y = load_svmlight_file(str(data))
        model = logitpath.LogisticRegression()
        return lambda: model.fit(X, y)
    frame, fit = pl.read_csv(data, try_parse_dates=True), logitpath.fit
    if key == "fit":
        return lambda: fit(frame, "y", settings)
    result = fit(frame, "y", settings)
    return {
        "proba": lambda: result.model.predict_proba(frame),
        "explain": lambda: result.model.explain(frame),
        "report": lambda: result.save_report(data.with_name("report.html")),
    }[key]


if __name__ == "__main__":
    key, data, settings, out = sys.argv[1:]
    call = prepared(key, Path(data), json.loads(settings))
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    Path(out).write_text(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]))
