"""Time and memory on a large made-up table: python -m benchmarks.shapes.large SETTINGS ROWS"""

import json
import resource
import sys

import numpy as np

COLUMNS, TEST_ROWS = 50, 50_000


def table(n: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    columns = {f"x{at}": random.normal(size=n) for at in range(COLUMNS)}
    bends = (np.sin, np.abs, np.tanh, np.sign, np.negative)
    score = sum(bends[at % 5](columns[f"x{at}"]) / 2 for at in range(20)) - 2.5
    return columns | {"y": 1 * (random.logistic(size=n) < score)}


if __name__ == "__main__":
    import polars as pl

    from benchmarks.shapes.ours import run

    rows = pl.DataFrame(table(int(sys.argv[2]) + TEST_ROWS))
    result = run(sys.argv[1], rows[TEST_ROWS:], rows[:TEST_ROWS])
    print(json.dumps(result | {"mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
