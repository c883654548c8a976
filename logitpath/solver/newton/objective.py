"""The objective as solvers see it: the mean loss, on centred columns of unit size.

In these units a model is one flat array `beta`: k rows of coefficients, each with its intercepts.
"""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from logitpath.blocks import Blocks
from logitpath.solver import loss
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import Family
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.views import Passes, UnitChunk, View, working_copy
from logitpath.solver.summary import summarise

SMALL = 40_000  # entries, below which float32 saves nothing
FAR_CENTRE = 1e3  # spreads from zero, beyond which centring the sums would lose too many digits
# The relative error of a mean loss, in each precision.
ROUNDING: dict[type, float] = {np.float32: 5e-7, np.float64: 1e-12}
CANCELLATION = 2e-16  # and more, times the largest coefficient, whose terms may cancel in a score
# A row that gives a class less than exp(-40) has no say in the fit. But its curvature grows with
# the square of its cells, so in an uneven column it takes exp(-90) to silence one of 1e15 spreads.
NO_SAY, NO_SAY_IF_UNEVEN = -40.0, -90.0
FAR_MOVE = 0.1  # in log-odds: rows that move further are looked at, to see if they have a say


@dataclass(frozen=True)
class Point:
    beta: np.ndarray
    loss: float
    gradient: np.ndarray
    rounding: float  # how far off `loss` and `gradient` may be


