"""One fit at one C, by any solver, with its certificate of optimality."""

from dataclasses import dataclass, field

import numpy as np

from logitpath.errors import UserError, nearest
from logitpath.solver import descent, newton, scikit
from logitpath.solver.design import Problem
from logitpath.solver.newton import Newton, NotConverged
from logitpath.solver.objective import Objective
from logitpath.solver.path import Follower, check_penalty
from logitpath.solver.threads import one_blas_thread

__all__ = ["SOLVERS", "Fit", "NotConverged", "fit"]

SOLVERS = ("auto", "lbfgs", "saga", "gd")


@dataclass(frozen=True)
class Fit:
    coef: np.ndarray  # (k, p), for the columns as given; k is 1 for two classes
    intercept: np.ndarray  # (k,)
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
    penalty = objective.penalty(C, l1_ratio)
    losses: list[float] = []

    if len(objective.present) == 1:
        return Fit(*objective.to_model(objective.base_rate(), C), 0, 0.0, objective.passes)
    if solver == "auto":
        method = _started(objective, C, l1_ratio, start)
        point = method.finish(
            penalty, tol or newton.KKT_TOLERANCE, max_iter or newton.MAX_ITERATIONS
        )
        iterations = method.iterations
    elif solver == "gd":
        limits = tol or descent.TOLERANCE, max_iter or descent.MAX_ITERATIONS
        beta, losses = descent.descend(
            objective, problem.scale, C, l1_ratio, learning_rate, *limits
        )
        point, iterations = objective.at(beta, objective.exact), len(losses) - 1
    else:
        limits = tol or scikit.TOLERANCE, max_iter or scikit.MAX_ITERATIONS
        beta, iterations = scikit.solve_with_scikit(
            objective, problem.scale, C, l1_ratio, solver, *limits
        )
        point = objective.at(beta, objective.exact)

    kkt = float(penalty.violations(point.beta, point.gradient).max())
    if solver in ("lbfgs", "saga") and not kkt <= max(scikit.ACCEPTED_RESIDUAL, 10 * (tol or 0)):
        raise NotConverged(
            f"{solver} stopped short of the optimum after {iterations} iterations (optimality "
            f"residual {kkt:.1e}). Use solver: auto, or raise max_iter."
        )
    return Fit(*objective.to_model(point.beta, C), iterations, kkt, objective.passes, losses)


def _started(objective: Objective, C: float, l1_ratio: float, start: Fit | None) -> Newton:
    follower = Follower(objective, l1_ratio)
    if start is not None and start.coef.shape == objective.model_shape:
        beta = objective.from_model(start.coef, start.intercept)
        if follower.newton.move_to(beta, objective.penalty(C, l1_ratio)):
            return follower.newton
    follower.lead_up_to(C)
    return follower.newton
