"""The Hessian on a working set of columns: as a matrix, or as products when that is too big.

Both kinds act on flat vectors, (k · (columns + 1),).
"""

from dataclasses import replace

import numpy as np

from logitpath.solver import loss
from logitpath.solver.design import Design, with_values
from logitpath.solver.families import Family
from logitpath.solver.objective import Objective, UnitChunk, View

SMALL_MATRIX, LARGEST_MATRIX = 150, 4000  # coefficients
TALL_MATRIX = 600  # formed on any tall data, whose indicators make valleys that products miss


def matrix_is_cheaper(
    objective: Objective, beta: np.ndarray, columns: np.ndarray, share: float, products: int
) -> bool:
    """Than so many products for each Newton step. Costs are in BLAS's multiplications."""
    k, size = objective.k, objective.k * (len(columns) + 1)
    if not SMALL_MATRIX < size <= LARGEST_MATRIX:
        return size <= SMALL_MATRIX
    if size <= TALL_MATRIX and objective.summary.n_rows > 10 * size:
        return True
    entries = float(objective.summary.entries[columns].sum())
    rows = objective.summary.n_rows
    dense_width = int(objective.is_dense[columns].sum())
    sparse_width = entries / rows - dense_width
    forming = share * rows * k * k * (dense_width**2 + 100 * sparse_width * entries / rows)
    one_product = 30 * (50_000 + rows * (k * (5 + sparse_width) + (1 + k / 4) * dense_width))
    # Under a lasso, a column in the model is often free for only a few of the classes.
    free = min(size, 2 * int(np.count_nonzero(beta))) if beta[:, :-1].any() else size
    return 3 * free**3 + 200 * size**2 + forming / 2 < products * one_product


class Matrix:
    """Built from a share of the rows, and corrected by BFGS updates for as long as it serves."""

    def __init__(
        self, objective: Objective, view: View, beta: np.ndarray, columns: np.ndarray, share: float
    ) -> None:
        objective.passes += 1
        k, size = len(beta), len(columns) + 1
        sums = view.sum(_sampled_hessian, objective.family, *view.model(beta), columns, share)
        view.to_units(sums.reshape(-1, k, size), columns)
        if not view.unit:
            sums = np.multiply(sums.T, view.weight, order="C")
            view.to_units(sums.reshape(-1, k, size), columns)
        self.matrix = sums
        self.diagonal = sums.diagonal().copy()

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self.matrix @ vector

    def solve(self, free: np.ndarray, ridge: np.ndarray, target: np.ndarray) -> np.ndarray:
        """x, zero outside the mask `free`, such that (H + ridge)·x = target inside it."""
        chosen = free.nonzero()[0]
        every = len(chosen) == len(free)
        system = self.matrix.copy() if every else self.matrix.take(chosen, 0).take(chosen, 1)
        system.ravel()[:: len(chosen) + 1] += ridge[chosen]
        solution = np.zeros(len(free))
        solution[chosen] = np.linalg.solve(system.T, target[chosen])
        return solution

    def learn(self, step: np.ndarray, change: np.ndarray) -> None:
        """Agree with the change in gradient that a step was seen to make."""
        expected = self.matrix @ step
        seen, modelled = step @ change, step @ expected
        if 0 < 0.1 * modelled < seen < 10 * modelled:
            pair = np.array([change, expected])
            self.matrix += (pair.T / (seen, -modelled)) @ pair


class Products:
    """Never formed: each product with a vector is a pass over the working columns."""

    def __init__(
        self, objective: Objective, view: View, beta: np.ndarray, columns: np.ndarray
    ) -> None:
        objective.passes += 2
        self.objective, self.k = objective, len(beta)
        self.view = replace(
            view,
            blocks=view.map(_with_shares, objective.family, *view.model(beta), columns).kept(),
            centre=view.centre[columns],
            factor=view.factor[columns],
            shift=None,
        )
        firsts, seconds = self.view.sum(_moments, objective.family)
        centre, factor = self.view.centre, self.view.factor
        seconds[:, :-1] += centre * (centre * firsts[:, -1:] - 2 * firsts[:, :-1])
        seconds[:, :-1] *= factor * factor
        self.diagonal = np.maximum(seconds.ravel() / view.weight, 0)

    def times(self, vector: np.ndarray) -> np.ndarray:
        self.objective.passes += 1
        direction = self.view.model(vector.reshape(self.k, -1))
        return self.view.to_units(self.view.sum(_times, self.objective.family, *direction)).ravel()


def _sampled_hessian(
    chunk: Design,
    family: Family,
    coef: np.ndarray,
    intercept: np.ndarray,
    columns: np.ndarray,
    share: float,
) -> np.ndarray:
    """Rows are taken in proportion to what they add, so rare events and levels are kept."""
    shares = loss.shares(chunk, family, coef, intercept)
    if share < 1 and isinstance(chunk, UnitChunk):
        curvature = family.curvatures(shares).sum(axis=0)
        if curvature.any():
            # Rows of a level that is all but separated add little, yet are all that it has.
            importance = (curvature + 0.5 * curvature.mean()) * chunk.reach
            wanted = max(share * len(importance), 32)
            chance = np.minimum(importance * (wanted / importance.sum(dtype=float)), 1)
            passed = np.cumsum(chance).astype(np.int32)
            taken = np.diff(passed, prepend=np.int32(0)).astype(bool).nonzero()[0]
            chunk = chunk.rows(taken)
            shares = shares[:, taken] / np.sqrt(chance[taken]).astype(shares.dtype)
    return family.hessian(chunk.columns(columns), shares)


def _with_shares(
    chunk: Design, family: Family, coef: np.ndarray, intercept: np.ndarray, columns: np.ndarray
) -> tuple[Design, np.ndarray]:
    return chunk.columns(columns), loss.shares(chunk, family, coef, intercept)


def _times(chunk: tuple[Design, np.ndarray], family: Family, *direction: np.ndarray) -> np.ndarray:
    return loss.hessian_times(chunk[0], family, chunk[1], *direction)


def _moments(chunk: tuple[Design, np.ndarray], family: Family) -> tuple[np.ndarray, np.ndarray]:
    design, curvatures = chunk[0], family.curvatures(chunk[1])
    sparse = None if design.sparse is None else with_values(design.sparse, design.sparse.data**2)
    squared = Design(design.dense**2, sparse, design.label, design.weight)
    return design.column_sums(curvatures), squared.column_sums(curvatures)
