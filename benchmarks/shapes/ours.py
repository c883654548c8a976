"""Our test log loss and CPU seconds on one table: to prepare it, learn its shapes and fit."""

import time
from pathlib import Path

import numpy as np
import polars as pl

import logitpath.terms.shaping.shapes  # noqa: F401  No contender's imports are timed.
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
