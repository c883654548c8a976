"""Fit the peers, on one thread, in an environment of their own. A stored result is kept.

python peers.py CACHE PEER:TABLE...      writes CACHE/TABLE.PEER.json
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import large
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss


def ebm(X, y, **options):
    from interpret.glassbox import ExplainableBoostingClassifier

    yield
    model = ExplainableBoostingClassifier(n_jobs=1, **options).fit(X, y)
    yield lambda rows: model.predict_proba(rows)[:, 1]


def lightgbm(X, y):
    import lightgbm as lgb

    yield
    options = {"objective": "binary", "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    stop = [lgb.early_stopping(50, verbose=False)]
    (losses, _) = lgb.cv(options, lgb.Dataset(X, y), 2000, nfold=5, callbacks=stop).values()
    yield lgb.train(options, lgb.Dataset(X, y), len(losses)).predict


def optbinning(X, y):
    from optbinning import BinningProcess
    from sklearn.linear_model import LogisticRegression

    yield
    texts = list(X.select_dtypes("category"))
    plain = dict.fromkeys(texts, object)
    bands = BinningProcess(list(X), categorical_variables=texts).fit(X.astype(plain), y)

    def evidence(rows):
        return bands.transform(rows.astype(plain), metric_missing="empirical")

    model = LogisticRegression(max_iter=1000).fit(evidence(X), y)
    yield lambda rows: model.predict_proba(evidence(rows))[:, 1]


# Each yields when it has imported, and then what gives probabilities.
PEERS = {
    "ebm_alone": lambda X, y: ebm(X, y, interactions=0),
    "ebm": ebm,
    "lightgbm": lightgbm,
    "optbinning": optbinning,
}


def run(peer, train, test):
    if peer == "mgcv":
        command = ["Rscript", Path(__file__).with_name("mgcv.R"), train, test]
        loss, seconds = map(float, subprocess.check_output(command).split())
        return {"loss": loss, "seconds": seconds}
    if train.name.startswith("large"):
        rows = pd.DataFrame(large.table(1_000_000 + large.TEST_ROWS))
        parts = {"train": rows[large.TEST_ROWS :], "test": rows[: large.TEST_ROWS]}
    else:
        parts = {"train": pd.read_csv(train), "test": pd.read_csv(test)}
    both = pd.concat(parts)
    y = both.pop("y")
    both = both.astype(dict.fromkeys(both.select_dtypes(exclude=np.number), "category"))
    steps = PEERS[peer](both.loc["train"], y["train"])
    next(steps)
    start = time.process_time()
    predict = next(steps)
    seconds = time.process_time() - start
    return {"loss": log_loss(y["test"], predict(both.loc["test"])), "seconds": seconds}


if __name__ == "__main__":
    cache = Path(sys.argv[1])
    for peer, table in (job.split(":") for job in sys.argv[2:]):
        if not (path := cache / f"{table}.{peer}.json").exists():
            parts = (cache / f"{table}.{part}.csv" for part in ("train", "test"))
            path.write_text(json.dumps(run(peer, *parts)))
