"""Seeded problems of the kinds that fool a stopping rule. Each has an optimum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

FAULTS = ("outlier", "sentinel", "weights", "separation", "timestamps", "scales", "rare level")


@dataclass(frozen=True)
class Dirty:
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    offset: np.ndarray | None
    bounds: tuple[np.ndarray, np.ndarray] | None
    ordered: bool
    is_sparse: bool
    Cs: np.ndarray
    l1_ratio: float
    faults: list[str]

    @property
    def given(self) -> Any:
        return sparse.csr_array(self.X) if self.is_sparse else self.X


def dirty(seed: int) -> Dirty:
    random = np.random.default_rng(seed)
    faults = [str(fault) for fault in random.choice(FAULTS, random.integers(1, 4), replace=False)]
    # One in 40 is large enough for float32 and sampled Hessians, and one in 40 for working sets.
    n, p = {0: (6000, 8), 1: (40, 30)}.get(seed % 40) or random.integers([30, 2], [400, 7]).tolist()
    classes = 2 if seed % 40 == 1 else int(random.choice([2, 2, 2, 3, 4]))
    ordered = classes > 2 and random.random() < 0.5
    X = random.normal(size=(n, p)) + random.uniform(0, 2) * random.normal(size=(n, 1))
    is_sparse = "timestamps" in faults or random.random() < 0.1
    X *= random.random(X.shape) < (0.6 if is_sparse else 1)
    truth = random.normal(size=(p, 1 if ordered else classes)) / np.sqrt(p)
    z = X @ truth * (10 ** random.uniform(1, 3) if "separation" in faults else 1.5)
    if ordered:
        hidden = z[:, 0] + random.logistic(size=n)
        y = np.digitize(hidden, np.quantile(hidden, np.sort(random.random(classes - 1))))
    else:
        y = (z + random.gumbel(size=z.shape)).argmax(axis=1)
    y[:classes] = range(classes)

    has_end = random.random() < 0.3 and n > 3 * classes * (p + 1)
    safe = classes * (p + 1) if has_end else classes
    if has_end:  # rows that come in every class rule separation out, so C may be infinite
        X[:safe] = random.normal(size=(p + 1, p)).repeat(classes, axis=0) * random.uniform(0.01, 1)
        y[:safe] = np.arange(safe) % classes
    _spoil(X, y, safe, faults, random)
    weight = np.exp(random.normal(size=n) * random.uniform(2, 5)) if "weights" in faults else None
    Cs = 10 ** random.uniform(-3, 2)
    Cs = np.append(Cs * np.array([1, 1.2, 1.44, 100]), [np.inf] * has_end)

    offset = bounds = None
    if random.random() < 0.15:
        offset = random.normal(size=n if ordered or classes == 2 else (n, classes)) * 2 + 3
    if random.random() < 0.15:
        bounds = random.choice([-np.inf, -0.1, 0], p), random.choice([np.inf, np.inf, 0.2], p)
    l1_ratio = float(random.choice([0, 0.5, 1]))
    if "sentinel" in faults and random.random() < 0.3:  # one code for a gap, in two columns at once
        X[random.integers(safe, n, 4), :2] = 10.0 ** random.integers(3, 10) - 1
    weight = np.ones(n) if weight is None else weight
    return Dirty(X, y, weight, offset, bounds, ordered, is_sparse, Cs, l1_ratio, faults)


def _spoil(
    X: np.ndarray, y: np.ndarray, safe: int, faults: list[str], random: np.random.Generator
) -> None:
    """The first `safe` rows keep their places among the rest."""
    n, p = X.shape
    if "rare level" in faults:
        X[safe:, -1] = 0
        X[random.integers(safe, n, 3), -1] = 1
    if "outlier" in faults:
        for _ in range(random.integers(1, 4)):
            size = random.choice([-1, 1]) * 10 ** random.uniform(2, 11)
            X[random.integers(safe, n), random.integers(p)] = size
    if "sentinel" in faults:
        rows = (y == y[-1]) & (random.random(n) < random.random()) & (np.arange(n) >= safe)
        X[rows, 0] = random.choice([-1, 1]) * 10 ** random.uniform(3, 9)
    if "timestamps" in faults:
        X[:, 1] = 1.7e9 + np.round(X[:, 1] * 10 ** random.uniform(1.5, 6))
    if "scales" in faults:
        X *= 10 ** random.uniform(-5, 5, p)
