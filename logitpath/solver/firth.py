"""Firth's bias-reduced fit, which stays finite under separation, and its profile intervals.

minimise   Σᵢ sᵢ · crossentropyᵢ  −  ½ log det(information matrix)
"""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from logitpath.errors import UserError
from logitpath.solver import loss
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import Family
from logitpath.solver.fit import Fit, certified
from logitpath.solver.information import check_size
from logitpath.solver.newton.curvature import Matrix
from logitpath.solver.newton.effort import Effort, Precision
from logitpath.solver.newton.method import Newton
from logitpath.solver.newton.objective import Objective, Point
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.screening import Screen
from logitpath.solver.newton.stopping import finish
from logitpath.solver.newton.views import View
from logitpath.solver.threads import one_blas_thread

TOLERANCE = 1e-11
ENTRIES_AT_ONCE = 1_000_000
PROFILE_TOLERANCE = 1e-6  # of the root of a χ², at the end of an interval
MAX_PROFILE_STEPS = 60
AS_FORESEEN = 1.1  # times Wald's χ²: a start that is no worse needs no rival


class Firth(Objective):
    """The penalty's own curvature would cost n·p³, so Newton's method learns it from its steps."""

    has_whole_hessian = False

    def __init__(self, problem: Problem) -> None:
        if problem.n_classes != 2:
            raise UserError(
                f"penalty: firth takes two classes, and there are {problem.n_classes}. Use l2."
            )
        check_size(problem)
        super().__init__(problem)

    def information(self, beta: np.ndarray) -> np.ndarray:
        """Its mean over the rows, in units."""
        return Matrix(self, self.centred, beta, 1).matrix

    def at(self, beta: np.ndarray, view: View) -> Point:
        information, weight = self.information(beta), self.summary.weight
        try:
            lower = np.linalg.cholesky(information)
        except np.linalg.LinAlgError:
            return Point(beta, math.inf, beta, 0)
        root, point = np.linalg.inv(lower), super().at(beta, view)
        pull = view.sum(_penalty_gradient, self.family, view.model(beta[None]), view.model(root))
        # The log determinant, and its gradient, lose as many digits as the inverse does.
        rounding = 1e-15 * (root * root).sum() * information.diagonal().max()
        return Point(
            beta,
            point.loss - np.log(lower.diagonal()).sum() / weight,
            point.gradient + view.to_units(pull)[0] / weight,
            point.rounding + rounding / weight,
        )


@one_blas_thread()
def fit_firth(problem: Problem) -> Fit:
    """Aliased columns must have been taken out."""
    screen = Screen(Firth(problem), 0, _full_effort())
    if math.isinf(screen.point.loss):
        raise UserError("Some columns are combinations of others. Drop them, or use penalty l2.")
    return certified(screen, math.inf, TOLERANCE)


@dataclass(frozen=True)
class Profile:
    """One number for each column, and then the intercept."""

    low: np.ndarray
    high: np.ndarray
    chi2: np.ndarray  # the penalised likelihood ratio against zero, on one degree of freedom
    p_value: np.ndarray


@one_blas_thread()
def profile_firth(problem: Problem, fit: Fit, level: float = 0.95) -> Profile:
    """Each coefficient's profile interval and test, as logistf's. `fit` is `fit_firth`'s.

    It takes about seven fits for each coefficient. Any bounds are set aside.
    """
    objective = Firth(replace(problem, bounds=None))
    beta, p = objective.from_model(fit.coef, fit.intercept), objective.width
    # The intercept as given is the score where every column is zero, so they are centred there.
    uncentred = objective.recentred(np.zeros(p))
    slices = [_Slice(objective, beta, j) for j in range(p)]
    slices.append(_Slice(uncentred, uncentred.from_model(fit.coef, fit.intercept), p))
    z, factor = NormalDist().inv_cdf((1 + level) / 2), np.append(objective.factor, 1)
    low, high = (np.array([one.end(side) for one in slices]) * factor for side in (-z, z))
    chi2 = np.array([one.root_chi2(0)[0] ** 2 for one in slices])
    return Profile(low, high, chi2, np.array([math.erfc(math.sqrt(x / 2)) for x in chi2]))


