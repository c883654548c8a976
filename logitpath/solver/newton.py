"""Proximal Newton's method, which keeps its point and its Hessian from one penalty to the next.

It starts thrifty: float32 passes, and a Hessian from a sample of rows that is reused. Whenever
a fresh Hessian fails to make good progress it takes more rows, and in the end float64.
"""

import math
from dataclasses import dataclass

import numpy as np

from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.curvature import Matrix, Products, matrix_is_cheaper
from logitpath.solver.objective import Objective, Penalty, Point
from logitpath.solver.quadratic import Quadratic

KKT_TOLERANCE = 1e-9
STEP_TOLERANCE = 1e-7  # a flat objective has a small gradient even far from its optimum
# The predicted relative gain of the last step. That step is still taken, and leaves a fraction
# of its gain: at most about a seventh with an exact Hessian, which may therefore stop sooner.
PATH_TOLERANCE = 1e-6
EXACT_ALLOWANCE = 4
MAX_ITERATIONS = 300

ROWS_PER_COLUMN = 50  # in a sampled Hessian, at first
FEW_COEFFICIENTS = 400  # on tall data, too few to be worth a working set
CHEAP_HESSIAN = 2e6  # multiplications


class NotConverged(UserError):
    """A fit that did not converge is an error, never a result."""


@dataclass(frozen=True)
class Step:
    beta: np.ndarray  # where it ends
    decrease: float  # predicted
    damped: float  # the part of the decrease that only the guard against rounding limited
    complete: bool  # it is the quadratic model's minimum over all columns


