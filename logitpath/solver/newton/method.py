"""Proximal Newton's method, which keeps its point and its Hessian from one penalty to the next.

When to stop. A step's predicted decrease does not depend on the columns' units, but alone it can
be fooled: one far row can hold all of a column's curvature, and lose it a little further on. So
the step must also change no row's log-odds by more than `LOCAL`. The residuals that it predicts
are then still those of probabilities, which makes them a feasible point of the dual problem, and
the duality gap there is about the predicted decrease.
"""

import math
from dataclasses import dataclass

import numpy as np

from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.newton.curvature import Matrix, Products
from logitpath.solver.newton.effort import Effort, Hessian, Precision
from logitpath.solver.newton.objective import Objective, Point
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.quadratic import Quadratic

KKT_TOLERANCE = 1e-9
PATH_TOLERANCE = 1e-6  # of the objective, relatively
MAX_ITERATIONS = 300
LOCAL = 0.5  # in log-odds. A row that is running away from the rest moves by 1 at each step

# A flat objective has small gradients far from its optimum. So a single fit also needs a next step
# that changes coefficients and log-odds by no more than these multiples of the KKT tolerance,
STEP_ALLOWANCE, DRIFT_ALLOWANCE = 100, 2000
# or one that gains no more than this multiple, with the residual stuck for so many steps.
GAIN_ALLOWANCE, STALLS = 0.1, 3
NOTHING = 1e-18  # a gain in the mean loss that matters to no one, even if it is all that is left
ROUGH_GAIN, ROUGH_RESIDUAL = 1e-9, 1e-6  # the least that float32 can see
FINISHING_ROWS = 6  # times as many in a Hessian, since many more digits are wanted than on a path

SLOW = 0.1  # a step that gains more than this share of the last one's gain has a poor Hessian
SUFFICIENT = 1e-3  # the share of its predicted gain that a step must make (Armijo's rule)
MAX_BACKTRACKS = 50
OVERSHOT = 0.2  # a step cut to less than this makes the next ones cautious
# A step that beats its prediction by this much, and gains this share of the objective, is doubled.
UNDERSHOT, WORTH_DOUBLING = 1.12, 0.02
HIDDEN = 1e-3  # of the allowed gap: a gain so limited by damping may be the mouth of a long valley
DEEPLY_HIDDEN = 1e-14  # of the loss: the same in float64, where valleys can be far longer
UNEVEN_THOROUGHNESS = 1e6  # for conjugate gradients, which neglect directions that gain little


@dataclass(frozen=True)
class Limits:
    """What one precision can resolve."""

    damping: float  # of the diagonal, lest rounding make a singular Hessian indefinite
    spread: float  # a column's variance among the rows with curvature, over its mean square
    step: float  # below which the change in the gradient is mostly rounding


FLOAT32, FLOAT64 = Limits(1e-6, 1e-3, 1e-4), Limits(1e-13, 1e-5, 1e-11)
DAMPING_FLOOR = 0.01  # of the largest curvature whose rounding reaches a coefficient
LEAST_DAMPING = 1e-40
DEEP_DAMPING = 1e-13  # a square root bears the square of that damping


class NotConverged(UserError):
    """A fit that did not converge is an error, never a result."""


class OffCentre(Exception):
    """The columns must be centred afresh, by so many units, before a fit can go on."""

    def __init__(self, by: np.ndarray) -> None:
        self.by = by


@dataclass(frozen=True)
class Step:
    beta: np.ndarray  # where it ends
    decrease: float  # predicted
    damped: float  # the part of the decrease that only the guard against rounding limited
    left: float  # how far it may be from the quadratic model's minimum


