"""Whole matrices over the terms, which unpenalised fits need, on columns of unit size.

Centring and scaling the columns first keeps a column such as a year from ruining an inverse.
A model in these units is `beta`, with k rows and the intercepts last: see `families`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from logitpath.blocks import add
from logitpath.errors import UserError
from logitpath.solver import loss
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import Family
from logitpath.solver.summary import summarise

MAX_COEFFICIENTS = 3000


def check_size(problem: Problem) -> None:
    if (count := len(problem.scale) * problem.family.k) > MAX_COEFFICIENTS:
        raise UserError(
            f"A fit without a penalty takes at most {MAX_COEFFICIENTS:,} coefficients, and "
            f"this one has {count:,}. Use penalty l2 or l1, or fewer columns."
        )


class Units:
    """A problem's rows, standardised as they are read. Constant columns become zeros."""

    def __init__(self, problem: Problem) -> None:
        check_size(problem)
        self.family, summary = problem.family, summarise(problem)
        self.rows, self.class_weights = problem.rows, summary.class_weights
        self.weight, self.factor, self.shift = summary.weight, summary.factor, summary.shift

    def sum(self, function: Callable[..., Any], *args: Any) -> Any:
        return self.rows.sum(_sum_in_units, self.shift, self.factor, function, *args)

    def from_model(self, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        slopes = np.divide(coef, self.factor, np.zeros(coef.shape), where=self.factor > 0)
        return np.hstack([slopes, (intercept + coef @ self.shift).reshape(len(coef), -1)])

    def to_model(self, beta: np.ndarray) -> np.ndarray:
        """The same shape as `beta`, or a stack of its rows, for the columns as given."""
        p = len(self.factor)
        coef = beta[..., :p] * self.factor
        return np.concatenate([coef, beta[..., p:] - (coef @ self.shift)[..., None]], axis=-1)

    def gram(self) -> np.ndarray:
        """The weighted mean of xxᵀ."""
        return self.sum(_gram) / self.weight

    def derivatives(self, beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The summed loss, its flat gradient and the information matrix.

        Softmax's first class is held fixed as the reference, so it has no part in either.
        """
        total, gradient, hessian = self.sum(_derivatives, self.family, beta)
        free = slice(beta.shape[1] if self.family.redundant else 0, None)
        return total, gradient.ravel()[free], hessian[free, free]


def in_units(block: Design, shift: np.ndarray, factor: np.ndarray) -> Design:
    block, d = block.shifted(shift), block.dense.shape[1]
    sparse = None if block.sparse is None else block.sparse.multiply(factor[d:]).tocsr()
    return replace(block, dense=block.dense * factor[:d], sparse=sparse)


def _sum_in_units(
    block: Design, shift: np.ndarray, factor: np.ndarray, function: Callable[..., Any], *args: Any
) -> Any:
    return reduce(add, (function(in_units(part, shift, factor), *args) for part in block.chunks()))


def _gram(block: Design) -> np.ndarray:
    return block.products(np.sqrt(block.weight)[None])


def _derivatives(
    block: Design, family: Family, beta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    model = family, beta[:, : block.width], beta[:, block.width :].ravel()
    return *loss.loss_and_gradient(block, *model), loss.hessian(block, *model)
