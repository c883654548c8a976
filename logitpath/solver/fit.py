"""One fit at one C, by any solver, with its certificate of optimality."""

from dataclasses import dataclass, field

import numpy as np

from logitpath.errors import UserError, nearest
from logitpath.solver.comparison import descent, scikit
from logitpath.solver.design import Problem
from logitpath.solver.newton import stopping
from logitpath.solver.newton.effort import FINISHING_ROWS
from logitpath.solver.newton.objective import Objective
from logitpath.solver.newton.screening import Screen
from logitpath.solver.newton.stopping import NotConverged
from logitpath.solver.path import Follower, check_penalty
from logitpath.solver.threads import one_blas_thread

__all__ = ["SOLVERS", "Fit", "NotConverged", "fit"]

SOLVERS = ("auto", "lbfgs", "saga", "gd")


@dataclass(frozen=True)
class Fit:
    coef: np.ndarray  # (k, p), for the columns as given; k is 1 for two classes
    intercept: np.ndarray  # (s,); `families` has the shapes
    iterations: int
    kkt: float  # the largest violation in the mean-loss gradient, for columns of unit size
    passes: int  # over the rows, by this package's code
    losses: list[float] = field(default_factory=list)  # gradient descent's objective, by step


@one_blas_thread()
def fit(
    problem: Problem,
    C: float,
    l1_ratio: float,
    *,
    solver: str = "auto",
    learning_rate: float | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    start: Fit | None = None,
) -> Fit:
    """Minimise the objective stated in `loss`. A larger C is a WEAKER penalty; inf is none.

    `tol` and `max_iter` default to each solver's own, and `learning_rate` to a step that cannot
    diverge. Only `auto` reads `start`, and only if it has this problem's shape.
    """
    check_penalty(C, l1_ratio)
    if solver not in SOLVERS:
        raise UserError(f"solver must be one of {', '.join(SOLVERS)}.{nearest(solver, SOLVERS)}")
    for name, value in (("learning_rate", learning_rate), ("tol", tol), ("max_iter", max_iter)):
        if value is not None and not value > 0:
            raise UserError(f"{name} must be above 0, not {value}.")
    objective = Objective(problem)
    losses: list[float] = []

    if len(objective.present) == 1:
        return Fit(*objective.to_model(objective.base_rate(), C), 0, 0.0, objective.passes.count)
    if solver == "auto":
        return certified(_started(objective, C, l1_ratio, start), C, tol, max_iter)
    if problem.bounds is not None or problem.family.name == "ordinal":
        raise UserError(f"solver: {solver} takes no bounds or ordered classes. Use solver: auto.")
    if solver == "gd":
        limits = tol or descent.TOLERANCE, max_iter or descent.MAX_ITERATIONS
        beta, losses = descent.descend(
            objective, problem.scale, C, l1_ratio, learning_rate, *limits
        )
        iterations = len(losses) - 1
    else:
        limits = tol or scikit.TOLERANCE, max_iter or scikit.MAX_ITERATIONS
        beta, iterations = scikit.solve_with_scikit(
            objective, problem.scale, C, l1_ratio, solver, *limits
        )

    kkt = objective.penalty(C, l1_ratio).residual(
        beta, objective.at(beta, objective.exact).gradient
    )
    if solver in ("lbfgs", "saga") and not kkt <= max(scikit.ACCEPTED_RESIDUAL, 10 * (tol or 0)):
        raise NotConverged(
            f"{solver} stopped short of the optimum after {iterations} iterations (optimality "
            f"residual {kkt:.1e}). Use solver: auto, or raise max_iter."
        )
    return Fit(*objective.to_model(beta, C), iterations, kkt, objective.passes.count, losses)


def certified(
    screen: Screen, C: float, tol: float | None = None, max_iter: int | None = None
) -> Fit:
    """Newton's method, from where `screen` stands to the certified optimum."""
    if screen.screens:  # working sets are found more cheaply than they are polished
        screen.minimise(C, stopping.approach, certify=False)
    screen.effort.rows_per_column *= FINISHING_ROWS
    limits = tol or stopping.KKT_TOLERANCE, max_iter or stopping.MAX_ITERATIONS
    beta = screen.minimise(
        C, lambda newton, penalty: stopping.finish(newton, penalty, *limits), certify=True
    )
    objective = screen.objective
    kkt = objective.penalty(C, screen.l1_ratio).residual(beta, screen.point.gradient)
    return Fit(*objective.to_model(beta, C), screen.iterations, kkt, objective.passes.count)


def _started(objective: Objective, C: float, l1_ratio: float, start: Fit | None) -> Screen:
    follower, family = Follower(objective, l1_ratio), objective.problem.family
    shapes = (family.k, objective.width), (family.n_scores,)
    if start is not None and (start.coef.shape, start.intercept.shape) == shapes:
        beta = objective.from_model(start.coef, start.intercept)
        if follower.screen.move_to(beta, objective.penalty(C, l1_ratio)):
            return follower.screen
    follower.lead_up_to(C)
    return follower.screen
