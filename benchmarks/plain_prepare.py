"""Prepare and scale the usual way: pandas.read_csv and a ColumnTransformer, in one process.

It writes what our two stages write: the typed rows with their side and fold, and the encoding
learnt from the training rows. It makes none of our checks.
"""

import hashlib
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def main(data: Path, target: str, out: Path) -> None:
    out.mkdir(exist_ok=True)
    with data.open("rb") as file:
        (out / "hash.txt").write_text(hashlib.file_digest(file, "sha256").hexdigest())
    table = pd.read_csv(data)
    label, _ = pd.factorize(table.pop(target), sort=True)
    numbers = table.select_dtypes("number").columns
    categories = table.columns.difference(numbers)

    training, _ = train_test_split(
        np.arange(len(table)), test_size=0.2, stratify=label, random_state=0
    )
    fold = np.full(len(table), -1)
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(training, label[training])
    for index, (_, held_out) in enumerate(splits):
        fold[training[held_out]] = index
    table.to_pickle(out / "rows.pickle")
    np.save(out / "label_and_fold.npy", [label, fold])

    filled = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    indicators = make_pipeline(
        OneHotEncoder(drop="first", min_frequency=5), StandardScaler(with_mean=False)
    )
    encoding = ColumnTransformer(
        [("numbers", filled, numbers), ("categories", indicators, categories)]
    )
    encoding.fit(table.iloc[training])
    (out / "encoding.pickle").write_bytes(pickle.dumps(encoding))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
