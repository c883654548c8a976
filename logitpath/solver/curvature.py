"""The Hessian on a working set of columns: as a matrix, or as products when that is too big.

Both kinds act on flat vectors, (k · (columns + 1),), and solve with a diagonal `ridge` added.
"""

from dataclasses import replace

import numpy as np

from logitpath.solver import loss
from logitpath.solver.design import Design
from logitpath.solver.objective import Objective, UnitChunk, View

MAX_CG_STEPS = 500


class Matrix:
    """Built from a share of the rows, and corrected by BFGS updates for as long as it serves."""

    def __init__(
        self, objective: Objective, view: View, beta: np.ndarray, columns: np.ndarray, share: float
    ) -> None:
        objective.passes += 1
        k, size = len(beta), len(columns) + 1
        sums = view.sum(_sampled_hessian, *view.model(beta), columns, share)
        view.to_units(sums.reshape(-1, k, size), columns)
        sums = np.multiply(sums.T, view.weight, order="C")
        view.to_units(sums.reshape(-1, k, size), columns)
        self.matrix = sums
        self.diagonal = sums.diagonal().copy()

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self.matrix @ vector

    def solve(self, free: np.ndarray, ridge: np.ndarray, target: np.ndarray) -> np.ndarray:
        """x, zero outside the mask `free`, such that (H + ridge)·x = target inside it."""
        chosen = free.nonzero()[0]
        system = self.matrix.take(chosen, 0).take(chosen, 1)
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
    """Never formed: each product is a pass, and systems are solved by conjugate gradients."""

    def __init__(
        self, objective: Objective, view: View, beta: np.ndarray, columns: np.ndarray
    ) -> None:
        objective.passes += 2
        self.objective, self.k = objective, len(beta)
        self.view = replace(
            view,
            blocks=view.map(_with_shares, *view.model(beta), columns),
            centre=view.centre[columns],
            factor=view.factor[columns],
            shift=None,
        )
        firsts, seconds = self.view.sum(_moments)
        centre, factor = self.view.centre, self.view.factor
        seconds[:, :-1] += centre * (centre * firsts[:, -1:] - 2 * firsts[:, :-1])
        seconds[:, :-1] *= factor * factor
        self.diagonal = np.maximum(seconds.ravel() / view.weight, 0)
        self.accuracy = 0.1
        self.struggled = False

    def times(self, vector: np.ndarray) -> np.ndarray:
        self.objective.passes += 1
        direction = np.column_stack(self.view.model(vector.reshape(self.k, -1)))
        return self.view.to_units(self.view.sum(_times, direction)).ravel()

    def solve(self, free: np.ndarray, ridge: np.ndarray, target: np.ndarray) -> np.ndarray:
        preconditioner = free / (self.diagonal + ridge)
        solution, residual = np.zeros(len(free)), target.copy()
        direction = preconditioner * residual
        error = first_error = residual @ direction
        for _ in range(MAX_CG_STEPS):
            if error <= self.accuracy**2 * first_error:
                return solution
            change = self.times(direction) + ridge * direction
            bend = direction @ change
            if bend <= 0:
                break
            solution += error / bend * direction
            residual -= error / bend * change
            previous, error = error, residual @ (preconditioner * residual)
            direction = preconditioner * residual + error / previous * direction
        self.struggled = True
        return solution


def _sampled_hessian(
    chunk: Design, coef: np.ndarray, intercept: np.ndarray, columns: np.ndarray, share: float
) -> np.ndarray:
    """Rows are taken in proportion to what they add, so rare events and levels are kept."""
    shares = loss.class_shares(chunk, coef, intercept)
    if share < 1 and isinstance(chunk, UnitChunk):
        importance = loss.score_curvatures(shares).sum(axis=0) * chunk.reach
        if importance.any():
            wanted = max(share * len(importance), 32)
            chance = np.minimum(importance * (wanted / importance.sum(dtype=float)), 1)
            taken = np.diff(np.cumsum(chance).astype(np.int32), prepend=0).nonzero()[0]
            chunk = chunk.rows(taken)
            shares = shares[:, taken] / np.sqrt(chance[taken]).astype(shares.dtype)
    return loss.hessian_from(chunk.columns(columns), shares)


def _with_shares(
    chunk: Design, coef: np.ndarray, intercept: np.ndarray, columns: np.ndarray
) -> tuple[Design, np.ndarray]:
    return chunk.columns(columns), loss.class_shares(chunk, coef, intercept)


def _times(chunk: tuple[Design, np.ndarray], direction: np.ndarray) -> np.ndarray:
    return loss.hessian_times(*chunk, direction)


def _moments(chunk: tuple[Design, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    design, curvatures = chunk[0], loss.score_curvatures(chunk[1])
    sparse = None if design.sparse is None else design.sparse.power(2)
    squared = Design(design.dense**2, sparse, design.label, design.weight)
    return design.column_sums(curvatures), squared.column_sums(curvatures)
