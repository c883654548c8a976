"""Choose whole terms, by the lasso or backward by AIC. A pair keeps both its columns' terms."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from logitpath.params.settings import Train
from logitpath.solver.aliasing import aliased_columns, without_columns
from logitpath.solver.fit import Fit, fit
from logitpath.solver.information import Units
from logitpath.training.fitting import fit_posed
from logitpath.training.problem import Posed
from logitpath.training.tuning import Choice

REFITTED = 3  # at each step back: the terms that Wald's test thinks cheapest to drop


def by_lasso(posed: Posed, choice: Choice, most_columns: int | None) -> set[str]:
    """The terms at the chosen C or, if they have too many columns, at the next C that has not."""
    basis = posed.basis
    for coef in choice.coef[choice.Cs <= choice.C][::-1]:
        terms = [basis.terms[at] for at in np.unique(basis.term_of[coef.any(axis=0)])]
        columns = {column for term in terms for column in term.columns}
        if len(columns) <= (most_columns or math.inf):
            return columns | {term.label for term in terms}
    return _forced(posed)


def backward(posed: Posed, settings: Train) -> set[str]:
    """As R's `step`: drop the term that lowers AIC most, until none does and few are left."""
    basis, forced = posed.basis, _forced(posed)
    fit_posed(posed, replace(settings, penalty="none"))  # Names what separates the classes.
    aliased = aliased_columns(posed.problem, basis.order)
    kept = set(range(len(basis.terms)))

    def fitted(terms: Iterable[int]) -> _Candidate:
        used = np.isin(basis.term_of, list(terms))
        used[aliased] = False
        return _Candidate(posed, used)

    best = fitted(kept)
    while True:
        paired = {
            c for at in kept if len(basis.terms[at].columns) > 1 for c in basis.terms[at].columns
        }
        free = [at for at in sorted(kept) if basis.terms[at].label not in paired | forced]
        likely = sorted(free, key=best.cost_of_dropping)[:REFITTED]
        tried = {at: fitted(kept - {at}) for at in likely}
        too_many = sum(len(basis.terms[at].columns) == 1 for at in kept) > (
            settings.max_columns or math.inf
        )
        dropped = min(tried, key=lambda at: round(tried[at].aic, 6), default=None)
        if dropped is None or (tried[dropped].aic > best.aic + 1e-6 and not too_many):
            return {basis.terms[at].label for at in kept}
        kept, best = kept - {dropped}, tried[dropped]


class _Candidate:
    """An unpenalised fit of some of the design's columns."""

    def __init__(self, posed: Posed, used: np.ndarray) -> None:
        problem = without_columns(posed.problem, np.flatnonzero(~used).tolist())
        result: Fit = fit(problem, math.inf, 0.0)
        units = Units(problem)
        beta = units.from_model(result.coef, result.intercept)
        loss, _, information = units.derivatives(beta)
        self.aic = 2 * loss + 2 * len(information)
        beta = beta[1:] - beta[0] if problem.family.redundant else beta
        term_of = np.full(beta.shape[1], -1)
        term_of[: used.sum()] = posed.basis.term_of[used]
        self._term_of, self._beta = np.tile(term_of, len(beta)), beta.ravel()
        self._covariance = np.linalg.inv(information)

    def cost_of_dropping(self, term: int) -> float:
        own = self._term_of == term
        beta = self._beta[own]
        return beta @ np.linalg.solve(self._covariance[np.ix_(own, own)], beta) - 2 * len(beta)


def _forced(posed: Posed) -> set[str]:
    """The terms in `train.unpenalized` are never dropped."""
    return {posed.basis.terms[at].label for at in posed.basis.term_of[posed.problem.scale == 0]}