class _Slice:
    """The best fits with coefficient `j` held at one value after another."""

    def __init__(self, objective: Firth, beta: np.ndarray, j: int) -> None:
        self.objective, self.j = objective, j
        self.best = self.last = objective.at(beta, objective.centred)
        self.along = self._covariances(self.best)

    def root_chi2(self, value: float) -> tuple[float, float]:
        """The signed root of the likelihood ratio's χ² at a value, and its slope there."""
        objective, j, weight = self.objective, self.j, self.objective.summary.weight
        lower, upper = objective.flat(-np.inf, -np.inf), objective.flat(np.inf, np.inf)
        lower[j] = upper[j] = value
        held = Penalty.of(np.zeros(len(lower)), np.zeros(len(lower)), lower, upper)
        newton = Newton(objective, self._start(value), _full_effort())
        finish(newton, held, PROFILE_TOLERANCE)
        self.last = point = newton.point
        chi2 = 2 * weight * max(point.loss - self.best.loss, 0)
        root = math.copysign(math.sqrt(chi2), value - self.best.beta[j])
        return root, weight * point.gradient[j] / (root or 1)

    def end(self, z: float) -> float:
        """Where that root is z, by tangents from Wald's end, kept within what is known."""
        self.last, inside = self.best, self.best.beta[self.j]
        centre, outside = inside, math.copysign(math.inf, z)
        value = centre + z * math.sqrt(self.along[self.j])
        for _ in range(MAX_PROFILE_STEPS):
            root, slope = self.root_chi2(value)
            inside, outside = (value, outside) if root / z < 1 else (inside, value)
            ahead = value + (z - root) / slope if slope > 0 else math.nan
            if (z - root) ** 2 < PROFILE_TOLERANCE and slope > 0:
                return ahead  # a tangent squares the error
            furthest = outside if math.isfinite(outside) else inside + 2 * (inside - centre)
            is_between = min(inside, furthest) < ahead < max(inside, furthest)
            value = ahead if is_between else (inside + furthest) / 2
        return value

    def _covariances(self, point: Point) -> np.ndarray:
        information = self.objective.information(point.beta) * self.objective.summary.weight
        return np.linalg.solve(information, np.eye(len(information))[self.j])

    def _start(self, value: float) -> Point:
        """The best of a few guesses: the others follow as they covary with it, or start afresh."""
        objective, j = self.objective, self.j
        origin = min(self.best, self.last, key=lambda point: abs(point.beta[j] - value))
        along = self.along if origin is self.best else self._covariances(origin)
        guess, afresh = (
            origin.beta + along * (value - origin.beta[j]) / along[j],
            objective.base_rate(),
        )
        guess[j] = afresh[j] = value
        point = objective.at(guess, objective.centred)
        wald = (value - self.best.beta[j]) ** 2 / self.along[j]
        if 2 * objective.summary.weight * (point.loss - self.best.loss) < AS_FORESEEN * wald:
            return point
        return min(point, objective.at(afresh, objective.centred), key=lambda point: point.loss)


def _full_effort() -> Effort:
    return Effort(Precision.FULL, recentrings_left=0)


def _penalty_gradient(
    block: Design,
    family: Family,
    model: tuple[np.ndarray, np.ndarray],
    root: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Σ hᵢ(pᵢ − ½)xᵢ, with leverages h. `root`ᵀ·`root` is the inverse of the information."""
    gradient = np.zeros((1, block.width + 1))
    step = max(1, ENTRIES_AT_ONCE // gradient.size)
    for first in range(0, len(block.label), step):
        rows = block if step >= len(block.label) else block.rows(slice(first, first + step))
        whitened, z = rows.times(root[0]) + root[1][:, None], loss.by_score(rows, *model)
        leverages = family.curvatures(family.shares(rows, z)) * (whitened * whitened).sum(axis=0)
        gradient += rows.column_sums(leverages * np.tanh(z / 2) / 2)
    return gradient
