"""Newton's steps for many Cs at once: for two classes, few columns and no bounds.

A pass for many models is a product of matrices, which costs each a fraction of a pass of its own,
and they share Python's overhead. A few landmark Cs are solved alone, roughly. Every C then starts
between two of them, with a Hessian that lies between theirs. From so near, steps need no safeguard:
a model that does not soon meet the test of `stopping` is handed back.

Arrays have a row for each model.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logitpath.progress import progress
from logitpath.solver import loss
from logitpath.solver.design import Design
from logitpath.solver.families import Binary
from logitpath.solver.newton import stopping
from logitpath.solver.newton.curvature import SMALL_MATRIX, TALL, TALL_MATRIX
from logitpath.solver.newton.effort import Effort
from logitpath.solver.newton.method import Newton, OffCentre
from logitpath.solver.newton.objective import Objective
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.step import damping_for
from logitpath.solver.newton.views import View

FEWEST_CS, WIDEST_GAP = 10, 1.6  # with fewer, or further apart, landmarks would be most of the work
LANDMARK_TOLERANCE = 1e-2
# A landmark that takes so many steps shows that the Hessian is changing fast. The next is then
# closer in C, and a Hessian on the way to it may understate a gap by the doubt.
MANY_STEPS, DOUBT = 4, 5
LONG_STRIDE, SHORT_STRIDE = 10.1, 3.2
BEND = -0.4  # coefficients are near linear in log C where classes separate, and else in 1/C
MAX_STEPS, MAX_ROUNDS = 10, 40
# A step must gain under this share of the last one's gain, or its Hessian cannot be believed.
# The first steps are excused, since they mend the guess at which coefficients are zero.
SLOW, EXCUSED_STEPS = 0.3, 2
# All coefficients that cross zero are pinned at once, which may go uphill, for so many rounds, and
# unless the step is so long that it must follow repeated columns.
BOLD_ROUNDS, WILD_STEP = 4, 30
RIGID = 1e100  # a curvature that holds a coefficient still
NUMBERS_AT_ONCE = 2_000_000  # scores, or entries of Hessians


class Landmark(NamedTuple):
    C: float
    beta: np.ndarray
    value: float
    was_hard: bool
    hessian: np.ndarray


def suits(objective: Objective, Cs: np.ndarray) -> bool:
    size, rows = objective.width + 1, objective.summary.n_rows
    return (
        isinstance(objective.family, Binary)
        and len(objective.present) > 1
        and objective.problem.bounds is None
        and size <= max(SMALL_MATRIX, min(TALL_MATRIX, rows / TALL))
        and len(Cs) >= FEWEST_CS
        and 0 < math.log(Cs.max() / Cs.min()) < math.log(WIDEST_GAP) * len(Cs)
        and not objective.is_uneven
    )


def solve_abreast(
    objective: Objective, Cs: np.ndarray, l1_ratio: float
) -> tuple[np.ndarray, np.ndarray]:
    """A model for each C, and whether it is solved."""
    effort, unit = Effort.first(objective), objective.penalty(1, l1_ratio)
    solved = np.zeros(len(Cs), bool)
    try:
        found = _landmarks(objective, effort, unit, Cs.min(), Cs.max())
        landmarks = list(progress(found, "Path over C", total=0))
    except (OffCentre, stopping.NotConverged):
        return np.zeros((len(Cs), len(unit.l1))), solved
    marks, known, values, hard, hessians = map(np.array, zip(*landmarks, strict=True))
    between = np.array([np.interp(-(Cs**BEND), -(marks**BEND), one) for one in np.eye(len(marks))])
    betas, allowed = between.T @ known, stopping.PATH_TOLERANCE * values @ between
    allowed[hard[np.searchsorted(marks, Cs)]] /= DOUBT
    damping = damping_for(objective, hessians.diagonal(0, 1, 2).max(axis=0), effort)
    view, size = effort.view(objective), len(damping)
    for some in _groups(len(Cs), size * size):
        live, last = np.arange(len(Cs))[some], np.full(1, np.inf)
        for steps in range(MAX_STEPS):
            start, l1, l2 = betas[live], unit.l1 / Cs[live, None], unit.l2 / Cs[live, None]
            slope = view.to_units(view.sum(_gradients, objective.family, *view.model(start)))
            curvature = between.T[live] @ hessians.reshape(len(marks), -1)
            curvature = curvature.reshape(-1, size, size)
            _diagonals(curvature)[:] += l2 + damping
            betas[live], decrease = _model_minima(curvature, start, slope + l2 * start, l1)
            step, is_quick = betas[live] - start, decrease < SLOW * last + stopping.NOTHING
            damped = (step * step * (damping > l2)) @ damping
            done = is_quick & (np.maximum(decrease, damped / stopping.HIDDEN) <= allowed[live])
            done[done] = _are_local(objective, view, step[done])
            solved[live], going = done, ~done & (is_quick | (steps < EXCUSED_STEPS))
            live, last = live[going], decrease[going]
            if not len(live):
                break
    return betas, solved


def _landmarks(
    objective: Objective, effort: Effort, unit: Penalty, C: float, last_C: float
) -> Iterator[Landmark]:
    newton = Newton(objective, objective.at(objective.base_rate(), effort.view(objective)), effort)
    while True:
        penalty, before = unit.times(1 / C), newton.iterations
        beta = stopping.approach(newton, penalty, LANDMARK_TOLERANCE)
        was_hard = newton.iterations - before >= MANY_STEPS
        yield Landmark(
            C, beta, newton.value(penalty), was_hard, newton.fresh_matrix(penalty).copy()
        )
        if last_C <= C:
            return
        strides = math.ceil(math.log(last_C / C, SHORT_STRIDE if was_hard else LONG_STRIDE))
        C = C * (last_C / C) ** (1 / strides) if strides > 1 else last_C


def _model_minima(
    curvature: np.ndarray, start: np.ndarray, slope: np.ndarray, l1: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What `quadratic` finds for one model. The decrease is infinite if none was found."""
    ends, pulls, busy = start.copy(), -slope, np.arange(len(start))
    diagonals = _diagonals(curvature).copy()
    pinned = np.zeros(start.shape, bool)  # until the other coefficients have made up for them
    for rounds in range(MAX_ROUNDS):
        x, pull, most = ends[busy], pulls[busy], l1[busy]
        resistance = np.where(x, np.copysign(most, x), np.minimum(np.maximum(pull, -most), most))
        entering = (x == 0) & (pull != resistance) & ~pinned
        free = entering | (x != 0)
        if rounds:
            more = (pinned | entering).any(axis=1)
            busy, x, pull, resistance, free = (a[more] for a in (busy, x, pull, resistance, free))
            if not len(busy):
                break
            curvature = curvature[more]
        _diagonals(curvature)[:] = np.where(free, diagonals[busy], RIGID)
        step = np.linalg.solve(curvature, (pull - resistance)[:, :, None])[:, :, 0] * free
        crossed = (x + step) * resistance < 0
        if rounds >= BOLD_ROUNDS or np.abs(step).max() > WILD_STEP:
            # Stop where the first one reaches zero, which cannot go uphill.
            reach = np.divide(-x, step, np.ones(x.shape), where=crossed)
            first = reach.min(axis=1, keepdims=True)
            step, crossed = step * first, crossed & (reach == first)
        end = np.where(crossed, 0, x + step)
        pinned = (crossed | ~free) & crossed.any(axis=1, keepdims=True)
        ends[busy], pulls[busy] = end, pull - (curvature @ (end - x)[:, :, None])[:, :, 0]
    by_coefficient = (ends - start) * (pulls - slope) / 2 - l1 * (np.abs(ends) - np.abs(start))
    decrease = np.abs(by_coefficient.sum(axis=1))
    decrease[busy] = np.inf
    return ends, decrease


