"""Made-up tables of several shapes, each with a target "y" that the columns partly explain."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from benchmarks.solver.jobs import Random, correlated, labels


def numbers(random: Random, rows: int, columns: int, classes: int = 2) -> pl.DataFrame:
    X, y = correlated(rows, columns, random, 1, classes)
    return pl.DataFrame(X[:rows].round(4)).with_columns(y="c" + pl.Series(y[:rows]).cast(pl.String))


def mixed(random: Random, rows: int, levels: int = 8) -> pl.DataFrame:
    """Fifteen numbers, one with gaps, and five categories; the first has `levels` levels."""
    X = correlated(rows, 15, random, 1)[0][:rows].round(4)
    codes = random.integers(0, [levels, 2, 3, 5, 12], (rows, 5))
    effects = random.normal(size=(max(levels, 12), 5))[codes, np.arange(5)]
    y = labels(random, np.hstack([X, effects]), 20)
    X[random.random(rows) < 0.05, 0] = np.nan
    words = {f"kind_{j}": "类" + pl.Series(codes[:, j]).cast(pl.String) for j in range(5)}
    return pl.DataFrame(X, nan_to_null=True).with_columns(**words, y=y)


def scattered(random: Random, rows: int, columns: int) -> tuple[sparse.csr_array, np.ndarray]:
    X = sparse.random_array((rows, columns), density=20 / columns, rng=random, format="csr")
    return X, labels(random, X, columns // 10)


def save(table: pl.DataFrame | tuple, folder: Path) -> Path:
    if isinstance(table, pl.DataFrame):
        table.write_csv(folder / "table.csv")
        return folder / "table.csv"
    dump_svmlight_file(*table, str(folder / "table.svm"), zero_based=False)
    return folder / "table.svm"
