"""The path over C, followed from the strongest penalty to the weakest (the largest C)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.design import Problem
from logitpath.solver.newton import (
    FEW_COEFFICIENTS,
    KKT_TOLERANCE,
    MAX_ITERATIONS,
    PATH_TOLERANCE,
    Newton,
)
from logitpath.solver.objective import Objective, Penalty
from logitpath.solver.threads import one_blas_thread

GRID_SIZE = 50
ROUNDING = 1e-12  # in the gradient of a column that has no bearing on the classes
LONGEST_STRIDE = 3.0  # in C, between two fits of a lasso on wide data
HESSIAN_LIFE = 2.5  # in C: where classes separate, curvature falls as fast as the penalty


@dataclass(frozen=True)
class Path:
    """`coef[i]` and `intercept[i]` belong to `Cs[i]`. A larger C is a WEAKER penalty."""

    Cs: np.ndarray
    coef: np.ndarray  # (m, k, p)
    intercept: np.ndarray  # (m, k)
    passes: int


def fit_path(
    X: Any,
    y: Any,
    Cs: int | Sequence[float] | np.ndarray = GRID_SIZE,
    l1_ratio: float = 1.0,
    *,
    sample_weight: Any = None,
    unpenalized: Sequence[int] = (),
) -> Path:
    """Fit X as given, unscaled, at each C, to within 1e-6 of the optimal objective.

    `Cs` is a list in any order, or how many to derive from the data. Classes are in sorted order;
    of two, the later is the positive one. `unpenalized` lists positions of columns.
    """
    problem = problem_from_arrays(X, y, sample_weight, unpenalized)
    return solve_path(problem, Cs, l1_ratio)


@one_blas_thread()
def solve_path(problem: Problem, Cs: int | Sequence[float] | np.ndarray, l1_ratio: float) -> Path:
    follower = Follower(Objective(problem), l1_ratio)
    return follower.path(follower.grid(int(Cs)) if isinstance(Cs, int | np.integer) else Cs)


def rounded(Cs: np.ndarray) -> np.ndarray:
    """To six digits, so that a derived C is the same number on every processor."""
    return np.array([float(f"{C:.6g}") for C in Cs])


def check_penalty(Cs: Any, l1_ratio: float) -> None:
    if not 0 <= l1_ratio <= 1:
        raise UserError(f"l1_ratio must be between 0 and 1, not {l1_ratio}.")
    if not np.size(Cs) or not np.all(np.greater(Cs, 0)):
        raise UserError(
            "C must be above 0, and at least one is needed. Larger is a weaker penalty."
        )


class Follower:
    """Solves one problem at ever larger Cs, each from a guess made of the last answers."""

    def __init__(self, objective: Objective, l1_ratio: float) -> None:
        check_penalty(1.0, l1_ratio)
        self.objective, self.l1_ratio = objective, l1_ratio
        self.newton = Newton(objective, objective.base_rate())
        self.base_point = self.newton.point
        self.solved: list[tuple[float, np.ndarray]] = []  # the last two: log C and beta
        self.miss = np.zeros_like(self.newton.point.beta)
        self.hessian_C = math.ulp(1)
        size = self.miss.size
        self.passes_are_dear = size <= FEW_COEFFICIENTS and objective.entries > 50 * size * size
        self.wide = objective.summary.n_rows < 10 * np.count_nonzero(objective.penalty_scale)

    @cached_property
    def lasso_C(self) -> float:
        """Up to l1_ratio times this, no penalised coefficient leaves zero."""
        objective, scale = self.objective, self.objective.penalty_scale
        point = self.base_point
        spared = not scale[:-1][objective.spread > 0].all()
        if (spared or objective.summary.has_offset) and len(objective.present) > 1:
            shut = Penalty(1e6 * (scale > 0), np.zeros(len(scale)), smooth=False)
            point = Newton(objective, point.beta).finish(shut, KKT_TOLERANCE, MAX_ITERATIONS)
        elif objective.rough is not objective.exact:
            point = objective.at(point.beta, objective.exact)
        pull = np.abs(point.gradient).max(axis=0)
        felt = (scale > 0) & (pull > ROUNDING)
        pull = pull[felt] / scale[felt]
        return (1 - 1e-5) / (objective.summary.weight * (pull.max(initial=0) or 1))

    def grid(self, size: int) -> np.ndarray:
        """Log-spaced Cs, from a model that is all but empty to one that is all but unpenalised."""
        first = self.lasso_C * max(self.l1_ratio, 0.01)
        span = 1e2 if self.wide else 1e4  # with few rows a column, the weak end only overfits
        return rounded(np.geomspace(first, self.lasso_C * span, max(size, 0)))

    def path(self, Cs: Sequence[float] | np.ndarray) -> Path:
        Cs = np.array(Cs, dtype=float, ndmin=1)
        check_penalty(Cs, self.l1_ratio)
        shape = len(Cs), *self.objective.model_shape
        coef, intercept = np.empty(shape), np.empty(shape[:2])
        for i in progress(np.argsort(Cs), "Path over C", unit="C"):
            self.lead_up_to(Cs[i])
            coef[i], intercept[i] = self.objective.to_model(self._solve(Cs[i]), Cs[i])
        return Path(Cs, coef, intercept, self.objective.passes)

    def lead_up_to(self, C: float) -> None:
        """On wide data a lasso is reached soonest in strides, which keep its working set small."""
        if self.wide and self.l1_ratio > 0 and math.isfinite(C):
            last = math.exp(self.solved[-1][0]) if self.solved else 0
            last = max(last, self.lasso_C * self.l1_ratio)
            strides = math.ceil(math.log(C / last, LONGEST_STRIDE))
            for between in np.geomspace(last, C, strides + 1)[1:-1] if strides > 1 else ():
                self._solve(between, tolerance=1e-3)

    def _solve(self, C: float, tolerance: float = PATH_TOLERANCE) -> np.ndarray:
        if len(self.objective.present) == 1:
            return self.objective.base_rate()
        stride = math.log(C) - self.solved[-1][0] if self.solved else math.inf
        if self.solved and self.solved[-1][0] == math.log(C):
            return self.solved[-1][1]
        if C / self.hessian_C > HESSIAN_LIFE:
            self.hessian_C = C
            self.newton.refresh_curvature()
        penalty = self.objective.penalty(C, self.l1_ratio)
        if self.passes_are_dear and stride < math.log(HESSIAN_LIFE):
            beta = self._from_prediction(penalty, tolerance)
        else:
            if len(self.solved) > 1 and math.isfinite(stride):
                (before, earlier), (last, beta) = self.solved
                onward = (beta - earlier) * min(stride / (last - before), 2)
                self.newton.move_to(penalty.moved(beta, onward), penalty)
            beta = self.newton.approach(penalty, tolerance)
        self.solved = [*self.solved[-1:], (math.log(C), beta)]
        return beta

    def _from_prediction(self, penalty: Penalty, tolerance: float) -> np.ndarray:
        """Start where the last quadratic model points, corrected by how it missed last time."""
        predicted = self.newton.predict(penalty)
        if self.newton.suffices(penalty, predicted, tolerance):
            return predicted.beta
        self.newton.move_to(penalty.moved(predicted.beta, self.miss), penalty)
        beta = self.newton.approach(penalty, tolerance)
        self.miss = beta - predicted.beta
        return beta
