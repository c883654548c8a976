"""The procedure: all that is learnt from rows, from their terms to the choice of C and the fit.

The final fit and every fold call it, so no score is flattered by a step that saw its rows.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitpath.columns.column import Column
from logitpath.model.model import Model
from logitpath.params.settings import Params, Train
from logitpath.rows.block import Rows
from logitpath.solver.families import family_of
from logitpath.solver.fit import Fit
from logitpath.terms.basis import Basis
from logitpath.terms.learning import learn_basis
from logitpath.training.fitting import fit_posed
from logitpath.training.folds import Folded
from logitpath.training.problem import Posed
from logitpath.training.tuning import L1_RATIOS, Choice, Fold, choose


@dataclass(frozen=True)
class Learnt:
    model: Model  # of all the prepared columns, so that it scores `Rows`
    settings: Train  # with the chosen C and l1_ratio in place of `auto`
    fit: Fit  # as the solver left it, under the class weights
    class_weights: np.ndarray | None
    aliased: list[int]  # coefficients left at 0
    choice: Choice | None


def learn(
    training: Folded, params: Params, basis: Basis | None = None, near: Learnt | None = None
) -> Learnt:
    """`basis`, if it has been learnt from these very rows, and a fit `near` only save time."""
    schema, settings = training.schema, params.train
    posed = _posed(training, params, basis)
    basis, choice = posed.basis, None
    if settings.tuned:
        Cs = [settings.C] if isinstance(settings.C, float) else None
        ratios = [settings.mixing] if isinstance(settings.mixing, float) else L1_RATIOS
        inner = training.for_choosing()
        folds = [partial(_fold, inner, fold, params) for fold in inner.folds]
        choice = choose(posed.problem, folds, Cs, ratios, settings.select)
        settings = replace(settings, C=choice.C, l1_ratio=choice.l1_ratio)
    start = choice and choice.start
    if near and not start:
        start = replace(near.fit, coef=basis.aligned(near.fit.coef, near.model.basis, lacking=0))
    fit, aliased = fit_posed(posed, settings, start)
    model = Model(
        schema.labels or Column(schema.target, "category", list(schema.classes)),
        list(schema.classes),
        family_of(len(schema.classes)),
        basis,
        fit.coef,
        fit.intercept + posed.shift_for(fit),
        basis.averages(fit.coef),
        weight=schema.weight,
    )
    return Learnt(model, settings, fit, posed.class_weights, aliased, choice)


def _posed(training: Folded, params: Params, basis: Basis | None = None) -> Posed:
    basis = basis or learn_basis(training.schema, training.rows, params.scale)
    return Posed.of(basis, training.schema, training.rows, params)


def _fold(training: Folded, fold: int, params: Params) -> Fold:
    posed = _posed(training.without(fold), params)
    scores = partial(_scores, basis=posed.basis, shift=posed.prior_shift)
    return Fold(posed.problem, training.held_out(fold), scores)


def _scores(
    rows: Rows, coef: np.ndarray, intercept: np.ndarray, basis: Basis, shift: np.ndarray
) -> np.ndarray:
    return basis.scores(rows, coef, intercept + shift)
