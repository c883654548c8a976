"""One dirty problem's fit and path, held against the reference."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.exactness.problems import dirty
from benchmarks.exactness.reference import Reference
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.design import Problem
from logitpath.solver.fit import NotConverged, fit
from logitpath.solver.path import solve_path

ACCURACY = 1e-6


@dataclass(frozen=True)
class Gaps:
    """All are infinite if the solver gave up."""

    fit: float  # in the objective, relatively
    probability: float  # the largest, for the fit
    path: float  # the largest, in the objective

    @property
    def is_exact(self) -> bool:
        return all(gap <= ACCURACY for gap in vars(self).values())


def gaps(seed: int) -> Gaps:
    case = dirty(seed)
    problem = problem_from_arrays(
        case.given, case.y, case.weight, (), case.bounds, case.offset, case.ordered
    )
    try:
        single = fit(problem, case.Cs[-1], case.l1_ratio)
        points = _points(problem, case.Cs, case.l1_ratio)
        if problem.n_classes == 2:  # whose close Cs are solved abreast
            Cs = case.Cs[0] * np.geomspace(0.03, 100, 24)
            points += _points(problem, Cs, case.l1_ratio)[seed % 6 :: 6]
    except NotConverged:
        return Gaps(math.inf, math.inf, math.inf)
    worst = max(Reference(case, *point).optimise()[0] for point in points)
    return Gaps(*Reference(case, case.Cs[-1], single.coef, single.intercept).optimise(), worst)


def _points(problem: Problem, Cs: np.ndarray, l1_ratio: float) -> list[tuple[Any, ...]]:
    path = solve_path(problem, Cs, l1_ratio)
    return list(zip(Cs, path.coef, path.intercept, strict=True))
