"""The objective, and its derivatives on one block of rows.

    minimise   C · Σᵢ sᵢ · crossentropy(zᵢ, yᵢ)  +  ρ‖scale·w‖₁  +  (1 − ρ)/2 · ‖scale·w‖²

with scores z = w·x + b + offset, row weights s and ρ = `l1_ratio`. A larger C is a WEAKER penalty.

`families` has the shapes. Block functions return weighted sums without the penalty, computed in
the precision of `coef`.
"""

import numpy as np

from logitpath.solver.design import Design
from logitpath.solver.families import Family


def scores(block: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """Scores (n, ..., s) of one model or many: coef (..., k, p), intercept (..., s)."""
    flat = coef.reshape(np.prod(coef.shape[:-1]), coef.shape[-1])
    z = block.times(flat).reshape(*coef.shape[:-1], len(block.label)) + intercept[..., None]
    return np.moveaxis(z if block.offset is None else z + block.offset.T, -1, 0)


def loss_and_gradient(
    block: Design, family: Family, coef: np.ndarray, intercept: np.ndarray
) -> tuple[float, np.ndarray]:
    losses, residuals = family.cross_entropy(by_score(block, coef, intercept), block.label)
    residuals *= block.weight
    losses *= block.weight  # sum() adds in pairs, where a float32 dot product loses two digits
    return float(losses.sum()), family.gradient(block, residuals)


def hessian(block: Design, family: Family, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    return family.hessian(block, shares(block, family, coef, intercept))


def shares(block: Design, family: Family, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    return family.shares(block, by_score(block, coef, intercept))


def hessian_times(
    block: Design, family: Family, shares: np.ndarray, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    """The Hessian times a direction, without forming the Hessian."""
    change = _plus(block.times(coef), intercept)
    return family.gradient(block, family.bend(block, shares, change))


def by_score(block: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """One model's scores, (s, n)."""
    z = _plus(block.times(coef), intercept)
    if block.offset is not None:
        z += block.offset.T
    return z


def _plus(products: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    return np.add(
        products, intercept[:, None], products if len(products) == len(intercept) else None
    )
