"""Proximal Newton's method, which keeps its point and its Hessian from one penalty to the next.

One iteration is `propose`, then `advance`. The loops that repeat them are in `stopping`.
"""

import math

import numpy as np

from logitpath.solver.newton.curvature import Matrix
from logitpath.solver.newton.effort import Effort, Hessian, Precision
from logitpath.solver.newton.objective import Objective, Point
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.step import Step, model_minimum

SLOW = 0.1  # a step that gains more than this share of the last one's gain has a poor Hessian
SUFFICIENT = 1e-3  # the share of its predicted gain that a step must make (Armijo's rule)
PENALTY_ROUNDING = 1e-14
MAX_BACKTRACKS, LEAST_CUT, MOST_CUT = 50, 0.5, 0.1  # each leaves between these shares of a step
WILDEST = 10  # times the whole objective: a step that promises more is cut at once
OVERSHOT = 0.2  # a step cut to less than this makes the next ones cautious
CAUTION_FADING = 10  # times less at each step, until it is that much less than the curvature
# A step that beats its prediction by this much, and gains this share of the objective, is doubled.
UNDERSHOT, WORTH_DOUBLING = 1.12, 0.02


class OffCentre(Exception):
    """The columns must be centred afresh, by so many units, before a fit can go on."""

    def __init__(self, by: np.ndarray) -> None:
        self.by = by


