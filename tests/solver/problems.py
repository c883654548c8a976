"""Problems for the solver's tests, and the objective written out again, independently."""

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax

from logitpath.blocks import Blocks
from logitpath.solver.design import Design, Problem


def correlated(n, p, classes=2, signal=1.0, lead=0.0, correlation=0.5, seed=0):
    """`lead` is added to the first class's score, which makes the others rare."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p)) * (1 - correlation) ** 0.5
    X += random.normal(size=(n, 1)) * correlation**0.5
    z = X[:, :10] @ random.normal(size=(min(p, 10), classes)) * signal / 3
    z[:, 0] += lead
    return X, (z + random.gumbel(size=z.shape)).argmax(axis=1)


def scattered(n, p, classes=2, density=0.02, seed=0):
    random = np.random.default_rng(seed)
    X = sparse.random_array((n, p), density=density, rng=random, format="csr")
    z = X @ random.normal(size=(p, classes)) + random.gumbel(size=(n, classes))
    return X, z.argmax(axis=1)


def unscaled():
    X, y = correlated(3000, 16)
    return X * np.geomspace(1e-4, 1e5, 16) + np.geomspace(1e-3, 1e5, 16), y


def duplicated():
    X, y = correlated(2500, 15)
    return np.column_stack([X, X[:, :4], -2 * X[:, 0], np.full(len(y), 7.0)]), y


def polynomial():
    X, y = correlated(6000, 2, signal=3)
    return np.column_stack([(X[:, :1] + 6) ** np.arange(1, 7), X[:, 1]]), y


def rare_levels():
    """Every level has its indicator, and the rarest hold one class only."""
    X, y = correlated(12_000, 3)
    level = np.minimum(np.random.default_rng(1).geometric(0.35, len(y)), 22)
    return np.column_stack([X, level[:, None] == np.unique(level)]), y


HARD = {
    "small": lambda: correlated(150, 6),
    "tall": lambda: correlated(12_000, 12),
    "unscaled": unscaled,
    "duplicated": duplicated,
    "polynomial": polynomial,
    "rare levels": rare_levels,
    "wide": lambda: correlated(50, 1200),
    "rare event": lambda: correlated(12_000, 6, lead=7.3),
    "nearly separable": lambda: correlated(4000, 12, signal=300),
    "four classes": lambda: correlated(4000, 12, classes=4),
    "wide with three classes": lambda: correlated(45, 300, classes=3),
    "wide and nearly collinear": lambda: correlated(40, 400, classes=4, correlation=0.9999),
    "sparse": lambda: scattered(1500, 500),
    "sparse with three classes": lambda: scattered(900, 160, classes=3),
}


def problem(X, y, weight=None, scale=None, cuts=(), dense=None, classes=None):
    """Blocks end at `cuts`. The first `dense` columns are stored densely, the rest sparsely."""
    n, p = X.shape
    dense = (0 if sparse.issparse(X) else p) if dense is None else dense
    left = X[:, :dense].toarray() if sparse.issparse(X) else X[:, :dense]
    right = sparse.csr_array(X[:, dense:]) if dense < p else None
    whole = Design(left, right, y, np.ones(n) if weight is None else weight)
    blocks = [whole.rows(slice(*ends)) for ends in zip((0, *cuts), (*cuts, n), strict=True)]
    return Problem(Blocks(blocks), classes or y.max() + 1, np.ones(p) if scale is None else scale)


def class_scores(X, coef, intercept):
    z = X @ coef.T + intercept
    return np.column_stack([np.zeros(len(z)), z]) if len(coef) == 1 else z


def objective(X, y, C, l1_ratio, coef, intercept):
    z = class_scores(X, coef, intercept)
    loss = logsumexp(z - z[np.arange(len(y)), y][:, None], axis=1).sum()
    return C * loss + l1_ratio * np.abs(coef).sum() + (1 - l1_ratio) / 2 * (coef**2).sum()


def kkt(X, y, C, l1_ratio, model, weight=None, scale=1.0):
    """The largest violation in the mean-loss gradient, for centred columns of unit size."""
    X = X.toarray() if sparse.issparse(X) else X.astype(float)
    weight = np.ones(len(y)) if weight is None else weight
    coef, total = model.coef, weight.sum()
    p = softmax(class_scores(X, coef, model.intercept), axis=1)
    residual = ((p - np.eye(p.shape[1])[y]) * weight[:, None] / total)[:, -len(coef) :]
    centred = X - weight @ X / total
    varies = np.ptp(X[weight > 0], axis=0) > 0
    slope = residual.T @ centred + (1 - l1_ratio) * scale**2 * coef / (C * total)
    l1 = l1_ratio * scale / (C * total)
    violation = np.where(coef == 0, np.abs(slope) - l1, np.abs(slope + l1 * np.sign(coef)))
    violation = violation[:, varies] / np.sqrt(weight @ centred**2 / total)[varies]
    return max(violation.max(initial=0), np.abs(residual.sum(axis=0)).max())
