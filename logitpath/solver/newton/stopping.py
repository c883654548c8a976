"""When to stop: near the optimum for a point on a path, or at it for a single fit.

A step's predicted decrease does not depend on the columns' units, but alone it can be fooled: one
far row can hold all of a column's curvature, and lose it a little further on. So the step must
also change no row's log-odds by more than `LOCAL`. The residuals that it predicts are then still
those of probabilities, which makes them a feasible point of the dual problem, and the duality gap
there is about the predicted decrease.
"""

import math

import numpy as np

from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.newton.curvature import Products
from logitpath.solver.newton.effort import Precision
from logitpath.solver.newton.method import Newton
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.step import Step

KKT_TOLERANCE = 1e-9
PATH_TOLERANCE = 1e-6  # of the objective, relatively
MAX_ITERATIONS = 300
LOCAL = 0.5  # in log-odds. A row that is running away from the rest moves by 1 at each step
UNDERSTATEMENT, UNEVEN_UNDERSTATEMENT = 2, 5  # of that, by an old or sampled Hessian
NOTHING = 1e-18  # a gain in the mean loss that matters to no one, even if it is all that is left

# A flat objective has small gradients far from its optimum. So a single fit also needs a next step
# that changes coefficients and log-odds by no more than these multiples of the KKT tolerance,
STEP_ALLOWANCE, DRIFT_ALLOWANCE = 100, 2000
# or one that gains no more than this multiple, after so many that did not halve what is left.
GAIN_ALLOWANCE, STALLS = 0.1, 3
ROUGH_GAIN, ROUGH_RESIDUAL = 1e-9, 1e-6  # the least that float32 can see

HIDDEN = 1e-3  # of the allowed gap: a gain so limited by damping may be the mouth of a long valley
DEEPLY_HIDDEN = 1e-14  # of the loss: the same in float64, where valleys can be far longer


class NotConverged(UserError):
    """A fit that did not converge is an error, never a result."""


def approach(newton: Newton, penalty: Penalty, tolerance: float = PATH_TOLERANCE) -> np.ndarray:
    """A model whose objective is within `tolerance` of the optimum, relatively."""
    last = math.inf
    for _ in range(MAX_ITERATIONS):
        allowed = tolerance * newton.value(penalty) + NOTHING
        step = newton.propose(penalty, allowed, last)
        if suffices(newton, step, allowed):
            return step.beta
        last = step.decrease
        if (step.is_held_back or last <= allowed) and _remove_doubt(newton, step, allowed):
            last = math.inf
        elif not newton.advance(penalty, step):
            if last > allowed + newton.point.rounding:
                break
            return newton.point.beta  # only rounding is left
    raise _not_converged(newton, penalty)


def suffices(newton: Newton, step: Step, allowed: float) -> bool:
    """Whether the step's end is within `allowed` of the optimum, without a gradient to see."""
    room, decrease = allowed - step.left, abs(step.decrease)
    if room <= 0 or newton.caution or _may_hide(newton, step, allowed) or _may_be_stiff(newton):
        return False
    # A step that gains so much must move some row this far, which takes no pass to see.
    least_drift = math.sqrt(2 * decrease / newton.objective.family.steepest)
    hessian = newton.hessian
    if hessian and hessian.is_exact_at(newton.point):
        # An exact Hessian leaves a smaller share of a step's gain than the square of its drift.
        limit = min(LOCAL, math.sqrt(room / max(decrease, room)))
        if isinstance(hessian.curvature, Products) and least_drift <= limit < LOCAL:
            return hessian.curvature.remainder(step.beta - newton.point.beta, LOCAL) <= room
    elif decrease <= room:
        limit = LOCAL / (UNEVEN_UNDERSTATEMENT if newton.objective.is_uneven else UNDERSTATEMENT)
    else:
        return False
    return least_drift <= limit and newton.is_local(step, limit)


def finish(
    newton: Newton,
    penalty: Penalty,
    tolerance: float = KKT_TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
) -> np.ndarray:
    """The optimum, with a KKT residual under `tolerance` in float64."""
    last = best = math.inf
    stalls = 0
    for _ in progress(range(max_iterations), "Fitting", total=0):
        step = newton.propose(penalty, 0, last)
        point, value = newton.point, newton.value(penalty)
        residual = penalty.residual(point.beta, point.gradient)
        stalls = 0 if residual < best / 2 or step.decrease < last / 4 else stalls + 1
        last, best = step.decrease, min(best, residual)
        is_level = residual <= max(tolerance, point.rounding)
        allowed = GAIN_ALLOWANCE * tolerance * value + NOTHING
        is_spent = step.decrease <= (allowed if stalls > STALLS else NOTHING * tolerance * value)

        if newton.effort.precision is Precision.ROUGH:
            if step.decrease < ROUGH_GAIN * point.loss or residual < ROUGH_RESIDUAL:
                newton.raise_precision(Precision.POLISHING)
                last = best = math.inf
                continue
        elif value < NOTHING and newton.objective.has_whole_hessian:
            return point.beta  # separated classes, whose loss falls for ever
        elif is_level and _is_at_rest(newton, step, tolerance, is_spent):
            if not _remove_doubt(newton, step, allowed):
                return point.beta
            last = math.inf
            continue

        is_stuck = step.is_held_back or stalls > 2 * STALLS
        if is_stuck and newton.effort.precision < newton.next_precision:
            newton.raise_precision(newton.next_precision)
        elif not newton.advance(penalty, step):
            if is_level:
                return point.beta  # only rounding is left
            break
    raise _not_converged(newton, penalty)


def _is_at_rest(newton: Newton, step: Step, tolerance: float, is_spent: bool) -> bool:
    beta = newton.point.beta
    is_short = np.abs(step.beta - beta) <= np.maximum(np.abs(beta), STEP_ALLOWANCE) * tolerance
    limit = LOCAL if is_spent else min(DRIFT_ALLOWANCE * tolerance, LOCAL)
    return (is_spent or bool(is_short.all())) and newton.is_local(step, limit)


def _remove_doubt(newton: Newton, step: Step, allowed: float) -> bool:
    """Three things can make a step look small though the optimum is far. False if none does."""
    if newton.caution:
        newton.caution = 0
    elif _may_hide(newton, step, allowed):
        newton.raise_precision(newton.next_precision)
    elif _may_be_stiff(newton):
        newton.hessian = None
    else:
        return False
    return True


def _may_hide(newton: Newton, step: Step, allowed: float) -> bool:
    """Damping may be hiding a long, nearly flat valley."""
    if newton.effort.precision < Precision.FULL:
        return step.damped > HIDDEN * allowed
    is_hidden = step.damped > DEEPLY_HIDDEN * newton.point.loss
    return is_hidden and newton.next_precision > newton.effort.precision


def _may_be_stiff(newton: Newton) -> bool:
    """An old Hessian may hold the curvature of far rows that have since lost it."""
    return newton.objective.is_uneven and newton.has_old_hessian


def _not_converged(newton: Newton, penalty: Penalty) -> NotConverged:
    residual = penalty.residual(newton.point.beta, newton.point.gradient)
    return NotConverged(
        f"The fit did not converge in {newton.iterations} iterations (optimality residual "
        f"{residual:.1e}). Use a stronger penalty (a smaller C), or raise max_iter if you set it."
    )
