"""The objective, and its derivatives on one block of rows.

    minimise   C · Σᵢ sᵢ · crossentropy(zᵢ, yᵢ)  +  ρ‖scale·w‖₁  +  (1 − ρ)/2 · ‖scale·w‖²

with scores z = w·x + b, row weights s and ρ = `l1_ratio`. A larger C is a WEAKER penalty.

Shapes: `coef` is (k, p) and `intercept` (k,), where k is 1 for two classes (sigmoid) and otherwise
the number of classes (softmax). A gradient is (k, p + 1) with the intercept LAST, and a Hessian's
rows and columns follow the flattened gradient. Block functions return weighted sums without the
penalty, computed in the precision of `coef`.
"""

import numpy as np

from logitpath.solver.design import Design

# exp(-60) is nothing beside 1, yet far from the subnormal numbers that slow float32 down.
FAR = 60.0


def scores(block: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """Scores (n, ..., k) of one model or many: coef (..., k, p), intercept (..., k)."""
    z = _by_class(block, coef.reshape(intercept.size, coef.shape[-1]), intercept.ravel())
    return np.moveaxis(z.reshape(*intercept.shape, len(block.label)), -1, 0)


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores (..., k) to probabilities (..., classes): one score gives two columns."""
    if scores.shape[-1] == 1:
        scores = np.concatenate([np.zeros_like(scores), scores], axis=-1)
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def cross_entropy(z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's loss (n,) and its derivative p − y (k, n), from scores z (k, n).

    Both keep their relative precision where p is nearly y, as it is for separable classes.
    """
    if len(z) == 1:
        sign = 1 - 2 * label.astype(z.dtype)
        wrongness = sign * z[0]
        odds = np.exp(np.minimum(np.maximum(wrongness, -FAR), FAR))
        losses = np.maximum(np.log1p(odds), wrongness)
        sign *= odds
        odds += 1
        sign /= odds
        return losses, sign[None]
    own = label.astype(np.intp) * len(label) + np.arange(len(label))
    below_top = np.subtract(z, z.max(axis=0), order="C")
    odds = np.exp(np.maximum(below_top, -FAR))
    own_odds = odds.take(own)
    odds.ravel()[own] = 0
    others = odds.sum(axis=0)
    odds.ravel()[own] = -others
    odds /= others + own_odds
    return np.log1p(others + (own_odds - 1)) - below_top.take(own), odds


def loss_and_gradient(
    block: Design, coef: np.ndarray, intercept: np.ndarray
) -> tuple[float, np.ndarray]:
    losses, residuals = cross_entropy(_by_class(block, coef, intercept), block.label)
    residuals *= block.weight
    return float(losses @ block.weight), block.column_sums(residuals)


def hessian(block: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """The exact Hessian, (k(p + 1), k(p + 1)). Softmax's is singular: only differences count."""
    return hessian_from(block, class_shares(block, coef, intercept))


def class_shares(block: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """All that curvature depends on, (k, n): √(s·p(1 − p)) for sigmoid, √s·p for softmax."""
    z = _by_class(block, coef, intercept)
    if len(z) == 1:
        return np.sqrt(block.weight) / (2 * np.cosh(np.minimum(np.abs(z), FAR / 2) / 2))
    odds = np.exp(np.maximum(z - z.max(axis=0), -FAR / 2))
    return odds * (np.sqrt(block.weight) / odds.sum(axis=0))


def score_curvatures(shares: np.ndarray) -> np.ndarray:
    """The second derivative in each score, s·p(1 − p): (k, n)."""
    if len(shares) == 1:
        return shares * shares
    return shares * ((1 - np.eye(len(shares), dtype=shares.dtype)) @ shares)


def hessian_from(block: Design, shares: np.ndarray) -> np.ndarray:
    k, size = len(shares), block.width + 1
    pairs = products(block, shares)
    if k == 1:
        return pairs
    # Between classes the curvature is −pₐp_b. Within one it is p(1 − p), which is taken as the
    # sum of the others' products because p − p² would cancel.
    pairs = pairs.reshape(k, size, k, size)
    same = np.arange(k)
    pairs[same, :, same, :] = 0
    pairs[same, :, same, :] = -pairs.sum(axis=2)
    return np.negative(pairs, out=pairs).reshape(k * size, -1)


def hessian_times(
    block: Design, shares: np.ndarray, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    """The Hessian times a direction, without forming the Hessian."""
    change = block.times(coef) + intercept[:, None]
    if len(shares) == 1:
        return block.column_sums(change * shares * shares)
    others = 1 - np.eye(len(shares), dtype=shares.dtype)
    return block.column_sums(shares * (change * (others @ shares) - others @ (shares * change)))


def _by_class(block: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    if block.dense.flags.f_contiguous and block.sparse is None and block.width > 500:
        used = (coef != 0).any(axis=0).nonzero()[0]
        if 4 * len(used) < block.width:
            block, coef = block.columns(used), coef[:, used]
    z = block.times(coef)
    z += intercept[:, None]
    return z


def products(block: Design, shares: np.ndarray) -> np.ndarray:
    """ZᵀZ in float64, where Z holds a copy of [X 1] times each class's shares."""
    (n, d), k, size = block.dense.shape, len(shares), block.width + 1
    step = max(1024, 200_000 // (k * (d + 1)))
    for first in range(0, max(n, 1), step):
        Z = _shared_out(block.dense[first : first + step], shares[:, first : first + step])
        if first == 0:
            sums = (Z.T @ Z).astype(np.float64, copy=False)
        else:
            sums += Z.T @ Z
    if block.sparse is None:
        return sums

    from scipy.sparse import hstack

    S = hstack([block.sparse.multiply(share[:, None]) for share in shares], format="csr")
    position = np.arange(k * size).reshape(k, size)
    dense, sparse = position[:, np.r_[:d, -1]].ravel(), position[:, d:-1].ravel()
    crossed = S.T @ _shared_out(block.dense, shares)
    whole = np.empty((k * size, k * size))
    whole[np.ix_(dense, dense)] = sums
    whole[np.ix_(sparse, dense)] = crossed
    whole[np.ix_(dense, sparse)] = crossed.T
    whole[np.ix_(sparse, sparse)] = (S.T @ S).toarray()
    return whole


def _shared_out(dense: np.ndarray, shares: np.ndarray) -> np.ndarray:
    (n, d), k = dense.shape, len(shares)
    by_column = dense.strides[0] < dense.strides[1]
    Z = np.empty((n, k * (d + 1)), shares.dtype, order="F" if by_column else "C")
    for first, share in zip(range(0, k * (d + 1), d + 1), shares, strict=True):
        np.einsum("ij,i->ij", dense, share, out=Z[:, first : first + d], casting="same_kind")
        Z[:, first + d] = share
    return Z
