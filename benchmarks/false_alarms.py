"""How often prepare warns of a clean simulated table, and how often it finds a planted fault."""

import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import QUICK, markdown, publish
from logitpath.params.settings import Prepare
from logitpath.preparing.preparation import prepare_files
from logitpath.record import Record

TABLES = 100 if QUICK else 1000
Random = np.random.Generator


def column(random: Random, z: np.ndarray) -> pl.Series:
    """A normal variable as it might be recorded: coarsely, as a flag, a count, a grade or a sum."""
    grade = np.digitize(z, np.sort(random.normal(size=random.integers(1, 8))))
    forms = [
        z.round(random.integers(1, 4)),
        (50 + 12 * z).round(),
        (z > random.uniform(0, 1.5)).astype(int),
        random.poisson(np.exp(z / 2)),
        np.char.add("level ", grade.astype(str)),
        np.where(z > 0.5, (100 * np.exp(z)).round(), 0),
    ]
    cells = pl.Series(forms[random.integers(len(forms))])
    gaps = np.flatnonzero(random.random(len(z)) < random.choice([0, 0, 0, 0.02, 0.2]))
    return cells.scatter(gaps, None)


def clean_table(random: Random) -> pl.DataFrame:
    """Distinct people: 100 to 10,000 rows, 1 to 20 correlated columns, 3% to 50% events."""
    rows, width = (int(np.exp(random.uniform(*np.log(r)))) for r in ([100, 10_000], [1, 21]))
    shared = random.uniform(0, 0.7)
    z = shared**0.5 * random.normal(size=rows) + (1 - shared) ** 0.5 * random.normal(
        size=(width, rows)
    )
    score = random.normal(size=width) @ z
    score = random.uniform(0, 2.5) * score / score.std() + random.logistic(size=rows)
    events = max(random.choice([0.03, 0.1, 0.3, 0.5]), 10 / rows)
    table = pl.DataFrame({f"x{i}": column(random, each) for i, each in enumerate(z)})
    return table.with_columns(y=(score > np.quantile(score, 1 - events)).astype(int))


def with_copies(random: Random) -> pl.DataFrame:
    """A fifth of the rows twice, in a table whose rows were all different."""
    while (table := clean_table(random)).is_duplicated().any() or table.height < 300:
        pass
    return pl.concat([table, table.head(table.height // 5)])


def with_shared_gaps(random: Random) -> pl.DataFrame:
    table = clean_table(random)
    tests = random.normal(size=(3, table.height)).round(3)
    tests[:, ::10] = np.nan
    return table.hstack([pl.Series(f"t{i}", t, nan_to_null=True) for i, t in enumerate(tests)])


def warnings_of(make: Callable[[Random], pl.DataFrame], count: int) -> list[set[str]]:
    found = []
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "table.parquet")
        for seed in range(count):
            make(np.random.default_rng(seed)).write_parquet(path)
            record = Record(Path(name))
            settings = Prepare(str(path), "y", test_size=0.2 * (seed % 2), engine="memory")
            prepare_files(settings, record, Path(name, "prepared"))
            found.append({f["code"] for f in record.findings if f["level"] == "warning"})
    return found


def main() -> None:
    clean = warnings_of(clean_table, TABLES)
    rows = [["clean", "any", f"{sum(map(bool, clean))} of {TABLES:,}"]]
    by_code = Counter(code for codes in clean for code in codes)
    rows += [["clean", f"`{code}`", f"{n} of {TABLES:,}"] for code, n in by_code.most_common()]
    for name, make, code in (
        ("a fifth of the rows twice", with_copies, "copied_rows"),
        ("three columns blank together", with_shared_gaps, "identical_gaps"),
    ):
        found = sum(code in codes for codes in warnings_of(make, TABLES // 5))
        rows.append([name, f"`{code}`", f"{found} of {TABLES // 5}"])
    publish("false_alarms", markdown(["table", "warning", "raised on"], rows))


if __name__ == "__main__":
    main()
