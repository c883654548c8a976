"""Whether ordered classes have proportional odds: the same slopes at every cut between them."""

from dataclasses import dataclass

import numpy as np

from logitpath.solver import loss
from logitpath.solver.aliasing import is_above
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import Ordinal
from logitpath.solver.fit import Fit
from logitpath.solver.information import MAX_COEFFICIENTS, Units


@dataclass(frozen=True)
class ScoreTest:
    chi2: float
    df: int
    p_value: float


def proportional_odds_test(problem: Problem, fit: Fit) -> ScoreTest | None:
    """Rao's score test of an unpenalised fit against slopes of each cut's own.

    It needs no further fit, which for a rare class often has no maximum. Weights count rows, and
    aliased columns must have been taken out. None if the rows cannot tell, or are too wide.
    """
    from scipy.special import chdtrc

    cuts, p = problem.n_classes - 1, len(problem.scale)
    if cuts < 2 or not 0 < cuts * p <= MAX_COEFFICIENTS:
        return None
    units = Units(problem)
    beta = units.from_model(fit.coef, fit.intercept)
    gradient, information = units.sum(_by_cut, problem.family, beta[:, :p], beta[0, p:])
    if not units.class_weights.all() or not is_above(information / units.weight, 1e-12):
        return None
    chi2, df = float(gradient @ np.linalg.solve(information, gradient)), (cuts - 1) * p
    return ScoreTest(chi2, df, float(chdtrc(df, chi2)))


def _by_cut(
    block: Design, family: Ordinal, coef: np.ndarray, intercept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the expected information, were each cut to have its own slopes."""
    z = loss.by_score(block, coef, intercept)
    gradient = block.column_sums(family.cross_entropy(z, block.label)[1] * block.weight).ravel()
    information, size = np.zeros((len(gradient), len(gradient))), block.width + 1
    for label, chance in enumerate(family.probabilities(z.T).T):
        first, last = max(label - 1, 0), min(label + 1, len(z))  # the cuts beside this class
        residuals = family.cross_entropy(z, np.full(len(chance), label))[1][first:last]
        part = slice(first * size, last * size)
        information[part, part] += block.products(residuals * np.sqrt(block.weight * chance))
    return gradient, information