class Newton:
    def __init__(self, objective: Objective, point: Point, effort: Effort) -> None:
        self.objective, self.point, self.effort = objective, point, effort
        self.hessian: Hessian | None = None
        self.caution = 0.0  # added to the curvature after a step went too far (Levenberg–Marquardt)
        self.iterations = 0

    def propose(self, penalty: Penalty, allowed: float, last_decrease: float = math.inf) -> Step:
        """The next step, from a fresh Hessian if the old one has stopped serving."""
        self.iterations += 1
        hessian = self.hessian
        if hessian is None or hessian.is_stale_at(self.point):
            hessian = self._build(penalty)
        step = model_minimum(self.point, hessian, penalty, self.effort, self.caution, allowed)
        if step.decrease > SLOW * last_decrease and self.has_old_hessian:
            if hessian.was_built_near(self.point):
                self.effort.rows_per_column *= 2  # its sample is to blame
            hessian = self._build(penalty)
            step = model_minimum(self.point, hessian, penalty, self.effort, self.caution, allowed)
        return step

    def advance(self, penalty: Penalty, step: Step) -> bool:
        """Take the step, or failing that prepare a better one. False if nothing is left to try."""
        if self._search(penalty, step):
            return True
        if self.effort.precision >= Precision.FULL and self._has_fresh_hessian:
            return False
        self.raise_precision(Precision.FULL)
        return True

    def move_to(self, beta: np.ndarray, penalty: Penalty) -> bool:
        """Go on from a guess, if it is better than the present point."""
        point = self._at(beta)
        if point.loss + penalty(beta) < self.value(penalty):
            self._accept(point)
        return self.point is point

    def value(self, penalty: Penalty) -> float:
        return self.point.loss + penalty(self.point.beta)

    def is_local(self, step: Step, limit: float) -> bool:
        beta, view = self.point.beta, self.effort.view(self.objective)
        return self.objective.is_local(beta, step.beta - beta, view, limit)

    @property
    def has_old_hessian(self) -> bool:
        """One that building it again would improve."""
        return self.objective.has_whole_hessian and not self._has_fresh_hessian

    def fresh_matrix(self, penalty: Penalty) -> np.ndarray:
        """The Hessian at the present point, of a problem that is narrow enough to form it."""
        hessian = self.hessian if self._has_fresh_hessian else self._build(penalty)
        assert hessian and isinstance(hessian.curvature, Matrix)
        return hessian.curvature.matrix

    def refresh_hessian(self) -> None:
        """Drop the Hessian, unless no row's score can have moved by 1 since it was built."""
        if self.hessian and isinstance(self.hessian.curvature, Matrix):
            moved = np.linalg.norm(self.point.beta - self.hessian.built_at.beta)
            if moved * self.objective.longest_row > 1:
                self.hessian = None

    @property
    def next_precision(self) -> Precision:
        """What to try when damping holds steps back."""
        may_be_tied = self.objective.uneven.any() and self.objective.has_whole_hessian
        is_formed = self.hessian is not None and isinstance(self.hessian.curvature, Matrix)
        is_full = self.effort.precision >= Precision.FULL
        return Precision.DEEP if is_full and is_formed and may_be_tied else Precision.FULL

    def raise_precision(self, precision: Precision) -> None:
        if precision >= Precision.FULL:
            self.hessian = None
        if precision > self.effort.precision:
            self.effort.precision = precision
            if precision is Precision.DEEP:
                # A mean that far rows have set rounds away the last digits of the other rows.
                objective = self.objective
                raise OffCentre(-objective.centre * objective.factor * objective.uneven)
            self.point = self._at(self.point.beta)

    @property
    def _has_fresh_hessian(self) -> bool:
        return self.hessian is not None and self.hessian.built_at is self.point

    def _build(self, penalty: Penalty) -> Hessian:
        if self.hessian and isinstance(self.hessian.curvature, Matrix):
            self.hessian = None  # frees its memory first
        self.hessian = hessian = Hessian(self.objective, self.point, self.effort, self.hessian)
        by = hessian.off_centre(penalty.l2, self.effort.resolution.spread)
        if by is not None and self.effort.precision < Precision.FULL:
            self.raise_precision(Precision.FULL)
            return self._build(penalty)
        if by is not None and self.effort.recentrings_left:
            raise OffCentre(by)
        return hessian

    def _search(self, penalty: Penalty, step: Step) -> bool:
        """Take as much of the step as lowers the objective. False if none of it does."""
        origin, value, was_fresh = self.point, self.value(penalty), self._has_fresh_hessian
        beta, change, fraction = step.beta, step.beta - origin.beta, 1.0
        if step.decrease > WILDEST * value and self.objective.has_whole_hessian:
            fraction = WILDEST * value / step.decrease
            beta = origin.beta + fraction * change
        rounding = origin.rounding + (value - origin.loss) * PENALTY_ROUNDING
        for _ in range(MAX_BACKTRACKS if step.decrease > 0 else 0):
            point, expected = self._at(beta), fraction * step.decrease
            rise = point.loss + penalty(beta) - value
            if rise <= rounding - SUFFICIENT * expected:
                break
            if expected < rounding and self.effort.precision is Precision.ROUGH:
                return False  # a shorter step could pass only by luck
            parabola = expected / (rise + 2 * expected) if rise < math.inf else 0
            fraction *= max(MOST_CUT, min(parabola, LEAST_CUT))
            beta = origin.beta + fraction * change
        else:
            return False
        if np.array_equal(beta, origin.beta):
            return False
        self._accept(point)
        self._adjust_caution(step.decrease / (change @ change), fraction)
        if fraction < 1:
            self.effort.rows_per_column *= 2 if was_fresh else 1
            self.hessian = None
        elif -rise > max(UNDERSHOT * step.decrease, WORTH_DOUBLING * value):
            # The loss flattens as classes separate, so Newton's steps fall short.
            self.move_to(penalty.moved(beta, change), penalty)
        return True

    def _adjust_caution(self, curvature: float, fraction: float) -> None:
        """`curvature` is the model's, along the step."""
        if fraction < OVERSHOT:
            self.caution = curvature / fraction
        elif self.caution > curvature / CAUTION_FADING:
            self.caution /= CAUTION_FADING
        else:
            self.caution = 0

    def _at(self, beta: np.ndarray) -> Point:
        return self.objective.at(beta, self.effort.view(self.objective))

    def _accept(self, point: Point) -> None:
        hessian = self.hessian
        if hessian and isinstance(hessian.curvature, Matrix) and not hessian.is_stale_at(point):
            step = point.beta - self.point.beta
            if np.abs(step).max() > self.effort.resolution.step:
                hessian.curvature.learn(step, point.gradient - self.point.gradient)
        self.point = point
