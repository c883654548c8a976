"""The procedure: all that is learnt from rows, from gaps and terms to the choice of C and the fit.

The final fit, every fold and every bootstrap draw call it, so no score is flattered by a step
that saw its rows.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitpath.columns.column import Column
from logitpath.model.model import Model
from logitpath.params.settings import Params, Train
from logitpath.rows.block import Rows
from logitpath.solver.fit import Fit
from logitpath.terms.basis import Basis
from logitpath.terms.learning import learn_basis
from logitpath.terms.requests import columns_by_kind, is_learning
from logitpath.training import choosing
from logitpath.training.fitting import fit_posed
from logitpath.training.folds import Folded
from logitpath.training.gaps import fitted_rows
from logitpath.training.problem import Posed
from logitpath.training.tuning import L1_RATIOS, Choice, Fold, choose


@dataclass(frozen=True)
class Learnt:
    model: Model  # of all the prepared columns, so that it scores `Rows`
    offered: Basis  # its terms before `train.choose` dropped any
    settings: Train  # with the chosen C and l1_ratio in place of `auto`
    fits: list[Fit]  # one for each imputation, as the solver left it, under the class weights
    class_weights: np.ndarray | None
    aliased: list[int]  # coefficients left at 0
    choice: Choice | None
    weight: float  # of the rows fitted


def learn(
    training: Folded, params: Params, basis: Basis | None = None, near: Learnt | None = None
) -> Learnt:
    """`basis`, if it has been learnt from these very rows, and a fit `near` only save time."""
    schema, settings = training.schema, params.train
    rows, *imputed_again = fitted_rows(training, params, settings.imputations)
    # The scale stage does not know whether the classes are ordered.
    reshaped = settings.ordered and is_learning(columns_by_kind(schema, params.scale), params.scale)
    if basis is None or rows is not training.rows or reshaped:
        basis = learn_basis(schema, rows, params.scale, settings.ordered)
    offered, posed, chosen = basis, Posed.of(basis, schema, rows, params), None
    if settings.choose:
        chosen = _chosen_terms(posed, training, params)
        posed = Posed.of(basis.only(chosen), schema, rows, params)

    basis, choice = posed.basis, None
    if settings.tuned:
        choice = _choice(posed, training, params, chosen)
        settings = replace(settings, C=choice.C, l1_ratio=choice.l1_ratio)
    start = choice.start if choice else None
    if near and not start:
        start = replace(near.fits[0], coef=basis.aligned(near.fits[0].coef, near.model.basis, 0))

    fit, aliased = fit_posed(posed, settings, start)
    fits, intercepts = [fit], [fit.intercept + posed.shift_for(fit)]
    for rows in imputed_again:
        again = Posed.of(basis, schema, rows.kept(), params)
        fits.append(fit_posed(again, settings, fit)[0])
        intercepts.append(fits[-1].intercept + again.shift_for(fits[-1]))
    coef = np.mean([each.coef for each in fits], axis=0)
    model = Model(
        schema.labels or Column(schema.target, "category", list(schema.classes)),
        list(schema.classes),
        posed.problem.family,
        basis,
        coef,
        np.mean(intercepts, axis=0),
        basis.averages(coef),
        weight=schema.weight,
    )
    class_weights = posed.class_weights
    return Learnt(model, offered, settings, fits, class_weights, aliased, choice, posed.weight)


def _chosen_terms(posed: Posed, training: Folded, params: Params) -> set[str]:
    settings = params.train
    if settings.choose == "backward":
        return choosing.backward(posed, settings)
    lasso = replace(settings, penalty="l1", C="auto", gaps=settings.gap_rule)
    choice = _choice(posed, training, replace(params, train=lasso))
    return choosing.by_lasso(posed, choice, settings.max_columns)


def _choice(
    posed: Posed, training: Folded, params: Params, only: Collection[str] | None = None
) -> Choice:
    settings, inner = params.train, training.for_choosing()
    Cs = [settings.C] if isinstance(settings.C, float) else None
    ratios = [settings.mixing] if isinstance(settings.mixing, float) else L1_RATIOS
    folds = [partial(_fold, inner, fold, params, only) for fold in inner.folds]
    return choose(posed.problem, folds, Cs, ratios, settings.select)


def _fold(training: Folded, fold: int, params: Params, only: Collection[str] | None) -> Fold:
    (rows,) = fitted_rows(training.without(fold), params, imputations=1)
    basis = learn_basis(training.schema, rows, params.scale, params.train.ordered)
    posed = Posed.of(basis if only is None else basis.only(only), training.schema, rows, params)
    scores = partial(_scores, basis=posed.basis, shift=posed.prior_shift)
    return Fold(posed.problem, training.held_out(fold), scores)


def _scores(
    rows: Rows, coef: np.ndarray, intercept: np.ndarray, basis: Basis, shift: np.ndarray
) -> np.ndarray:
    return basis.scores(rows, coef, intercept + shift)
