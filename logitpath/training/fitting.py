"""One fit of one posed problem, under any penalty."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from logitpath.columns.column import MISSING
from logitpath.errors import UserError, listed
from logitpath.params.settings import Train
from logitpath.solver.aliasing import aliased_columns, without_columns
from logitpath.solver.design import Design
from logitpath.solver.fit import Fit, NotConverged, fit
from logitpath.solver.information import MAX_COEFFICIENTS
from logitpath.terms.kinds.levels import Levels
from logitpath.training.problem import Posed, named_coefficients


class Separation(UserError):
    def __init__(self, terms: list[str], cure: str) -> None:
        self.terms = terms
        gaps = any(term.endswith(f"={MISSING}") for term in terms)
        super().__init__(
            f"The classes are separated by {listed(terms)}, so a fit without a penalty has no "
            f"finite answer. {cure}" + (", or train.gaps to complete." if gaps else ".")
        )


def fit_posed(posed: Posed, settings: Train, start: Fit | None = None) -> tuple[Fit, list[int]]:
    """The fit, and the coefficients left out as aliased. Nothing in `settings` may be `auto`."""
    if not settings.penalized:
        return _fit_unpenalized(posed, settings, start)
    assert isinstance(settings.C, float) and isinstance(settings.mixing, float)
    if settings.unpenalized:
        spared = np.flatnonzero(named_coefficients(settings.unpenalized, posed.basis))
        if len(spared) * posed.problem.family.k <= MAX_COEFFICIENTS:
            _finite_fit(posed, spared, "Set train.unpenalized to a list without that")
    return fit(posed.problem, settings.C, settings.mixing, start=start, **settings.solving), []


def _fit_unpenalized(posed: Posed, settings: Train, start: Fit | None) -> tuple[Fit, list[int]]:
    size = len(posed.basis.mean)
    aliased = [int(at) for at in aliased_columns(posed.problem, posed.basis.order)]
    kept = np.setdiff1d(np.arange(size), aliased)
    if settings.penalty == "firth":
        from logitpath.solver.firth import fit_firth

        result = fit_firth(without_columns(posed.problem, aliased))
    else:
        cure = f"Set train.penalty to {'firth or l2' if posed.problem.n_classes == 2 else 'l2'}"
        result = _finite_fit(posed, kept, cure, start=start, **settings.solving)
    coef = np.zeros((len(result.coef), size))
    coef[:, kept] = result.coef
    return replace(result, coef=coef), aliased


def _finite_fit(posed: Posed, kept: np.ndarray, cure: str, **solving: Any) -> Fit:
    """Of these coefficients alone, with no penalty."""
    from logitpath.solver.separation import separating_columns

    problem = without_columns(posed.problem, np.setdiff1d(range(len(posed.basis.mean)), kept))

    def refuse_separation(result: Fit | None) -> None:
        if separating := separating_columns(problem, result):
            raise Separation(_to_blame(posed, kept[separating]), cure)

    try:
        result = fit(problem, math.inf, 0.0, **solving)
    except NotConverged:
        refuse_separation(None)
        raise
    refuse_separation(result)
    return result


def _to_blame(posed: Posed, separating: np.ndarray) -> list[str]:
    """A reference level that lacks a class shows as all the other levels, so count the classes."""
    basis, names = posed.basis, []
    counts = posed.problem.rows.sum(_class_counts, posed.problem.n_classes)
    for at in np.unique(basis.term_of[separating]):
        term, own = basis.terms[at], slice(*basis.starts[at : at + 2])
        lacking = []
        if isinstance(term, Levels):
            by_level = np.column_stack([counts[:, -1] - counts[:, own].sum(axis=1), counts[:, own]])
            levels = zip([term.reference, *term.levels], by_level.T, strict=True)
            lacking = [f"{term.label}={level}" for level, n in levels if not n.round().all()]
        names += lacking or [basis.names[j] for j in separating if basis.term_of[j] == at]
    return names


def _class_counts(block: Design, n_classes: int) -> np.ndarray:
    return block.column_sums((block.label == np.arange(n_classes)[:, None]) * 1.0)