class Newton:
    def __init__(self, objective: Objective, beta: np.ndarray) -> None:
        self.objective = objective
        self.view = objective.rough
        self.point = objective.at(beta, self.view)
        self.iterations = 0
        self.rows_per_column = ROWS_PER_COLUMN
        self.precise = self.view.dtype is np.float64  # whether the Hessian is in float64
        self.products_per_step = 15  # a guess, until the Hessian is used without being formed
        self.flattest = 1.0  # as conjugate gradients last found it
        self.room, self.crowded = 30, False  # for columns to enter, and whether more wanted to
        self.caution = 0.0  # added to the curvature after a step went too far (Levenberg–Marquardt)
        self.share = 1.0  # of the rows, in the present Hessian
        self.curvature: Matrix | Products | None = None
        self.usable = np.flatnonzero(objective.spread)
        self._work_on(self.usable)
        self.built_at = self.point

    def predict(self, penalty: Penalty) -> Step:
        """The step that the present model of the objective suggests, at the cost of no pass."""
        return self._step(penalty, math.inf)

    def move_to(self, beta: np.ndarray, penalty: Penalty) -> bool:
        """Go on from a guess, if it is better than the present point."""
        point = self.objective.at(beta, self.view)
        if point.loss + penalty(beta) < self.value(penalty):
            self._accept(point)
        return self.point is point

    def approach(self, penalty: Penalty, tolerance: float = PATH_TOLERANCE) -> np.ndarray:
        """A model whose objective is within `tolerance` of the optimum, relatively."""
        previous = math.inf
        for _ in range(MAX_ITERATIONS):
            step = self._step(penalty, previous)
            if self.suffices(penalty, step, tolerance):
                return step.beta
            if step.decrease <= tolerance * self.value(penalty):
                if self.caution or self.crowded:
                    self.caution, self.room = 0, self.room * (2 if self.crowded else 1)
                    continue
                if self._may_hide(step, tolerance * self.value(penalty)):
                    self._use_float64()
                    continue
            previous = step.decrease
            if not self._search(penalty, step) and not self._try_harder():
                return self.point.beta
        raise _not_converged(MAX_ITERATIONS, self.residual(penalty))

    def finish(self, penalty: Penalty, tolerance: float, max_iterations: int) -> Point:
        """The optimum, with a KKT residual under `tolerance` in float64."""
        previous = best = math.inf
        stalls = 0
        self.rows_per_column *= 6  # many more digits are wanted than along a path
        for _ in progress(range(max_iterations), "Fitting", total=0):
            residual = self.residual(penalty)
            step = self._step(penalty, previous)
            size = np.abs(step.beta - self.point.beta).max() * KKT_TOLERANCE / tolerance
            stalls = 0 if residual < best / 2 else stalls + 1
            previous, best = step.decrease, min(best, residual)
            if self.view.dtype is np.float64:
                at_rest = size <= STEP_TOLERANCE and not self.caution
                if residual <= tolerance and (at_rest or stalls > 3 or residual < 1e-15):
                    return self.point
            elif step.decrease < 1e-9 * self.point.loss or residual < 1e-6:
                self.view, best = self.objective.exact, math.inf
                self.point = self.objective.at(step.beta, self.view)
                continue
            if step.damped > step.decrease / 2 and not self.precise:
                self._use_float64()
            elif not self._search(penalty, step) and not self._try_harder():
                break
        if self.view.dtype is np.float64 and self.residual(penalty) <= tolerance:
            return self.point
        raise _not_converged(self.iterations, self.residual(penalty))

    def suffices(self, penalty: Penalty, step: Step, tolerance: float = PATH_TOLERANCE) -> bool:
        """Whether the step's end is within `tolerance` of the optimum, without a pass to see."""
        allowed = tolerance * self.value(penalty)
        if self.caution or not step.complete or self._may_hide(step, allowed):
            return False
        if isinstance(self.curvature, Matrix) and self.share == 1 and self.built_at is self.point:
            allowed *= EXACT_ALLOWANCE
        return abs(step.decrease) <= allowed

    def value(self, penalty: Penalty) -> float:
        return self.point.loss + penalty(self.point.beta)

    def residual(self, penalty: Penalty) -> float:
        return float(penalty.violations(self.point.beta, self.point.gradient).max())

    def refresh_curvature(self) -> None:
        """Drop the Hessian, unless no row's score can have moved much since it was built."""
        if np.linalg.norm(self.point.beta - self.built_at.beta) * self.objective.longest_row > 1:
            self.curvature = None

    def _may_hide(self, step: Step, allowed: float) -> bool:
        """Whether float32 may be hiding a long, nearly flat valley."""
        return not self.precise and step.damped > 1e-3 * allowed

    def _step(self, penalty: Penalty, previous_decrease: float) -> Step:
        """Minimise the quadratic model, with a fresh Hessian if the old one has stopped serving."""
        self.iterations += 1
        needed, wanted = self._working_set(penalty)
        if self._is_stale(needed):
            self._build(wanted)
        step = self._minimise_model(penalty)
        if step.decrease > 0.1 * previous_decrease and self.built_at is not self.point:
            if abs(self.built_at.loss - self.point.loss) < 1e-3 * self.point.loss:
                self.rows_per_column *= 2  # it was built nearby, so its sample is to blame
            self._build(wanted)
            step = self._minimise_model(penalty)
        return step

    def _working_set(self, penalty: Penalty) -> tuple[np.ndarray, np.ndarray]:
        """The columns that this step must be free to move, and those worth having at hand."""
        k, n = self.objective.k, self.objective.summary.n_rows
        if penalty.smooth or (
            k * len(self.usable) <= FEW_COEFFICIENTS and n > 5 * len(self.usable)
        ):
            return self.usable, self.usable
        l1 = penalty.l1[:-1]
        pull = np.abs(self.point.gradient[:, :-1]).max(axis=0)
        kept = self.point.beta[:, :-1].any(axis=0) | ((l1 == 0) & (self.objective.spread > 0))
        near = np.flatnonzero((pull > 0.9 * l1) & ~kept)
        room = max(self.room, int(kept.sum()) // 2, n // 20)
        self.crowded = int(np.count_nonzero(pull[near] > l1[near])) > room
        if len(near) > room:
            near = near[np.argpartition(l1[near] - pull[near], room)[:room]]
        wanted = kept.copy()
        wanted[near] = True
        kept[near] = pull[near] > l1[near]
        return np.flatnonzero(kept), np.flatnonzero(wanted)

    def _work_on(self, columns: np.ndarray) -> None:
        self.columns = columns
        self.moving = np.append(columns, len(self.objective.spread))  # with the intercept
        self.covered = np.zeros(len(self.objective.spread), bool)
        self.covered[columns] = True

    def _is_stale(self, needed: np.ndarray) -> bool:
        if not isinstance(self.curvature, Matrix):
            return True
        cheap = self.objective.summary.n_rows * self.curvature.matrix.size < CHEAP_HESSIAN
        if abs(self.built_at.loss / self.point.loss - 1) > (1e-4 if cheap else 0.2):
            return True
        return needed is not self.columns and not self.covered[needed].all()

    def _build(self, columns: np.ndarray) -> None:
        objective, beta = self.objective, self.point.beta
        view = objective.centred if self.precise else objective.rough
        self.curvature = None  # frees its memory first
        if columns is not self.columns:
            self._work_on(columns)
        self.built_at = self.point
        share = self.rows_per_column * (len(columns) + 10) / objective.summary.n_rows
        self.share = 1 if share > 0.7 or self.precise else share
        if matrix_is_cheaper(objective, beta, columns, self.share, self.products_per_step):
            self.curvature = Matrix(objective, view, beta, columns, self.share)
        else:
            self.curvature = Products(objective, view, beta, columns)

    def _minimise_model(self, penalty: Penalty) -> Step:
        assert self.curvature is not None
        k, moving, diagonal = self.objective.k, self.moving, self.curvature.diagonal
        start = self.point.beta.take(moving, 1).ravel()
        l1, l2 = penalty.l1[moving], penalty.l2[moving]
        if k > 1:
            l1, l2 = np.tile(l1, k), np.tile(l2, k)
        # Repeated columns make the Hessian singular, and rounding could then make it indefinite.
        damping = (1e-13 if self.precise else 1e-6) * (diagonal + 0.01 * diagonal.max()) + 1e-30
        slope = self.point.gradient.take(moving, 1).ravel() + l2 * start
        passes = self.objective.passes
        model = Quadratic(self.curvature, l2 + damping + self.caution, l1, 4 * self.flattest)
        end, decrease = model.minimise(start, slope)
        if isinstance(self.curvature, Products):
            self.products_per_step, self.flattest = self.objective.passes - passes, model.flattest
        beta = self.point.beta.copy()
        beta[:, moving] = end.reshape(k, -1)
        damped = (damping * (damping > l2)) @ (end - start) ** 2
        return Step(beta, decrease, damped, complete=model.finished and not self.crowded)

    def _search(self, penalty: Penalty, step: Step) -> bool:
        """Take as much of the step as lowers the objective. False if none of it does."""
        if step.decrease <= 0:
            return False
        origin, beta, fraction = self.point, step.beta, 1.0
        value = self.value(penalty)
        rounding = value * (1e-12 if self.view.dtype is np.float64 else 5e-7)
        while fraction > 1e-12:
            point = self.objective.at(beta, self.view)
            rise = point.loss + penalty(beta) - value
            if rise <= rounding - 1e-3 * fraction * step.decrease:
                self._accept(point)
                length = float(np.vdot(step.beta - origin.beta, step.beta - origin.beta))
                self.caution *= 0.1 * (self.caution * length > 0.1 * step.decrease)
                if fraction < 0.2:
                    self.caution = step.decrease / (fraction * length)
                if fraction < 1:
                    self.rows_per_column *= 2 if self.built_at is origin else 1
                    self.curvature = None
                elif -rise > max(1.12 * step.decrease, 0.02 * value):
                    # The loss flattens as classes separate, so Newton's steps fall short.
                    self.move_to(penalty.moved(beta, beta - origin.beta), penalty)
                return True
            expected = fraction * step.decrease
            fraction *= max(0.1, min(0.5, expected / (rise + 2 * expected)))
            beta = origin.beta + fraction * (step.beta - origin.beta)
        return False

    def _accept(self, point: Point) -> None:
        if isinstance(self.curvature, Matrix):
            step = (point.beta - self.point.beta).take(self.moving, 1).ravel()
            if np.abs(step).max() > (1e-11 if self.view.dtype is np.float64 else 1e-4):
                change = (point.gradient - self.point.gradient).take(self.moving, 1).ravel()
                self.curvature.learn(step, change)
        self.point = point

    def _try_harder(self) -> bool:
        """False once a fresh, exact Hessian has been tried."""
        if self.precise and self.built_at is self.point:
            return False
        self._use_float64()
        return True

    def _use_float64(self) -> None:
        self.precise, self.curvature = True, None
        if self.view.dtype is not np.float64:
            self.view = self.objective.exact
            self.point = self.objective.at(self.point.beta, self.view)


def _not_converged(iterations: int, residual: float) -> NotConverged:
    return NotConverged(
        f"The fit did not converge in {iterations} iterations (optimality residual "
        f"{residual:.1e}). Use a stronger penalty (a smaller C), or raise max_iter if you set it."
    )
