"""The prepare and scale stages against pandas.read_csv and a ColumnTransformer."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import ENVIRONMENT, QUICK, ROOT, Timing, markdown, publish, timed

REPEATS = 1 if QUICK else 2
SMALLER = 100 if QUICK else 1


def mixed_table(rows: int) -> pl.DataFrame:
    """30 decimals (6 with gaps), 10 whole numbers, and 10 categories of 2 to 1,000 levels."""
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.normal(i, 1 + i, rows).round(4) for i in range(30)}
    label = columns["x0"] + random.logistic(size=rows) > 1
    for i in range(24, 30):
        columns[f"x{i}"][random.random(rows) < 0.05] = np.nan
    columns |= {f"n{i}": random.poisson(2**i, rows) for i in range(10)}
    table = pl.DataFrame(columns, nan_to_null=True)
    for i, levels in enumerate([2, 2, 3, 4, 5, 8, 12, 20, 50, 1000]):
        words = pl.Series(f"c{i}", [f"level_{level}" for level in range(levels)])
        table = table.with_columns(words.gather(random.integers(levels, size=rows)))
    return table.with_columns(y=pl.Series(np.where(label, "yes", "no")))


def wide_table(columns: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    table = pl.from_numpy(random.normal(8, 2, (200, columns)).round(4))
    return table.with_columns(y=pl.Series(random.choice(["tumour", "normal"], 200)))


def ours(folder: Path) -> Timing:
    stages = [timed([sys.executable, "-m", f"stages.{s}"], folder) for s in ("prepare", "scale")]
    return Timing(sum(stage.seconds for stage in stages), max(stage.peak_mb for stage in stages))


def plain(folder: Path) -> Timing:
    command = [sys.executable, "-m", "benchmarks.plain_prepare", "table.csv", "y", "plain"]
    return timed(command, folder)


def compare(table: pl.DataFrame) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.write_csv(folder / "table.csv")
        (folder / "params.yaml").write_text("prepare: {data: table.csv, target: y}\n")
        runs = [(ours(folder), plain(folder)) for _ in range(REPEATS)]
    mine, theirs = map(min, zip(*runs, strict=True))
    return [
        f"{table.height:,} × {table.width - 1:,}",
        f"{mine.seconds:.2f} s, {mine.peak_mb:,.0f} MB",
        f"{theirs.seconds:.2f} s, {theirs.peak_mb:,.0f} MB",
        f"{theirs.seconds / mine.seconds:.1f}×",
    ]


def main() -> None:
    ENVIRONMENT["PYTHONPATH"] = str(ROOT)
    rows = [compare(mixed_table(1_000_000 // SMALLER)), compare(wide_table(20_000 // SMALLER))]
    header = ["table", "prepare + scale", "pandas + ColumnTransformer", "faster"]
    publish("prepare", markdown(header, rows))


if __name__ == "__main__":
    main()
