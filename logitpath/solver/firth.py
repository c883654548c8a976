"""Firth's bias-reduced fit, which stays finite under separation.

minimise   Σᵢ sᵢ · crossentropyᵢ  −  ½ log det(information matrix)
"""

from dataclasses import dataclass

import numpy as np

from logitpath.errors import UserError
from logitpath.solver import loss
from logitpath.solver.aliasing import is_above
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import Binary
from logitpath.solver.fit import Fit, NotConverged
from logitpath.solver.information import Units
from logitpath.solver.threads import one_blas_thread

MAX_ITERATIONS = 500
# Of the mean gradient, for columns of unit size. Nearly aliased columns can stall short of the aim.
AIM, TOLERANCE, STALLS = 1e-12, 1e-8, 5
LONGEST_STEP = 5.0  # root mean square change in the scores
ENTRIES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Point:
    beta: np.ndarray
    value: float
    loss_gradient: np.ndarray
    information: np.ndarray


@one_blas_thread()
def fit_firth(problem: Problem) -> Fit:
    """Aliased columns must have been taken out."""
    if problem.n_classes != 2:
        raise UserError(
            f"penalty: firth takes two classes, and there are {problem.n_classes}. Use l2."
        )
    units = Units(problem)
    beta = np.zeros(len(problem.scale) + 1)
    beta[-1] = np.diff(np.log(units.class_weights + 0.5))[0]
    point, passes = _at(units, beta), 2
    if np.isinf(point.value):
        raise UserError("Some columns are combinations of others. Drop them, or use penalty l2.")

    # The penalty's own curvature would cost n·p³, so it is learnt from the steps taken.
    bend = np.zeros_like(point.information)
    step = previous_pull = np.zeros_like(beta)
    gram = point.information / point.information[-1, -1]  # every row has the same score so far
    best, best_at = np.inf, 0
    for iteration in range(MAX_ITERATIONS):
        root = np.linalg.inv(np.linalg.cholesky(point.information))
        pull = units.sum(_penalty_gradient, point.beta, root)
        passes += 1
        gradient = point.loss_gradient + pull
        residual = float(np.abs(gradient).max() / units.weight)
        if residual < best:
            best, best_at = residual, iteration
        # The log determinant, and its gradient, lose as many digits as the inverse does.
        rounding = 1e-15 * (root * root).sum() * point.information.diagonal().max()
        attainable = max(TOLERANCE, rounding / units.weight)
        if residual <= (AIM if iteration - best_at < STALLS else attainable):
            model = units.to_model(point.beta[None])
            return Fit(model[:, :-1], model[:, -1], iteration, residual, passes)
        surprise = pull - previous_pull - bend @ step
        if abs(surprise @ step) > 1e-6 * np.linalg.norm(surprise) * np.linalg.norm(step):
            bend += np.outer(surprise, surprise) / (surprise @ step)
        if not is_above(0.95 * point.information + bend, 0):
            bend[:] = 0
        step = -np.linalg.solve(point.information + bend, gradient)
        step /= np.sqrt(max(1, step @ gram @ step / LONGEST_STEP**2))
        highest = point.value + rounding + 1e-11 * abs(point.value)
        while True:
            trial = _at(units, point.beta + step)
            passes += 1
            if trial.value <= highest + 1e-4 * gradient @ step:
                break
            step /= 2
        point, previous_pull = trial, pull
    raise NotConverged(
        f"Firth's fit did not converge in {MAX_ITERATIONS} iterations (optimality residual "
        f"{residual:.1e}). Use penalty l2."
    )


def _at(units: Units, beta: np.ndarray) -> _Point:
    total, gradient, information = units.derivatives(beta[None])
    try:
        value = total - np.log(np.linalg.cholesky(information).diagonal()).sum()
    except np.linalg.LinAlgError:
        value = np.inf
    return _Point(beta, value, gradient, information)


def _penalty_gradient(block: Design, beta: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Σ hᵢ(pᵢ − ½)xᵢ, with leverages h. `root`ᵀ·`root` is the inverse of the information."""
    gradient, step = np.zeros(len(beta)), max(1, ENTRIES_AT_ONCE // len(beta))
    model = beta[None, :-1], beta[-1:]
    for first in range(0, len(block.label), step):
        rows = block.rows(slice(first, first + step))
        whitened = rows.times(root[:, :-1]).T + root[:, -1]
        curvatures = Binary(2).curvatures(loss.shares(rows, Binary(2), *model))
        leverages = curvatures * np.einsum("ij,ij->i", whitened, whitened)
        gradient += rows.column_sums(leverages * np.tanh(loss.scores(rows, *model).T / 2) / 2)[0]
    return gradient
