"""Fit one peer on one table, in the peers' own environment, and print its loss and CPU seconds.

python peers.py PEER TRAIN TEST       two CSV or Parquet files, whose target is y
"""

import json
import sys
import time
import warnings
from functools import partial

import lightgbm as lgb
import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from optbinning import BinningProcess
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss


def ebm(X, y, **options):
    model = ExplainableBoostingClassifier(n_jobs=1, **options).fit(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def lightgbm(X, y):
    options = {"objective": "binary", "learning_rate": 0.05, "num_threads": 1, "verbose": -1}
    stop = [lgb.early_stopping(50, verbose=False)]
    (losses, _) = lgb.cv(options, lgb.Dataset(X, y), 2000, nfold=5, callbacks=stop).values()
    return lgb.train(options, lgb.Dataset(X, y), len(losses)).predict


def optbinning(X, y):
    texts = list(X.select_dtypes("category"))
    plain = dict.fromkeys(texts, object)
    bands = BinningProcess(list(X), categorical_variables=texts).fit(X.astype(plain), y)

    def evidence(rows):
        return bands.transform(rows.astype(plain), metric_missing="empirical")

    model = LogisticRegression(max_iter=1000).fit(evidence(X), y)
    return lambda rows: model.predict_proba(evidence(rows))[:, 1]


# Each fits, and returns what gives probabilities.
PEERS = {
    "ebm_alone": partial(ebm, interactions=0),
    "ebm": ebm,
    "lightgbm": lightgbm,
    "optbinning": optbinning,
}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Missing values detected")  # of EBM's own figures
    peer, train, test = sys.argv[1:]
    read = pd.read_csv if train.endswith(".csv") else pd.read_parquet
    X = pd.concat({"train": read(train), "test": read(test)})
    y = X.pop("y")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=np.number), "category"))
    start = time.process_time()
    predict = PEERS[peer](X.loc["train"], y["train"])
    seconds = time.process_time() - start
    print(json.dumps({"loss": log_loss(y["test"], predict(X.loc["test"])), "seconds": seconds}))