def _are_local(objective: Objective, view: View, steps: np.ndarray) -> np.ndarray:
    limit = stopping.LOCAL / stopping.UNDERSTATEMENT
    drifts = objective.longest_row * np.sqrt((steps * steps).sum(axis=1))
    if (doubtful := drifts > limit).any():
        drifts[doubtful] = view.most(_drifts, *view.model(steps[doubtful]))
    return drifts <= limit


def _diagonals(matrices: np.ndarray) -> np.ndarray:
    return matrices.reshape(len(matrices), -1)[:, :: matrices.shape[1] + 1]


def _groups(count: int, numbers_each: int) -> list[slice]:
    size = max(1, NUMBERS_AT_ONCE // max(numbers_each, 1))
    return [slice(first, first + size) for first in range(0, count, size)]


def _gradients(
    chunk: Design, family: Binary, coef: np.ndarray, intercept: np.ndarray
) -> np.ndarray:
    groups = _groups(len(coef), len(chunk.label))
    scores = (loss.by_score(chunk, coef[some], intercept[some]) for some in groups)
    return np.concatenate([chunk.column_sums(family.residuals(chunk, z)) for z in scores])


def _drifts(chunk: Design, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    groups = _groups(len(coef), len(chunk.label))
    changes = (chunk.times(coef[some]) + intercept[some, None] for some in groups)
    return np.concatenate([np.abs(change).max(axis=1, initial=0) for change in changes])
