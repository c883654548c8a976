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


def mixed(
    random: Random, rows: int, levels: int = 8, classes: int = 2, ordered: bool = False
) -> pl.DataFrame:
    """Fourteen numbers, three with gaps; five categories, the first of `levels`; and a date.

    The target also depends on a bend and on a product, so that shapes and pairs have work to do.
    """
    X = correlated(rows, 14, random, 1)[0][:rows]
    counts = [levels, 2, 3, 5, 12]
    codes = random.integers(0, counts, (rows, 5))
    effects = random.normal(size=(max(counts), 5))[codes, np.arange(5)]
    causes = np.column_stack([X, effects, np.abs(X[:, 3]), X[:, 4] * X[:, 5]])
    y = labels(random, causes, 14, classes)
    if ordered:
        hidden = causes @ random.normal(0, 0.3, causes.shape[1]) + random.logistic(size=rows)
        y = np.digitize(hidden, np.quantile(hidden, np.arange(1, classes) / classes))
    X[:, 6], X[:, 7] = 1000 * np.exp(X[:, 6] / 2), np.round(50 + 10 * X[:, 7])
    X[:, :3][random.random((rows, 3)) < 0.05] = np.nan
    words = {f"kind_{j}": "类" + pl.Series(codes[:, j]).cast(pl.String) for j in range(5)}
    day = np.datetime64("2020-01-01") + random.integers(0, 1500, rows)
    y = pl.Series(y) if ordered or classes == 2 else "c" + pl.Series(y).cast(pl.String)
    return pl.DataFrame(X.round(4), nan_to_null=True).with_columns(**words, day=day, y=y)


def weighted(random: Random, rows: int) -> pl.DataFrame:
    return mixed(random, rows).with_columns(weight=random.uniform(0.5, 4, rows).round(2))


def grouped(random: Random, rows: int) -> pl.DataFrame:
    return mixed(random, rows).with_columns(person=random.integers(0, rows // 4, rows))


def scattered(random: Random, rows: int, columns: int) -> tuple[sparse.csr_array, np.ndarray]:
    X = sparse.random_array((rows, columns), density=20 / columns, rng=random, format="csr")
    return X, labels(random, X, columns // 10)


def save(table: pl.DataFrame | tuple, stem: Path) -> Path:
    if isinstance(table, pl.DataFrame):
        table.write_csv(path := stem.with_suffix(".csv"))
    else:
        dump_svmlight_file(*table, str(path := stem.with_suffix(".svm")), zero_based=False)
    return path
