"""Our test log loss and CPU seconds on one table: to prepare it, learn its shapes and fit.

python -m benchmarks.shapes.ours SETTINGS TRAIN TEST     two Parquet files; adds the peak memory
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.shapes import large
from logitpath.params.load import params_of
from logitpath.preparing.preparation import prepare
from logitpath.reading.sources import frame_sources
from logitpath.record import Record
from logitpath.training.folds import Folded
from logitpath.training.procedure import learn

SETTINGS = {
    "linear": {},
    "smooth": {"scale.shape": "smooth"},
    "smooth_pairs": {"scale.shape": "smooth", "scale.pairs": "auto"},
    "bins": {"scale.shape": "bins"},
}


def run(name: str, train: pl.DataFrame, test: pl.DataFrame) -> dict[str, float]:
    given = {"prepare.data": "a data frame", "prepare.target": "y", "prepare.test_size": 0}
    params = params_of(given | SETTINGS[name])
    start = time.process_time()
    prepared = prepare(params.prepare, frame_sources(train), Record(Path("prepare")))
    model = learn(Folded.of(prepared), params).model
    seconds = time.process_time() - start
    right = model.predict_proba(test)[np.arange(len(test)), test["y"].to_numpy()]
    return {"loss": float(-np.log(right).mean()), "seconds": seconds}


def warm_up() -> None:
    """No contender's imports are timed."""
    rows = large.table(300).select("x0", "x4", "y")
    for name in SETTINGS:
        run(name, rows, rows)


if __name__ == "__main__":
    warm_up()
    result = run(sys.argv[1], *map(pl.read_parquet, sys.argv[2:]))
    print(json.dumps(result | {"mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
