"""A large made-up table: twenty of its fifty numbers matter, in five shapes."""

from pathlib import Path

import numpy as np
import polars as pl

COLUMNS, TEST_ROWS = 50, 200_000


def table(n: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    columns = {f"x{at}": random.normal(size=n) for at in range(COLUMNS)}
    bends = (np.sin, np.abs, np.tanh, np.sign, np.negative)
    score = sum(bends[at % 5](columns[f"x{at}"]) / 2 for at in range(20)) - 2.5
    return pl.DataFrame(columns | {"y": 1 * (random.logistic(size=n) < score)})


def written(n: int, folder: Path) -> tuple[Path, Path]:
    """The files of `n` training rows and of the test rows."""
    rows, train, test = table(n + TEST_ROWS), folder / "train.parquet", folder / "test.parquet"
    rows[TEST_ROWS:].write_parquet(train, compression="uncompressed")
    rows[:TEST_ROWS].write_parquet(test)
    return train, test
