"""The path over C, followed from the strongest penalty to the weakest (the largest C)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.design import Problem
from logitpath.solver.newton import Newton
from logitpath.solver.objective import Objective
from logitpath.solver.threads import one_blas_thread

GRID_SIZE = 50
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
        self.solved: list[tuple[float, np.ndarray]] = []  # the last few: log C and beta
        self.hessian_C = 0.0
        scale = objective.penalty_scale
        self.wide = objective.summary.n_rows < 10 * np.count_nonzero(scale)
        pull = np.abs(self.newton.point.gradient).max(axis=0)[scale > 0] / scale[scale > 0]
        # Up to l1_ratio times this, no penalised coefficient leaves zero.
        self.lasso_C = 1 / (objective.summary.weight * (pull.max(initial=0) or 1))

    def grid(self, size: int) -> np.ndarray:
        """Log-spaced Cs, from a model that is all but empty to one that is all but unpenalised."""
        first = self.lasso_C * max(self.l1_ratio, 0.01)
        span = 1e2 if self.objective.summary.n_rows < len(self.objective.spread) else 1e4
        return np.geomspace(first, self.lasso_C * span, max(size, 0))

    def path(self, Cs: Sequence[float] | np.ndarray) -> Path:
        Cs = np.array(Cs, dtype=float, ndmin=1)
        check_penalty(Cs, self.l1_ratio)
        betas = np.empty((len(Cs), *self.newton.point.beta.shape))
        for i in progress(np.argsort(Cs), "Path over C", unit="C"):
            self.lead_up_to(Cs[i])
            betas[i] = self._solve(Cs[i])
        return Path(Cs, *self.objective.to_model(betas), self.objective.passes)

    def lead_up_to(self, C: float) -> None:
        """On wide data a lasso is reached soonest in strides, which keep its working set small."""
        if self.wide and self.l1_ratio > 0 and math.isfinite(C):
            last = math.exp(self.solved[-1][0]) if self.solved else 0
            last = max(last, self.lasso_C * self.l1_ratio)
            strides = math.ceil(math.log(C / last, LONGEST_STRIDE))
            for between in np.geomspace(last, C, strides + 1)[1:-1] if strides > 1 else ():
                self._solve(between, tolerance=1e-3)

    def _solve(self, C: float, **accuracy: float) -> np.ndarray:
        if len(self.objective.present) == 1:
            return self.objective.base_rate()
        penalty = self.objective.penalty(C, self.l1_ratio)
        if self.solved and self.solved[-1][0] == math.log(C):
            return self.solved[-1][1]
        if C > HESSIAN_LIFE * self.hessian_C:
            self.hessian_C = C
            self.newton.forget_curvature()
        if len(self.solved) > 1 and math.isfinite(C):
            self.newton.move_to(self._guess(math.log(C)), penalty)
        beta = self.newton.approach(penalty, **accuracy)
        self.solved = [*self.solved[-2:], (math.log(C), beta)]
        return beta

    def _guess(self, log_C: float) -> np.ndarray:
        (before, earlier), (last, beta) = self.solved[-2:]
        guess = beta + (beta - earlier) * min((log_C - last) / (last - before), 2)
        if self.l1_ratio > 0:
            guess[(guess * beta <= 0) & (self.objective.penalty_scale > 0)] = 0
        return guess
