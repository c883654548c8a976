"""The path over C, followed from the strongest penalty to the weakest (the largest C)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.design import Problem
from logitpath.solver.newton import abreast
from logitpath.solver.newton.method import Newton
from logitpath.solver.newton.objective import Objective
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.screening import FEW_COEFFICIENTS, Screen
from logitpath.solver.newton.stopping import PATH_TOLERANCE, approach, finish, suffices
from logitpath.solver.threads import one_blas_thread

GRID_SIZE = 50
SHUT = 1e-3  # a mean loss over its penalty, in unit columns, at which no column can enter
ROUNDING = 1e-12  # in the gradient of a column that has no bearing on the classes
LONGEST_STRIDE = 3.0  # in C, between two fits of a lasso on wide data
STRIDE_TOLERANCE = 1e-3  # of those fits, which are only starting points
DEAR_PASS = 500_000  # entries, from which a pass takes longer than solving for one more step
HESSIAN_LIFE = 2.5  # in C: where classes separate, curvature falls as fast as the penalty


@dataclass(frozen=True)
class Path:
    """`coef[i]` and `intercept[i]` belong to `Cs[i]`. A larger C is a WEAKER penalty."""

    Cs: np.ndarray
    coef: np.ndarray  # (m, k, p)
    intercept: np.ndarray  # (m, s)
    lambdas: np.ndarray  # glmnet's
    passes: int


def fit_path(
    X: Any,
    y: Any,
    Cs: int | Sequence[float] | np.ndarray = GRID_SIZE,
    l1_ratio: float = 1.0,
    *,
    sample_weight: Any = None,
    unpenalized: Sequence[int] = (),
    bounds: Any = None,
    offset: Any = None,
    ordered: bool = False,
) -> Path:
    """Fit X as given, unscaled, at each C, to within 1e-6 of the optimal objective.

    `Cs` is a list in any order, or how many to derive from the data. Classes are in sorted order;
    of two, the later is the positive one. `unpenalized` lists positions of columns. `bounds` is
    (lower, upper), each a number or one for each column. `offset` is added to the scores.
    `ordered` fits proportional odds.
    """
    problem = problem_from_arrays(X, y, sample_weight, unpenalized, bounds, offset, ordered)
    return solve_path(problem, Cs, l1_ratio)


@one_blas_thread()
def solve_path(problem: Problem, Cs: int | Sequence[float] | np.ndarray, l1_ratio: float) -> Path:
    objective = Objective(problem)
    if isinstance(Cs, int | np.integer):
        Cs = Follower(objective, l1_ratio).grid(int(Cs))
    return follow(objective, Cs, l1_ratio)


def follow(objective: Objective, Cs: Sequence[float] | np.ndarray, l1_ratio: float) -> Path:
    Cs, family = np.array(Cs, dtype=float, ndmin=1), objective.problem.family
    check_penalty(Cs, l1_ratio)
    coef = np.empty((len(Cs), family.k, objective.width))
    intercept, solved = np.empty((len(Cs), family.n_scores)), np.zeros(len(Cs), bool)
    if abreast.suits(objective, Cs):
        betas, solved = abreast.solve_abreast(objective, Cs, l1_ratio)
        coef[:, 0], intercept[:, 0] = objective.to_model(betas, 1)
    if not solved.all():
        follower, order = Follower(objective, l1_ratio), np.argsort(Cs)
        for before, i in progress([*pairwise([None, *order])], "Path over C", unit="C"):
            if not solved[i]:
                if before is not None and solved[before]:
                    follower.resume(Cs[before], coef[before], intercept[before])
                coef[i], intercept[i] = follower.model(float(Cs[i]))
    lambdas = glmnet_lambda(Cs, objective.summary.weight)
    return Path(Cs, coef, intercept, lambdas, objective.passes.count)


def glmnet_lambda(C: Any, total_weight: float) -> Any:
    """The λ at which glmnet, with alpha = l1_ratio, has the same objective."""
    return 1 / (C * total_weight)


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
        self.screen, self.l1_ratio = Screen(objective, l1_ratio), l1_ratio
        self.solved: list[tuple[float, np.ndarray]] = []  # the last few: log C and beta
        self.miss = np.zeros_like(self.screen.beta)
        self.hessian_C = math.ulp(1)
        size, entries = len(self.screen.beta), objective.entries.sum()
        self.passes_are_dear = size <= FEW_COEFFICIENTS and entries > max(DEAR_PASS, 50 * size**2)
        self.passes_are_dear &= not self.screen.screens
        self.wide = objective.summary.n_rows < 10 * np.count_nonzero(objective.penalty_scale)
        self.null_point = self.screen.point

    @property
    def objective(self) -> Objective:
        return self.screen.objective

    @cached_property
    def lasso_C(self) -> float:
        """Up to l1_ratio times this, no penalised coefficient leaves zero."""
        objective, scale = self.objective, self.objective.penalty_scale
        spared = not scale[objective.spread > 0].all()
        if (spared or objective.summary.offset is not None) and len(objective.present) > 1:
            null = Screen(objective, 1)
            null.minimise(
                SHUT / objective.summary.weight * scale[scale > 0].min(initial=1),
                finish,
                certify=True,
            )
            return self._first_C(null.point.gradient)
        return self._first_C(objective.at(objective.base_rate(), objective.exact).gradient)

    def _first_C(self, gradient: np.ndarray) -> float:
        objective, scale = self.objective, self.objective.penalty_scale
        pull = objective.pull(gradient)
        felt = (scale > 0) & (pull > ROUNDING)
        return (1 - 1e-5) / (
            objective.summary.weight * ((pull[felt] / scale[felt]).max(initial=0) or 1)
        )

    def grid(self, size: int) -> np.ndarray:
        """Log-spaced Cs, from a model that is all but empty to one that is all but unpenalised."""
        first = self.lasso_C * max(self.l1_ratio, 0.01)
        span = 1e2 if self.wide else 1e4  # with few rows a column, the weak end only overfits
        return rounded(np.geomspace(first, self.lasso_C * span, max(size, 0)))

    def model(self, C: float) -> tuple[np.ndarray, np.ndarray]:
        self.lead_up_to(C)
        beta = self._solve(C)
        return self.objective.to_model(beta, C)

    def resume(self, C: float, coef: np.ndarray, intercept: np.ndarray) -> None:
        """Go on from an answer that was found elsewhere."""
        self.screen.start_at(self.objective, self.objective.from_model(coef, intercept))
        self.solved = [(math.log(C), self.screen.beta)]

    def lead_up_to(self, C: float) -> None:
        """On wide data a lasso is reached soonest in strides, which keep its working set small."""
        if self.wide and self.screen.screens and math.isfinite(C):
            if self.solved:
                last = math.exp(self.solved[-1][0])
                if last * LONGEST_STRIDE > C:
                    return
            else:
                last = 0
            last = max(last, self._first_C(self.null_point.gradient) * self.l1_ratio)
            strides = math.ceil(math.log(C / last, LONGEST_STRIDE))
            for between in np.geomspace(last, C, strides + 1)[1:-1] if strides > 1 else ():
                self._solve(between, STRIDE_TOLERANCE)

    def _solve(self, C: float, tolerance: float = PATH_TOLERANCE) -> np.ndarray:
        if len(self.objective.present) == 1:
            return self.objective.base_rate()
        if self.solved and self.solved[-1][0] == math.log(C):
            return self.solved[-1][1]
        if C / self.hessian_C > HESSIAN_LIFE:
            self.hessian_C = C
            self.screen.newton.refresh_hessian()
        objective, start = self.objective, self.screen.beta

        def solve(newton: Newton, penalty: Penalty) -> np.ndarray:
            # Only the first try, on the first working set, starts from the last C's answer.
            if self.solved and self.screen.beta is start:
                stride = math.log(C) - self.solved[-1][0]
                if self.passes_are_dear and stride < math.log(HESSIAN_LIFE):
                    return self._from_prediction(newton, penalty, tolerance)
                if len(self.solved) > 1 and math.isfinite(stride):
                    newton.move_to(self._extrapolated(stride, penalty), penalty)
            return approach(newton, penalty, tolerance)

        beta = self.screen.minimise(C, solve, certify=False)
        earlier = self.solved[-1:] if self.objective is objective else []  # or centres have moved
        self.solved = [*earlier, (math.log(C), beta)]
        return beta

    def _extrapolated(self, stride: float, penalty: Penalty) -> np.ndarray:
        (before, earlier), (last, beta) = self.solved
        earlier, beta = earlier[self.screen.positions], beta[self.screen.positions]
        return penalty.moved(beta, (beta - earlier) * min(stride / (last - before), 2))

    def _from_prediction(self, newton: Newton, penalty: Penalty, tolerance: float) -> np.ndarray:
        """Start where the last quadratic model points, corrected by how it missed last time."""
        allowed = tolerance * newton.value(penalty)
        predicted = newton.propose(penalty, allowed)
        if suffices(newton, predicted, allowed):
            return predicted.beta
        newton.move_to(penalty.moved(predicted.beta, self.miss), penalty)
        beta = approach(newton, penalty, tolerance)
        self.miss = beta - predicted.beta
        return beta
