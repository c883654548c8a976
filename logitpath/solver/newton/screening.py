"""Newton's method on a working set of columns, with a pass over all to see that none was missed."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from logitpath.solver.newton.effort import Effort
from logitpath.solver.newton.method import Newton, OffCentre
from logitpath.solver.newton.objective import Objective, Part
from logitpath.solver.newton.penalty import Penalty

FEW_COEFFICIENTS, TALL = 400, 5  # with so many rows a column, too few to be worth a working set
LIKELY = 0.9  # of the penalty: a column that pulls harder than this may well enter
ROOM = 20  # rows for each column that may enter at once
SPARE = 30  # columns beyond those, so that a small working set and its Hessian last several Cs
MOST_COLUMNS = 0.35  # a working set with a larger share of the columns is not worth its copy

Solve = Callable[[Newton, Penalty], np.ndarray]


class Screen:
    """Holds the last solution, `beta`, and the Newton's method that found it."""

    def __init__(self, objective: Objective, l1_ratio: float, effort: Effort | None = None) -> None:
        self.l1_ratio, self.effort = l1_ratio, effort or Effort.first(objective)
        self.earlier_iterations = 0
        self.start_at(objective, objective.base_rate())

    @property
    def iterations(self) -> int:
        return self.earlier_iterations + self.newton.iterations

    def start_at(self, objective: Objective, beta: np.ndarray) -> None:
        self.objective, self.beta = objective, beta
        self.point = objective.at(beta, self.effort.view(objective))  # the last on all columns
        self.newton = Newton(objective, self.point, self.effort)
        self.unit_penalty = objective.penalty(1, self.l1_ratio)
        self.positions: np.ndarray | slice = slice(None)  # of the working set in `beta`
        few = len(beta) <= FEW_COEFFICIENTS and objective.summary.n_rows > TALL * objective.width
        self.screens = bool(self.unit_penalty.l1.any()) and not few
        self.chosen = np.ones(objective.width, bool)

    def move_to(self, beta: np.ndarray, penalty: Penalty) -> bool:
        """Before any solving: start from a guess, if it is better than the null model."""
        moved = self.newton.move_to(beta, penalty)
        self.beta, self.point = self.newton.point.beta, self.newton.point
        return moved

    def minimise(self, C: float, solve: Solve, certify: bool) -> np.ndarray:
        """`solve` is called on working sets, until one holds every column that wants to move.

        To `certify` is to leave `point` at the answer, even if a bound shows that none was missed.
        """
        while True:
            try:
                return self._minimise(C, solve, certify)
            except OffCentre as off:
                self._recentre(off.by)

    def _minimise(self, C: float, solve: Solve, certify: bool) -> np.ndarray:
        if self.screens:
            objective, room = self.objective, max(SPARE, self.objective.summary.n_rows // ROOM)
            l1 = objective.penalty_scale * (self.l1_ratio / (C * objective.summary.weight))
            pull = objective.pull(self.point.gradient)
            while self._cover(pull, l1, room):
                penalty = self._penalty(C)
                self.beta = self._spread_out(solve(self.newton, penalty))
                if not certify and self._reach(penalty) < (l1 - pull)[~self.chosen & (l1 > 0)].min(
                    initial=np.inf
                ):
                    return self.beta
                self.point = objective.at(self.beta, self.effort.view(objective))
                pull, room = objective.pull(self.point.gradient), room + room // 2
                if not ((pull > l1) & ~self.chosen).any():
                    return self.beta
        self.beta = solve(self.newton, self._penalty(C))
        self.point = self.newton.point
        return self.beta

    def _penalty(self, C: float) -> Penalty:
        if np.isinf(C):
            return self.newton.objective.penalty(C, 0)
        return self.unit_penalty.times(1 / C)

    def _reach(self, penalty: Penalty) -> float:
        """The most that any column's pull can have changed since the last pass over them all.

        That is the residuals' root mean square change, which is bounded by how far the loss has
        risen above its tangent.
        """
        at, then, now = self.positions, self.point, self.beta[self.positions]
        loss = self.newton.value(penalty) - penalty(now) + 2 * then.rounding
        above = loss - then.loss - then.gradient[at] @ (now - then.beta[at])
        return math.sqrt(2 * self.objective.family.steepest * max(above, 0))

    def _cover(self, pull: np.ndarray, l1: np.ndarray, room: int) -> bool:
        """Have the likely columns in the working set, or so many of them. False if it is all."""
        objective = self.objective
        # An uneven column's pull can be lost to rounding until it is centred afresh.
        kept = objective.by_row(self.beta)[:, : objective.width].any(axis=0) | objective.uneven
        kept |= (l1 == 0) & (objective.spread > 0)
        likely = (pull > LIKELY * l1) & ~kept
        if self.newton.objective is not objective and not (likely & ~self.chosen).any():
            return True
        n_kept = int(kept.sum())
        count = min(int(likely.sum()), max(room, n_kept // 2)) + SPARE
        if n_kept + count < MOST_COLUMNS * objective.width:
            nearness = np.divide(pull, l1, np.zeros(len(l1)), where=~kept & (l1 > 0))
            kept[np.argpartition(-nearness, count)[:count]] = True
            self._work_on(Part(objective, np.flatnonzero(kept)), kept)
        elif self.newton.objective is not objective:
            self._work_on(objective, np.ones(objective.width, bool))
        return self.newton.objective is not objective

    def _work_on(self, part: Objective, chosen: np.ndarray) -> None:
        if self.point.beta is not self.beta:
            self.point = self.objective.at(self.beta, self.effort.view(self.objective))
        self.positions = at = np.flatnonzero(self.objective.flat(chosen, True))
        point = replace(self.point, beta=self.beta[at], gradient=self.point.gradient[at])
        self.chosen, self.earlier_iterations = chosen, self.iterations
        self.newton = Newton(part, point, self.effort)
        self.unit_penalty = part.penalty(1, self.l1_ratio)

    def _spread_out(self, working: np.ndarray) -> np.ndarray:
        beta = np.zeros(len(self.beta))
        beta[self.positions] = working
        return beta

    def _recentre(self, by: np.ndarray) -> None:
        old, moved = self.objective, np.zeros(self.objective.width)
        moved[self.chosen] = by
        beta = old.by_row(self._spread_out(self.newton.point.beta))
        beta[:, old.width :] += (beta[:, : old.width] @ moved)[:, None]
        self.effort.recentrings_left -= 1
        self.earlier_iterations = self.iterations
        self.start_at(old.recentred(old.centre + moved * old.spread), beta.ravel())
