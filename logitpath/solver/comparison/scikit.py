"""scikit-learn's lbfgs and saga, tightly converged, for comparison. They need all rows at once."""

import math
import warnings
from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.solver.design import Design
from logitpath.solver.newton.objective import Objective

TOLERANCE = 1e-10
MAX_ITERATIONS = 100_000
ACCEPTED_RESIDUAL = 1e-5  # they stop by rules of their own, which can leave them far away


def solve_with_scikit(
    objective: Objective,
    scale: np.ndarray,
    C: float,
    l1_ratio: float,
    solver: str,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, int]:
    """The model in the objective's units, and the iterations taken."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    varies = objective.spread > 0
    if math.isinf(C):
        scale, l1_ratio = objective.spread, 0.0
    if solver == "lbfgs" and l1_ratio > 0:
        raise UserError("solver: lbfgs cannot fit an l1 or elastic-net penalty. Use auto or saga.")
    if (varies & (scale == 0)).any():
        raise UserError(f"solver: {solver} cannot leave columns unpenalized. Use solver: auto.")
    if objective.family.redundant and objective.family.k == 2:
        raise UserError(f"solver: {solver} needs rows of every class in every fold. Use auto.")
    if not varies.any():
        return objective.base_rate(), 0

    factor = np.divide(1, scale, np.zeros(len(scale)), where=varies)
    centre = objective.summary.mean * objective.is_dense
    X, label, weight = _stack(objective.rows.collect(_weighted_rows), centre, factor)
    # scikit-learn has no `penalty`: C = inf is none, and l1_ratio says the rest.
    model = LogisticRegression(
        l1_ratio=l1_ratio, solver=solver, tol=tol, max_iter=max_iter, random_state=0
    )
    model.set_params(**{"alpha": 1 / C} if hasattr(model, "alpha") else {"C": C})  # since 1.10
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the KKT residual is the judge
        model.fit(X, label, sample_weight=weight)
    coef, iterations = model.coef_ * factor, int(model.n_iter_.max())
    if not coef.any():
        # saga stops as soon as the coefficients rest at zero, wherever the intercept is.
        return objective.base_rate(), iterations
    return objective.from_model(coef, model.intercept_ - coef @ centre), iterations


def _weighted_rows(block: Design) -> Design:
    return block.rows(np.flatnonzero(block.weight))


def _stack(blocks: list[Design], centre: np.ndarray, factor: np.ndarray) -> tuple[Any, ...]:
    if blocks[0].offset is not None:
        raise UserError("scikit-learn's solvers take no offset. Use solver: auto.")
    d = blocks[0].dense.shape[1]
    X = (np.vstack([block.dense for block in blocks]) - centre[:d]) * factor[:d]
    if blocks[0].sparse is not None:
        from scipy import sparse

        rest = sparse.vstack([block.sparse for block in blocks]).multiply(factor[d:])
        X = sparse.hstack([sparse.csr_array(X), rest], format="csr")
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
    label = np.concatenate([block.label for block in blocks])
    return X, label, np.concatenate([block.weight for block in blocks])