class Newton:
    def __init__(self, objective: Objective, point: Point, effort: Effort) -> None:
        self.objective, self.point, self.effort = objective, point, effort
        self.hessian: Hessian | None = None
        self.caution = 0.0  # added to the curvature after a step went too far (Levenberg–Marquardt)
        self.iterations = 0

    def approach(self, penalty: Penalty, tolerance: float) -> np.ndarray:
        """A model whose objective is within `tolerance` of the optimum, relatively."""
        previous = math.inf
        for _ in range(MAX_ITERATIONS):
            allowed = tolerance * self.value(penalty) + NOTHING
            step = self.step(penalty, allowed, previous)
            if self.suffices(step, allowed):
                return step.beta
            is_held_back = step.damped > step.decrease / 2
            if (is_held_back or step.decrease <= allowed) and self._remove_doubt(step, allowed):
                previous = math.inf
                continue
            previous = step.decrease
            if not self._search(penalty, step) and not self._try_harder():
                return self.point.beta
        raise self._not_converged(penalty)

    def finish(self, penalty: Penalty, tolerance: float, max_iterations: int) -> np.ndarray:
        """The optimum, with a KKT residual under `tolerance` in float64."""
        previous = best = math.inf
        stalls = 0
        for _ in progress(range(max_iterations), "Fitting", total=0):
            step = self.step(penalty, 0, previous)
            residual = penalty.residual(self.point.beta, self.point.gradient)
            stalls = 0 if residual < best / 2 or step.decrease < previous / 4 else stalls + 1
            previous, best = step.decrease, min(best, residual)
            if self.effort.precision is Precision.ROUGH:
                if step.decrease < ROUGH_GAIN * self.point.loss or residual < ROUGH_RESIDUAL:
                    self._raise_precision(Precision.POLISHING)
                    previous = best = math.inf
                    continue
            elif self.value(penalty) < NOTHING and self.objective.has_whole_hessian:
                return self.point.beta  # separated classes, whose loss falls for ever
            elif residual <= max(tolerance, self.point.rounding):
                allowed = GAIN_ALLOWANCE * tolerance * self.value(penalty) + NOTHING
                short = self._is_short(step, tolerance)
                if short or (stalls > STALLS and step.decrease <= allowed):
                    if self._remove_doubt(step, allowed):
                        previous = math.inf
                        continue
                    if short or self._drift(step, LOCAL) <= LOCAL:
                        return self.point.beta
            is_held_back = step.damped > step.decrease / 2 or stalls > 2 * STALLS
            if is_held_back and self.effort.precision < self._next_precision:
                self._raise_precision(self._next_precision)
            elif not self._search(penalty, step) and not self._try_harder():
                if residual <= max(tolerance, self.point.rounding):
                    return self.point.beta  # only rounding is left
                break
        raise self._not_converged(penalty)

    def value(self, penalty: Penalty) -> float:
        return self.point.loss + penalty(self.point.beta)

    def move_to(self, beta: np.ndarray, penalty: Penalty) -> bool:
        """Go on from a guess, if it is better than the present point."""
        point = self._at(beta)
        if point.loss + penalty(beta) < self.value(penalty):
            self._accept(point)
        return self.point is point

    def step(self, penalty: Penalty, allowed: float, previous_decrease: float = math.inf) -> Step:
        """Minimise the quadratic model, with a fresh Hessian if the old one has stopped serving."""
        self.iterations += 1
        if self.hessian is None or self.hessian.is_stale_at(self.point):
            self._build(penalty)
        step = self._minimise_model(penalty, allowed)
        if step.decrease > SLOW * previous_decrease and self._has_old_hessian():
            assert self.hessian
            if self.hessian.was_built_near(self.point):
                self.effort.rows_per_column *= 2  # its sample is to blame
            self._build(penalty)
            step = self._minimise_model(penalty, allowed)
        return step

    def suffices(self, step: Step, allowed: float) -> bool:
        """Whether the step's end is within `allowed` of the optimum, without a gradient to see."""
        assert self.hessian
        room, decrease = allowed - step.left, abs(step.decrease)
        if room <= 0 or self._is_in_doubt(step, allowed):
            return False
        if decrease <= room:
            limit = LOCAL / 2 if self._has_old_hessian() else LOCAL  # it may understate the step
            return self._drift(step, limit) <= limit
        # An exact Hessian leaves less of a step's gain than the square of its drift.
        limit = min(LOCAL, math.sqrt(room / decrease))
        return self.hessian.is_exact_at(self.point) and self._drift(step, limit) <= limit

    def refresh_hessian(self) -> None:
        """Drop the Hessian, unless no row's score can have moved much since it was built."""
        if self.hessian and isinstance(self.hessian.curvature, Matrix):
            moved = np.linalg.norm(self.point.beta - self.hessian.built_at.beta)
            if moved * self.objective.longest_row > 1:
                self.hessian = None

    # Doubts: what can make a step look small though the optimum is far.

    def _is_in_doubt(self, step: Step, allowed: float) -> bool:
        return bool(self.caution) or self._may_hide(step, allowed) or self._may_be_too_stiff()

    def _remove_doubt(self, step: Step, allowed: float) -> bool:
        """False if there was none."""
        if self.caution:
            self.caution = 0
        elif self._may_hide(step, allowed):
            self._raise_precision(self._next_precision)
        elif self._may_be_too_stiff():
            self.hessian = None
        else:
            return False
        return True

    def _may_hide(self, step: Step, allowed: float) -> bool:
        if self.effort.precision < Precision.FULL:
            return step.damped > HIDDEN * allowed
        return (
            self._next_precision > self.effort.precision
            and step.damped > DEEPLY_HIDDEN * self.point.loss
        )

    @property
    def _next_precision(self) -> Precision:
        objective = self.objective
        may_be_tied = objective.is_uneven and objective.family.redundant
        is_formed = self.hessian is not None and isinstance(self.hessian.curvature, Matrix)
        is_full = self.effort.precision >= Precision.FULL
        return Precision.DEEP if is_full and is_formed and may_be_tied else Precision.FULL

    def _may_be_too_stiff(self) -> bool:
        """An old Hessian may hold the curvature of far rows that have since lost it."""
        return self._has_old_hessian() and self.objective.is_uneven

    def _has_old_hessian(self) -> bool:
        assert self.hessian
        return self.hessian.built_at is not self.point and self.objective.has_whole_hessian

    def _drift(self, step: Step, harmless: float) -> float:
        beta, view = self.point.beta, self.effort.view(self.objective)
        return self.objective.drift(beta, step.beta - beta, view, harmless)

    def _is_short(self, step: Step, tolerance: float) -> bool:
        beta, drift = self.point.beta, min(DRIFT_ALLOWANCE * tolerance, LOCAL)
        allowed = np.maximum(np.abs(beta), STEP_ALLOWANCE) * tolerance
        return (np.abs(step.beta - beta) <= allowed).all() and self._drift(step, drift) <= drift

    # The parts of one step.

    @property
    def _limits(self) -> Limits:
        return FLOAT64 if self.effort.precision >= Precision.FULL else FLOAT32

    def _build(self, penalty: Penalty) -> None:
        earlier, self.hessian = self.hessian, None
        if earlier and isinstance(earlier.curvature, Matrix):
            earlier = None  # frees its memory first
        self.hessian = Hessian(self.objective, self.point, self.effort, earlier)
        by = self.hessian.off_centre(penalty.l2, self._limits.spread)
        if by is not None and self.effort.precision < Precision.FULL:
            self._raise_precision(Precision.FULL)
            self._build(penalty)
        elif by is not None and self.effort.recentrings_left:
            raise OffCentre(by)

    def _minimise_model(self, penalty: Penalty, allowed: float) -> Step:
        assert self.hessian
        curvature, effort, start = self.hessian.curvature, self.effort, self.point.beta
        damping = self._damping(curvature.diagonal)
        model = Quadratic(curvature, penalty.l2 + damping + self.caution, penalty, allowed / 2)
        model.flattest = 4 * effort.flattest  # old findings fade
        model.thoroughness = UNEVEN_THOROUGHNESS if self.objective.is_uneven else 1
        end, decrease = model.minimise(start, self.point.gradient + penalty.l2 * start)
        if isinstance(curvature, Products):
            effort.products_per_step += (model.products - effort.products_per_step) / 2
            effort.flattest = model.flattest
        if effort.precision is Precision.DEEP:
            end = self.objective.settled(end, penalty)
        damped = (damping * (damping > penalty.l2)) @ (end - start) ** 2
        return Step(end, decrease, damped, model.left)

    def _damping(self, diagonal: np.ndarray) -> np.ndarray:
        if self.effort.precision < Precision.FULL:
            diagonal = diagonal + DAMPING_FLOOR * diagonal.max()
        elif self.effort.precision is Precision.DEEP:
            diagonal = diagonal * DEEP_DAMPING
        elif self.objective.family.redundant:
            by_class = self.objective.by_row(diagonal)
            diagonal = (by_class + DAMPING_FLOOR * by_class.max(axis=0)).ravel()
        return self._limits.damping * diagonal + LEAST_DAMPING

    def _search(self, penalty: Penalty, step: Step) -> bool:
        """Take as much of the step as lowers the objective. False if none of it does."""
        origin, value = self.point, self.value(penalty)
        beta, change, fraction = step.beta, step.beta - origin.beta, 1.0
        rounding = origin.rounding + (value - origin.loss) * 1e-14
        for _ in range(MAX_BACKTRACKS if step.decrease > 0 else 0):
            point, expected = self._at(beta), fraction * step.decrease
            rise = point.loss + penalty(beta) - value
            if rise <= rounding - SUFFICIENT * expected:
                break
            # To the minimum of a parabola, within reason.
            fraction *= (
                max(0.1, min(expected / (rise + 2 * expected), 0.5)) if rise < math.inf else 0.1
            )
            beta = origin.beta + fraction * change
        else:
            return False
        if np.array_equal(beta, origin.beta):
            return False
        self._accept(point)
        self._adjust_caution(step.decrease / (change @ change), fraction)
        if fraction < 1:
            assert self.hessian
            self.effort.rows_per_column *= 2 if self.hessian.built_at is origin else 1
            self.hessian = None
        elif -rise > max(UNDERSHOT * step.decrease, WORTH_DOUBLING * value):
            # The loss flattens as classes separate, so Newton's steps fall short.
            self.move_to(penalty.moved(beta, change), penalty)
        return True

    def _adjust_caution(self, curvature: float, fraction: float) -> None:
        """`curvature` is the model's along the step. Caution fades tenfold, until it is unfelt."""
        if fraction < OVERSHOT:
            self.caution = curvature / fraction
        else:
            self.caution = self.caution / 10 if self.caution > curvature / 10 else 0

    def _at(self, beta: np.ndarray) -> Point:
        return self.objective.at(beta, self.effort.view(self.objective))

    def _accept(self, point: Point) -> None:
        hessian = self.hessian
        if hessian and isinstance(hessian.curvature, Matrix) and not hessian.is_stale_at(point):
            step = point.beta - self.point.beta
            least = FLOAT32 if self.effort.precision is Precision.ROUGH else FLOAT64
            if np.abs(step).max() > least.step:
                hessian.curvature.learn(step, point.gradient - self.point.gradient)
        self.point = point

    def _try_harder(self) -> bool:
        """False once a fresh Hessian in full precision has been tried."""
        assert self.hessian
        if self.effort.precision >= Precision.FULL and self.hessian.built_at is self.point:
            return False
        self._raise_precision(Precision.FULL)
        return True

    def _raise_precision(self, precision: Precision) -> None:
        if precision >= Precision.FULL:
            self.hessian = None
        if precision > self.effort.precision:
            self.effort.precision = precision
            self.point = self._at(self.point.beta)

    def _not_converged(self, penalty: Penalty) -> NotConverged:
        residual = penalty.residual(self.point.beta, self.point.gradient)
        return NotConverged(
            f"The fit did not converge in {self.iterations} iterations (optimality residual "
            f"{residual:.1e}). Use a stronger penalty (a smaller C), "
            "or raise max_iter if you set it."
        )
