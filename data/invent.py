"""Write the made-up tables that the guides use: python data/invent.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# Unlike NumPy's newer generators, this one gives the same numbers in every release.
random = np.random.RandomState(0)


def outcome(log_odds):
    return np.where(random.logistic(size=len(log_odds)) < log_odds, "yes", "no")


def patients(n):
    """Complications after surgery. Both a low and a high sodium level raise the risk."""
    age, sodium = random.randint(30, 90, n), random.normal(139, 4, n).round()
    smoking = random.choice(["never", "former", "current"], n, p=[0.5, 0.3, 0.2])
    diabetes, albumin = random.rand(n) < age / 300, random.normal(46 - age / 10, 4).round(1)
    risk = (age - 60) / 30 + 0.9 * (smoking == "current") + 0.7 * diabetes - (albumin - 40) / 10
    return pd.DataFrame(
        {
            "age": age,
            "smoking": smoking,
            "diabetes": np.where(diabetes, "yes", "no"),
            "albumin": np.where(random.rand(n) < 0.15, np.nan, albumin),
            "sodium": sodium.astype(int),
            "complication": outcome(risk + (sodium - 139) ** 2 / 40 - 1.9),
        }
    )


def loans(n, first_day, days, hard_times=False):
    """In hard times applicants carry more debt, and renting is a greater risk."""
    income = random.lognormal(10.7, 0.45, n).round(-2)
    debt_ratio = random.gamma(9, 3.9 if hard_times else 3.2, n).round()
    late, unknown = random.poisson(0.5, n), random.rand(n) < 0.1
    home = random.choice(["own", "mortgage", "rent"], n, p=[0.2, 0.45, 0.35])
    risk = np.where(unknown, 1.3, np.maximum(debt_ratio - 28, 0) / 9) + 0.8 * late
    risk += (home == "rent") * (1.5 if hard_times else 0.4) - np.log(income / 45_000)
    return pd.DataFrame(
        {
            "applied": np.datetime64(first_day) + np.sort(random.randint(0, days, n)),
            "income": income.astype(int),
            "amount": (income * random.uniform(0.1, 0.6, n)).round(-2).astype(int),
            "debt_ratio": pd.array(np.where(unknown, np.nan, debt_ratio), "Int64"),
            "late_payments": late,
            "home": home,
            "default": outcome(risk - 3.2),
        }
    )


if __name__ == "__main__":
    tables = {
        "patients": patients(800),
        "loans": loans(6000, "2023-01-01", 731),
        "loans_2025_h1": loans(3000, "2025-01-01", 181, hard_times=True),
        "loans_2025_h2": loans(3000, "2025-07-01", 184, hard_times=True),
        "applications": loans(500, "2025-01-01", 31, hard_times=True).drop(columns="default"),
    }
    tables["applications"] = tables["applications"].astype({"income": object})
    tables["applications"].loc[40, "income"] = "see notes"
    folder = Path(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__))
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
        print(f"{name}.csv: {len(table):,} rows")
