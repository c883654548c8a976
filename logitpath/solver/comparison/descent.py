"""Gradient descent as textbooks write it, to be read and compared."""

from dataclasses import replace

import numpy as np

from logitpath.progress import progress
from logitpath.solver.design import Design
from logitpath.solver.newton.curvature import Products
from logitpath.solver.newton.objective import Objective
from logitpath.solver.newton.stopping import NotConverged

TOLERANCE = 1e-6
MAX_ITERATIONS = 100_000


@np.errstate(over="ignore", invalid="ignore")  # divergence is reported below
def descend(
    objective: Objective,
    scale: np.ndarray,
    C: float,
    l1_ratio: float,
    learning_rate: float | None,
    tol: float,
    max_iter: int,
) -> tuple[np.ndarray, list[float]]:
    """From zero, repeat  w ← shrink(w − η·(Xᵀ(p − y)/N + (1 − ρ)w/(NC)), ηρ/(NC)).

    X is what the penalty sees: the columns as given if `scale` is ones, and otherwise the
    standardised ones. Returns the model in the objective's units, and the objective at each step.
    """
    penalty = objective.penalty(C, l1_ratio)
    as_given = np.isin(scale, (0, 1)).all() and scale.any()
    size = np.where(scale > 0, scale, 1 if as_given else objective.spread)
    # X's columns are stretch · (unit column) + origin.
    stretch = np.divide(objective.spread, size, np.zeros(len(size)), where=size > 0)
    origin = objective.summary.mean * (stretch > 0) * as_given
    strength = (scale > 0) / (objective.summary.weight * C)
    if learning_rate is None:
        steepest = _largest_curvature(objective, stretch, origin)
        learning_rate = 1 / (steepest + (1 - l1_ratio) * strength.max(initial=0))

    w, b = np.zeros((objective.family.k, len(scale))), np.zeros(objective.family.k)
    losses: list[float] = []
    for _ in progress(range(max_iter + 1), "Gradient descent"):
        point = objective.at(np.c_[w * stretch, b + w @ origin].ravel(), objective.exact)
        losses.append(point.loss + penalty(point.beta))
        if penalty.residual(point.beta, point.gradient) <= tol:
            return point.beta, losses
        if not losses[-1] < 1000 * losses[0] or (len(losses) > 100 and losses[-1] > losses[0]):
            break
        in_units = objective.by_row(point.gradient)
        gradient = in_units[:, :-1] * stretch + in_units[:, -1:] * origin
        w = w - learning_rate * (gradient + (1 - l1_ratio) * strength * w)
        w = np.sign(w) * np.maximum(np.abs(w) - learning_rate * l1_ratio * strength, 0)
        b = b - learning_rate * in_units[:, -1]

    if not np.all(np.diff(losses[len(losses) // 2 - 1 :]) <= 1e-12 * losses[0]):
        raise NotConverged(
            f"Gradient descent diverged: its loss rises with learning_rate {learning_rate:g}. "
            "Lower learning_rate, standardise the columns, or use solver: auto."
        )
    raise NotConverged(
        f"Gradient descent did not reach tol {tol:g} in {max_iter} steps. "
        "Raise max_iter, learning_rate or tol, or use solver: auto."
    )


def _largest_curvature(objective: Objective, stretch: np.ndarray, origin: np.ndarray) -> float:
    """A bound on the loss's curvature anywhere, by power iteration on its Hessian at zero."""
    k, p = objective.family.k, len(stretch)
    plain = objective.exact.mapped(_without_offset)
    hessian = Products(objective, plain, np.zeros(k * (p + 1)))
    vector = np.random.default_rng(0).normal(size=(k, p + 1))
    for _ in range(20):
        vector /= np.linalg.norm(vector)
        w, b = vector[:, :-1], vector[:, -1]
        change = hessian.times(np.column_stack([w * stretch, b + w @ origin])).reshape(k, -1)
        vector = np.column_stack(
            [change[:, :-1] * stretch + change[:, -1:] * origin, change[:, -1]]
        )
    # Sigmoid is steepest at zero. Softmax curves by 1/k there, and nowhere by more than 1/2.
    return float(np.linalg.norm(vector)) * max(1, k / 2)


def _without_offset(chunk: Design) -> Design:
    return replace(chunk, offset=None)
