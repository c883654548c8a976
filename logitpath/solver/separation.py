"""Separation: a direction in which no row's fit gets worse, so the likelihood has no maximum.

A row's margin against a rival class is its own class's score less the rival's. The classes are
separated if some model has no negative margin and at least one positive one.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.solver import loss
from logitpath.solver.aliasing import is_above, without_columns
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import family_of
from logitpath.solver.fit import Fit, NotConverged
from logitpath.solver.fit import fit as fit_once
from logitpath.solver.information import Units

# For columns of unit size and coefficients whose sizes sum to 1.
ON_THE_BOUNDARY = 1e-9
CLEAR_OF_IT = 1e-6
LARGEST_INTERCEPT = 1e4

QUICK_PROGRAMME = 400  # coefficients


def separating_columns(problem: Problem, fit: Fit | None = None) -> list[int]:
    """Columns that separate the classes, completely or not; none if the estimates are finite.

    Those that each do it alone are all named; failing that, one combination that does.
    An unpenalised `fit` of the problem, converged or not, usually settles the matter at once.
    """
    if problem.bounds is not None:
        return _separating_within_bounds(problem, fit)
    units = Units(problem)
    present = np.flatnonzero(units.class_weights)
    if len(present) < 2 or not units.factor.any():
        return []
    units.rows = units.rows.map(_of_present_classes, present)
    if problem.family.name == "ordinal":
        return _separating_ordered(units.rows, len(present), len(problem.scale))
    units.family = family_of(len(present))
    beta = None
    if fit is not None:
        beta = units.from_model(fit.coef, fit.intercept)
        if len(beta) > 1:
            beta = beta[present] - beta[present[0]]
            beta = beta[1:] if len(present) == 2 else beta
        if _is_near_a_maximum(units, beta):
            return []
    if alone := _separating_alone(units, len(present)):
        return alone
    if beta is not None and beta.size > QUICK_PROGRAMME and not units.sum(_mistakes, beta):
        # The fit is itself such a direction. Its strongest columns come first.
        strength = np.abs(beta[:, :-1]).max(axis=0)
        return np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)].tolist()
    direction = np.abs(_separating_direction(units, len(present))[:, :-1]).max(axis=0)
    return np.flatnonzero(direction > ON_THE_BOUNDARY).tolist()


def _separating_within_bounds(problem: Problem, fit: Fit | None) -> list[int]:
    """A coefficient cannot run away between two bounds, nor if the fit presses it against one."""
    lower, upper = problem.limits
    held = np.isfinite(lower) & np.isfinite(upper)
    if fit is not None:
        held |= ((fit.coef == lower) | (fit.coef == upper)).all(axis=0)
        fit = replace(fit, coef=fit.coef[:, ~held])
    rest = without_columns(replace(problem, bounds=None), np.flatnonzero(held).tolist())
    return np.flatnonzero(~held)[separating_columns(rest, fit)].tolist()


def _separating_ordered(rows: Blocks[Design], n_classes: int, p: int) -> list[int]:
    """Ordered classes are separated if these two are: the rows just above and just below a cut."""
    problem = Problem(rows.map(_beside_cuts, n_classes).kept(), 2, np.ones(p + n_classes - 2))
    try:
        guess = fit_once(problem, np.inf, 0)
    except NotConverged:
        guess = None
    return [column for column in separating_columns(problem, guess) if column < p]


def _beside_cuts(block: Design, n_classes: int) -> Design:
    """A row for each cut beside its class, with an indicator for every cut but the first."""
    from scipy.sparse import csr_array, hstack

    above, below = np.flatnonzero(block.label > 0), np.flatnonzero(block.label < n_classes - 1)
    rows, side = block.rows(np.r_[above, below]), np.repeat([1, 0], [len(above), len(below)])
    cuts = csr_array(np.eye(n_classes - 1)[:, 1:])[rows.label - side]
    sparse = cuts if rows.sparse is None else hstack([rows.sparse, cuts], format="csr")
    return Design(rows.dense, sparse, side, rows.weight)


def _is_near_a_maximum(units: Units, beta: np.ndarray) -> bool:
    """A Newton step that moves no margin by 1 proves that a maximum exists.

    The residuals that it predicts keep their signs and sum to zero against every column, which
    is impossible under separation (Stiemke's lemma).
    """
    _, gradient, information = units.derivatives(beta)
    if not is_above(information / units.weight, 1e-11):
        return False
    step = np.linalg.solve(information, gradient).reshape(-1, beta.shape[1])
    return not units.sum(_margins_beyond, _with_reference(step), 0.1)


def _separating_alone(units: Units, n_classes: int) -> list[int]:
    """Columns with a value that no class straddles, and with classes on both sides of it."""
    ends = np.array(units.rows.collect(_class_ranges, n_classes))
    low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
    found = np.zeros(len(units.factor), bool)
    for cut in high:
        below, above = high <= cut, low >= cut
        found |= (below | above).all(axis=0) & above.any(axis=0)
    return np.flatnonzero(found & (units.factor > 0)).tolist()


def _separating_direction(units: Units, n_classes: int) -> np.ndarray:
    """Maximise the sum of all margins, none negative, by a linear programme. Zeros if it is 0.

    Only rows that broke an earlier answer become constraints, so few ever leave their block.
    Bounding the sum of the coefficients' sizes favours an answer with few columns.
    """
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, hstack, vstack

    gain = units.sum(_margin_sums, n_classes)
    shape, size = gain.shape, gain.size
    gain = gain.ravel() / np.abs(gain).max().clip(1)
    is_slope = np.tile(np.arange(shape[1]) < shape[1] - 1, 2 * shape[0])
    bounds = [(0, 1 if slope else LARGEST_INTERCEPT) for slope in is_slope]
    # The unknowns are the coefficients' positive parts, then their negative parts.
    constraints = csr_array(is_slope[None].astype(float))
    floor = -ON_THE_BOUNDARY
    while True:
        limits = np.eye(1, constraints.shape[0])[0]
        answer = linprog(
            np.r_[-gain, gain],
            constraints,
            limits,
            bounds=bounds,
            options={"primal_feasibility_tolerance": ON_THE_BOUNDARY / 10, "presolve": False},
        )
        if not answer.success or -answer.fun <= 0:
            return np.zeros(shape)
        direction = (answer.x[:size] - answer.x[size:]).reshape(shape)
        # A constraint already given is met as well as the programme can meet it.
        floor = min(floor, 2 * answer.slack[1:].min(initial=0))
        count = max(50, size)
        worst = units.sum(_worst_margins, _with_reference(direction), floor, count)
        if not worst:
            separates = units.sum(_margins_beyond, _with_reference(direction), CLEAR_OF_IT)
            return direction * bool(separates)
        margins, rows = zip(*worst, strict=True)
        broken = vstack(rows, format="csr")[np.argsort(np.concatenate(margins))[:count]]
        constraints = vstack([constraints, hstack([-broken, broken])], format="csr")


def _with_reference(beta: np.ndarray) -> np.ndarray:
    return np.vstack([np.zeros(beta.shape[1]), beta])


def _of_present_classes(block: Design, present: np.ndarray) -> Design:
    if not block.weight.all():
        block = block.rows(np.flatnonzero(block.weight))
    # An offset moves the maximum, but not whether there is one.
    return replace(block, label=np.searchsorted(present, block.label), offset=None)


def _margins(block: Design, beta: np.ndarray) -> np.ndarray:
    """(n, classes), with 0 against a row's own class."""
    beta = _with_reference(beta) if len(beta) == 1 else beta
    scores = loss.scores(block, beta[:, :-1], beta[:, -1])
    return np.take_along_axis(scores, block.label[:, None], axis=1) - scores


def _margins_beyond(block: Design, beta: np.ndarray, size: float) -> int:
    return int(np.count_nonzero(~(np.abs(_margins(block, beta)) <= size)))


def _mistakes(block: Design, beta: np.ndarray) -> int:
    return int(np.count_nonzero(_margins(block, beta) <= 0)) - len(block.label)


def _margin_sums(block: Design, n_classes: int) -> np.ndarray:
    is_own = block.label == np.arange(1, n_classes)[:, None]
    return block.column_sums(n_classes * is_own - 1.0)


def _worst_margins(block: Design, beta: np.ndarray, floor: float, count: int) -> list[Any]:
    """The lowest margins under `floor`, and each as a row of factors of the coefficients."""
    from scipy.sparse import csr_array, hstack

    margins = _margins(block, beta)
    lowest = margins.min(axis=1)
    broken = np.flatnonzero(lowest < floor)
    if not len(broken):
        return []
    chosen = broken[np.argsort(lowest[broken])[:count]]
    rows, rival = block.rows(chosen), margins[chosen].argmin(axis=1)
    parts = [rows.dense, rows.sparse, np.ones((len(chosen), 1))]
    X = hstack([csr_array(part) for part in parts if part is not None])
    signs = ((rows.label == c).astype(float) - (rival == c) for c in range(1, len(beta)))
    return [(lowest[chosen], hstack([X.multiply(sign[:, None]) for sign in signs]))]


def _class_ranges(block: Design, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    low, high = (np.full((n_classes, block.width), end) for end in (np.inf, -np.inf))
    d = block.dense.shape[1]
    for label in np.unique(block.label):
        rows = block.rows(np.flatnonzero(block.label == label))
        low[label, :d], high[label, :d] = rows.dense.min(axis=0), rows.dense.max(axis=0)
        if rows.sparse is not None and rows.sparse.shape[1]:
            low[label, d:] = rows.sparse.min(axis=0).toarray()
            high[label, d:] = rows.sparse.max(axis=0).toarray()
    return low, high
