"""One fit of one posed problem, under any penalty."""

import math
from dataclasses import replace

import numpy as np

from logitpath.columns.column import MISSING
from logitpath.errors import UserError, listed
from logitpath.params.settings import Train
from logitpath.solver.fit import Fit, NotConverged, fit
from logitpath.training.problem import Posed


class Separation(UserError):
    def __init__(self, terms: list[str], binary: bool) -> None:
        self.terms = terms
        gaps = any(term.endswith(f"={MISSING}") for term in terms)
        super().__init__(
            f"The classes are separated by {listed(terms)}, so a fit without a penalty has no "
            f"finite answer. Set train.penalty to {'l2 or firth' if binary else 'l2'}"
            + (", or fill in or remove the rows with those gaps." if gaps else ".")
        )


def fit_posed(posed: Posed, settings: Train, start: Fit | None = None) -> tuple[Fit, list[int]]:
    """The fit, and the terms left out of it as aliased. Nothing in `settings` may be `auto`."""
    if not settings.penalized:
        return _fit_unpenalized(posed, settings)
    assert isinstance(settings.C, float) and isinstance(settings.mixing, float)
    return fit(posed.problem, settings.C, settings.mixing, start=start, **settings.solving), []


def _fit_unpenalized(posed: Posed, settings: Train) -> tuple[Fit, list[int]]:
    from logitpath.solver.aliasing import aliased_columns, without_columns
    from logitpath.solver.firth import fit_firth
    from logitpath.solver.separation import separating_columns

    terms = posed.basis.names
    aliased = [int(term) for term in aliased_columns(posed.problem, posed.basis.order)]
    kept = np.setdiff1d(np.arange(len(terms)), aliased)
    problem = without_columns(posed.problem, aliased)

    def refuse_separation(result: Fit | None) -> None:
        if separating := separating_columns(problem, result):
            names = [terms[kept[term]] for term in separating]
            raise Separation(names, problem.n_classes == 2)

    if settings.penalty == "firth":
        result = fit_firth(problem)
    else:
        try:
            result = fit(problem, math.inf, 0.0, **settings.solving)
        except NotConverged:
            refuse_separation(None)
            raise
        refuse_separation(result)
    coef = np.zeros((len(result.coef), len(terms)))
    coef[:, kept] = result.coef
    return replace(result, coef=coef), aliased
