"""One seeded table, on which R gave the numbers in `test_against_r`."""

import numpy as np
import pandas as pd


def clinic(n=300):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"age": random.integers(20, 81, n), "smoke": random.integers(2, size=n)})
    rows["dose"] = np.exp(random.uniform(0, 4, n) + rows.age / 80).round(1)
    rows["ward"] = random.choice(["east", "north", "west"], n)
    score = ((rows.age - 45) / 25) ** 2 + np.log(rows.dose) / 2 + random.logistic(size=n)
    score += rows.smoke * (0.5 + (rows.ward == "west"))
    rows["y"], rows["grade"] = 1 * (score > 2.5), np.searchsorted([1.5, 3], score)
    rows["rare"] = 1 * ((rows.y == 1) & (rows.y.cumsum() <= 7))
    return rows.assign(w=random.uniform(1, 5, n).round(2))


def with_gaps(rows):
    at = rows.index
    return rows.assign(age=rows.age.mask(at % 4 == 1), ward=rows.ward.mask(at % 7 == 3))
