"""Choose whole terms, by the lasso or backward by AIC. A pair keeps both its columns' terms."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from logitpath.params.settings import Train
from logitpath.solver.aliasing import aliased_columns, without_columns
from logitpath.solver.fit import Fit, fit
from logitpath.solver.information import Units
from logitpath.solver.loss import loss_and_gradient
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

    def fitted(terms: Iterable[int], near: _Candidate | None = None) -> _Candidate:
        used = np.isin(basis.term_of, list(terms))
        used[aliased] = False
        return _Candidate(posed, used, near.start_for(used) if near else None)

    best = fitted(kept)
    while True:
        paired = {
            c for at in kept if len(basis.terms[at].columns) > 1 for c in basis.terms[at].columns
        }
        free = [at for at in sorted(kept) if basis.terms[at].label not in paired | forced]
        likely = sorted(free, key=best.cost_of_dropping)[:REFITTED]
        tried = {at: fitted(kept - {at}, best) for at in likely}
        too_many = sum(len(basis.terms[at].columns) == 1 for at in kept) > (
            settings.max_columns or math.inf
        )
        dropped = min(tried, key=lambda at: round(tried[at].aic, 6), default=None)
        if dropped is None or (tried[dropped].aic > best.aic + 1e-6 and not too_many):
            return {basis.terms[at].label for at in kept}
        kept, best = kept - {dropped}, tried[dropped]


class _Candidate:
    """An unpenalised fit of some of the design's columns."""

    def __init__(self, posed: Posed, used: np.ndarray, start: Fit | None) -> None:
        self._basis, self._used = posed.basis, used
        self._problem = problem = without_columns(posed.problem, np.flatnonzero(~used).tolist())
        self._fit = result = fit(problem, math.inf, 0.0, start=start)
        loss, _ = problem.rows.sum(loss_and_gradient, problem.family, result.coef, result.intercept)
        equations = len(result.coef) - problem.family.redundant
        self.aic = 2 * loss + 2 * equations * used.sum()  # All have the same intercepts.

    def start_for(self, fewer: np.ndarray) -> Fit:
        """This fit, with the columns that are dropped held at their means."""
        coef, stays = self._fit.coef, fewer[self._used]
        shift = coef[:, ~stays] @ self._basis.mean[self._used & ~fewer]
        return replace(self._fit, coef=coef[:, stays], intercept=self._fit.intercept + shift)

    def cost_of_dropping(self, term: int) -> float:
        term_of, beta, covariance = self._wald
        own = term_of == term
        return beta[own] @ np.linalg.solve(covariance[np.ix_(own, own)], beta[own]) - 2 * own.sum()

    @cached_property
    def _wald(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each coefficient's term and value, and their covariance. Only a winner needs them."""
        units = Units(self._problem)
        beta = units.from_model(self._fit.coef, self._fit.intercept)
        information = units.derivatives(beta)[2]
        beta = beta[1:] - beta[0] if self._problem.family.redundant else beta
        term_of = np.full(beta.shape[1], -1)
        term_of[: self._used.sum()] = self._basis.term_of[self._used]
        return np.tile(term_of, len(beta)), beta.ravel(), np.linalg.inv(information)


def _forced(posed: Posed) -> set[str]:
    """The terms in `train.unpenalized` are never dropped."""
    return {posed.basis.terms[at].label for at in posed.basis.term_of[posed.problem.scale == 0]}
