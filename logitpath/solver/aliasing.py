"""Columns that repeat others, whose coefficients only a penalty could tell apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from logitpath.solver.design import Design, Problem
from logitpath.solver.information import Units

# A combination of unit columns whose mean square is below this is zero but for rounding.
NOTHING = 1e-12


def aliased_columns(problem: Problem, order: Sequence[int] | np.ndarray | None = None) -> list[int]:
    """The columns that are linear combinations of the intercept and of those earlier in `order`.

    These are the ones that R's `glm` gives as NA.
    """
    gram = Units(problem).gram()
    size = len(gram)
    if is_above(gram, NOTHING):
        return []
    # Gram-Schmidt on the products alone. Each row of `basis` combines columns into a new one.
    turns = np.array([size - 1, *(range(size - 1) if order is None else order)])
    gram = gram[np.ix_(turns, turns)]
    basis, rank, aliased = np.zeros((size, size)), 0, []
    for turn, column in enumerate(turns):
        known = basis[:rank, : turn + 1]
        explained = known @ gram[turn, : turn + 1]
        remainder = -explained @ known
        remainder[turn] = 1
        left = gram[turn, turn] - explained @ explained
        if left <= NOTHING * (remainder @ remainder):
            aliased.append(int(column))
        else:
            basis[rank, : turn + 1] = remainder / np.sqrt(left)
            rank += 1
    return sorted(aliased)


def without_columns(problem: Problem, columns: Sequence[int] | np.ndarray) -> Problem:
    if not len(columns):
        return problem
    kept = np.delete(np.arange(len(problem.scale)), columns)
    rows, scale = problem.rows.map(Design.columns, kept), problem.scale[kept]
    bounds = problem.bounds and (problem.bounds[0][kept], problem.bounds[1][kept])
    return replace(problem, rows=rows, scale=scale, bounds=bounds)


def is_above(matrix: np.ndarray, floor: float) -> bool:
    """Whether every eigenvalue of a symmetric matrix is above `floor`."""
    try:
        np.linalg.cholesky(matrix - floor * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True
