import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def frame():
    """Sorted by the target, with gaps, and a level that only the last rows have."""
    random, n = np.random.default_rng(0), 6000
    X = random.normal(size=(n, 3)) + random.normal(size=(n, 1))
    city = random.choice(["北京", "Bern", "Oslo"], n)
    z = X @ [1, -0.5, 0] + (city == "Bern") + random.logistic(size=n)
    table = pd.DataFrame(X * [1, 100, 0.01] + [0, 1e4, 0], columns=list("abc")).round(6)
    table = table.assign(city=city, household=random.integers(0, 900, n), y=np.digitize(z, [0]))
    table.loc[random.random(n) < 0.05, "a"] = np.nan
    table = table.sort_values("y", kind="stable", ignore_index=True)
    table.loc[n - 40 :, "city"] = "Lima"
    return table


@pytest.fixture(scope="session")
def write_folder():
    def write(table, folder, kind, files):
        folder.mkdir()
        for number, rows in enumerate(np.array_split(np.arange(len(table)), files)):
            getattr(table.iloc[rows], f"to_{kind}")(folder / f"{number:03}.{kind}", index=False)
        return folder

    return write
