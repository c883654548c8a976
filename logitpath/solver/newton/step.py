"""Where the next step would end: the minimum of a damped quadratic model of the objective."""

from dataclasses import dataclass

import numpy as np

from logitpath.solver.newton.curvature import Products
from logitpath.solver.newton.effort import Effort, Hessian, Precision
from logitpath.solver.newton.objective import Objective, Point
from logitpath.solver.newton.penalty import Penalty
from logitpath.solver.newton.quadratic import Quadratic

DAMPING_FLOOR = 0.01  # of the largest curvature whose rounding reaches a coefficient
LEAST_DAMPING = 1e-40  # for a column with no curvature at all
UNEVEN_THOROUGHNESS = 1e6  # for conjugate gradients, which neglect directions that gain little
FADING = 1.3  # times as steep, the flattest direction of one step is taken to be in the next


@dataclass(frozen=True)
class Step:
    beta: np.ndarray  # where it ends
    decrease: float  # predicted
    damped: float  # the part of the decrease that only the guard against rounding limited
    left: float  # how far it may be from the quadratic model's minimum

    @property
    def is_held_back(self) -> bool:
        return self.damped > self.decrease / 2


def model_minimum(
    point: Point, hessian: Hessian, penalty: Penalty, effort: Effort, caution: float, allowed: float
) -> Step:
    """`allowed` is the gap that the caller will settle for, of which half may be left here."""
    objective, curvature, start = hessian.objective, hessian.curvature, point.beta
    damping = damping_for(objective, curvature.diagonal, effort)
    thoroughness = UNEVEN_THOROUGHNESS if objective.is_uneven else 1
    ridge, flattest = penalty.l2 + damping + caution, FADING * effort.flattest
    model = Quadratic(curvature, ridge, penalty, allowed / 2, thoroughness, flattest)
    end, decrease = model.minimise(start, point.gradient + penalty.l2 * start)
    if isinstance(curvature, Products):
        effort.products_per_step = (effort.products_per_step + model.products) / 2
        effort.flattest = model.flattest
    if effort.precision is Precision.DEEP:  # too little damping to hold what no loss sees
        end = objective.settled(end, penalty)
    damped = (damping * (damping > penalty.l2)) @ (end - start) ** 2
    return Step(end, decrease, damped + model.lost, model.left + model.lost)


def damping_for(objective: Objective, diagonal: np.ndarray, effort: Effort) -> np.ndarray:
    """Repeated columns make the Hessian singular, and rounding could then make it indefinite."""
    if effort.precision < Precision.FULL:
        diagonal = diagonal + DAMPING_FLOOR * diagonal.max()
    elif effort.precision is Precision.FULL and objective.family.redundant:
        by_class = objective.by_row(diagonal)
        diagonal = (by_class + DAMPING_FLOOR * by_class.max(axis=0)).ravel()
    return effort.resolution.damping * diagonal + LEAST_DAMPING