class Objective:
    """A problem's passes over its rows, which it counts."""

    has_whole_hessian = True  # the family's curvature is all that there is

    def __init__(self, problem: Problem) -> None:
        self.problem, self.summary, self.passes = problem, summarise(problem), Passes(1)
        self.present = np.flatnonzero(self.summary.class_weights)
        self.family = problem.family.among(self.present)
        self.rows = problem.rows.cut(Design.pieces, self.family.k)
        if self.family != problem.family:
            self.rows = self.rows.map(_among, problem.family, self.present)
        # One number for each column.
        self.spread, self.entries = self.summary.spread, self.summary.entries
        self.factor = self.summary.factor
        self.centre, self.shift = self.summary.mean, self.summary.shift
        self.penalty_scale = problem.scale * self.factor
        self.lower, self.upper = (
            np.multiply(end, self.spread, np.full(len(end), none), where=self.spread > 0)
            for end, none in zip(problem.limits, (-np.inf, np.inf), strict=True)
        )
        self.is_small = self.entries.sum() <= SMALL
        self.is_dense = np.arange(self.width) < self.summary.n_dense
        self.uneven = self.summary.uneven

    @property
    def width(self) -> int:
        return len(self.spread)

    @cached_property
    def is_uneven(self) -> bool:
        return self.summary.uneven_weights or bool(self.uneven.any())

    def by_row(self, beta: np.ndarray) -> np.ndarray:
        return beta.reshape(-1, self.width + self.family.n_intercepts)

    def flat(self, by_column: np.ndarray | float, for_intercepts: float) -> np.ndarray:
        """One value for each coefficient."""
        values = np.empty((self.family.k, self.width + self.family.n_intercepts))
        values[:, : self.width], values[:, self.width :] = by_column, for_intercepts
        return values.ravel()

    @cached_property
    def rough(self) -> View:
        """A standardised working copy, in float32 unless it is small: half the bytes to read."""
        summary, dtype = self.summary, np.float64 if self.is_small else np.float32
        self.passes.count += 1
        mean_weight = summary.weight / summary.n_rows
        blocks = self.rows.map(working_copy, self.shift, self.factor, mean_weight, dtype).kept()
        centre = (self.centre - self.shift) * self.factor
        factor, unit = np.sign(self.factor), not centre.any()
        return View(blocks, self.passes, dtype, summary.n_rows, centre, factor, unit=unit)

    @cached_property
    def centred(self) -> View:
        """The rows as given, centred in float64 as they are read: the most precise, and slowest."""
        if self.is_small:
            return self.rough
        weight, centre = self.summary.weight, self.centre - self.shift
        return View(self.rows, self.passes, np.float64, weight, centre, self.factor, self.shift)

    @cached_property
    def exact(self) -> View:
        """Float64 on all rows, centring the sums rather than the rows where that loses little."""
        if self.is_small or (np.abs(self.centre) * self.factor > FAR_CENTRE).any():
            return self.centred
        return replace(self.centred, centre=self.centre, shift=None)

    @cached_property
    def longest_row(self) -> float:
        """In unit columns, so that no score changes by more than this times a step's length."""
        return math.sqrt(self.rough.most(_largest_reach)) + float(np.linalg.norm(self.rough.centre))

    def recentred(self, centre: np.ndarray) -> Self:
        other = copy(self)
        other.centre, other.shift = centre, np.where(centre == self.centre, self.shift, centre)
        for view in ("rough", "centred", "exact", "longest_row"):
            vars(other).pop(view, None)
        return other

    def at(self, beta: np.ndarray, view: View) -> Point:
        coef, intercept = view.model(self.by_row(beta))
        if not self.family.allows(intercept):
            return Point(beta, math.inf, beta, 0)
        total, sums = view.sum(loss.loss_and_gradient, self.family, coef, intercept)
        gradient, mean = view.to_units(sums), total / view.weight
        if self.family.redundant:
            gradient -= gradient.mean(axis=0)  # zero but for rounding, which nothing would resist
        rounding = mean * (ROUNDING[view.dtype] + CANCELLATION * np.abs(beta).max(initial=0))
        return Point(beta, mean, gradient.ravel(), float(rounding))

    def is_local(self, beta: np.ndarray, step: np.ndarray, view: View, limit: float) -> bool:
        """Whether a step's drift, the most that it changes a row's log-odds, is within the limit.

        No row's curvature changes by more than a factor of exp(drift).
        """
        if not self.family.allows(self.by_row(beta + step)[0, self.width :]):
            return False
        if self.longest_row * math.sqrt(step @ step) * self.family.drift_factor <= limit:
            return True
        models = (view.model(self.by_row(flat)) for flat in (beta, step))
        no_say = NO_SAY_IF_UNEVEN if self.is_uneven else NO_SAY
        return not view.most(_drifts_beyond, self.family, *models, limit, no_say)

    def pull(self, gradient: np.ndarray) -> np.ndarray:
        """How hard the loss pulls each column away from zero, in a direction that it may go."""
        slopes = self.by_row(gradient)[:, : self.width]
        if self.problem.bounds is not None:
            slopes = slopes * np.where(slopes > 0, self.lower < 0, self.upper > 0)
        return np.abs(slopes).max(axis=0)

    def penalty(self, C: float, l1_ratio: float) -> Penalty:
        scale = self.flat(self.penalty_scale, 0)
        strength = scale / (C * self.summary.weight)
        bounds = self.flat(self.lower, -np.inf), self.flat(self.upper, np.inf)
        return Penalty.of(strength * l1_ratio, strength * (1 - l1_ratio) * scale, *bounds)

    def settled(self, beta: np.ndarray, penalty: Penalty) -> np.ndarray:
        """Where no penalty decides what all classes share, it is as near zero as bounds allow."""
        if not self.family.redundant:
            return beta
        rows, lower, upper = map(self.by_row, (beta, penalty.lower, penalty.upper))
        shared = rows.mean(axis=0).clip((rows - upper).max(axis=0), (rows - lower).min(axis=0))
        shared *= self.by_row(penalty.l1 + penalty.l2 == 0).all(axis=0)
        at_bound = rows - lower == shared, rows - upper == shared
        return np.select(at_bound, (lower, upper), rows - shared).ravel()

    def base_rate(self) -> np.ndarray:
        """The fully shrunk model. With an offset, or bounds that exclude zero, only near it."""
        weights, offset = self.summary.class_weights, self.summary.offset
        if self.family != self.problem.family:
            weights = weights[self.present]
        intercept = self.family.null_intercept(weights)
        if offset is not None:
            intercept -= (
                offset[self.problem.family.scores_among(self.present)] if offset.ndim else offset
            )
        beta = self.by_row(self.flat(np.clip(0, self.lower, self.upper), 0))
        beta[:, self.width :] = intercept.reshape(self.family.k, -1)
        return beta.ravel()

    def to_model(self, beta: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and intercepts for the columns as given."""
        if self.family.redundant:
            beta = self.settled(beta, self.penalty(C, 0))
        rows, bounds = self.by_row(beta), self.problem.bounds
        slopes, intercept = rows[:, : self.width], rows[:, self.width :].ravel()
        coef = slopes * self.factor + 0.0  # adding zero clears the sign of -0.0
        if bounds is not None:
            coef = np.where(slopes == self.lower, bounds[0], coef)
            coef = np.where(slopes == self.upper, bounds[1], coef).clip(*bounds)
        if self.family != self.problem.family:
            coef, intercept = self.problem.family.widened(coef, intercept, self.present)
        intercept = intercept - coef @ self.centre
        return coef, intercept - intercept.mean() if self.family.redundant else intercept

    def from_model(self, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        intercept = intercept + coef @ self.centre
        if self.family != self.problem.family:
            kept = self.problem.family.scores_among(self.present)
            coef, intercept = coef[kept] if self.family.redundant else coef, intercept[kept]
        slopes = np.clip(coef * self.spread, self.lower, self.upper)
        return np.hstack([slopes, intercept.reshape(self.family.k, -1)]).ravel()


class Part(Objective):
    """The same objective with only some of its columns. The others' coefficients are zero."""

    BY_COLUMN = "spread entries factor centre shift penalty_scale lower upper is_dense uneven"

    def __init__(self, whole: Objective, columns: np.ndarray) -> None:
        self.whole, self.columns = whole, columns
        self.summary, self.family, self.passes = whole.summary, whole.family, whole.passes
        self.is_small, self.longest_row = whole.is_small, whole.longest_row
        for name in self.BY_COLUMN.split():
            setattr(self, name, getattr(whole, name)[columns])

    @cached_property
    def rough(self) -> View:
        return self.whole.rough.columns(self.columns)

    @cached_property
    def rows(self) -> Blocks[Design]:  # type: ignore[override]
        return self.whole.rows.map(Design.columns, self.columns).kept()


def _among(block: Design, family: Family, present: np.ndarray) -> Design:
    label, offset = np.searchsorted(present[:-1], block.label), block.offset
    if offset is not None and offset.ndim > 1:
        offset = offset[:, family.scores_among(present)]
    return replace(block, label=label, offset=offset)


def _largest_reach(chunk: UnitChunk) -> float:
    return chunk.reach.max(initial=0)


def _drifts_beyond(
    chunk: Design,
    family: Family,
    model: tuple[np.ndarray, np.ndarray],
    step: tuple[np.ndarray, np.ndarray],
    limit: float,
    no_say: float,
) -> bool:
    change = chunk.times(step[0]) + step[1][:, None]
    moved = np.abs(change).max(axis=0) * family.drift_factor
    far = np.flatnonzero(moved > limit)
    if not len(far) or moved[far].min() <= FAR_MOVE:
        return len(far) > 0
    far = far[chunk.weight[far] > 0]
    before = loss.by_score(chunk, *model)[:, far].T.astype(float)
    if family.drift_factor == 1 and np.abs(before).min(initial=np.inf) < -no_say / 2:
        return True  # the row has a say, and its move is no mere bound
    logs = family.log_probabilities(np.array([before, before + change[:, far].T]))
    shifts = np.diff(np.maximum(logs, no_say), axis=0)[0]
    return bool((np.ptp(shifts, axis=1) > limit).any())
