"""The train stage's work: the procedure on all the training rows, and again in each fold."""

from dataclasses import replace

import numpy as np

from logitpath.errors import UserError, listed
from logitpath.model.model import Model
from logitpath.params.settings import Params, Train
from logitpath.progress import progress
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.shaping.bands_table import log_bands
from logitpath.training.cautions import log_cautions
from logitpath.training.fitting import Separation
from logitpath.training.folds import Folded
from logitpath.training.gaps import fitted_rows, log_gaps
from logitpath.training.logged import log_training
from logitpath.training.problem import check_unpenalized
from logitpath.training.procedure import Learnt, learn
from logitpath.training.trained import Scored, Trained

# Scores need only the mean of the imputations' fits, not their spread.
FEW_IMPUTATIONS = 5


def train(prepared: Prepared, basis: Basis, params: Params, record: Record) -> Trained:
    schema, training = prepared.schema, Folded.of(prepared)
    _check(params.train, schema, basis)
    if len(schema.classes) > 2 and _are_in_order(schema) and not params.train.ordered:
        record.note("classes_look_ordered", classes=schema.classes)
    log_gaps(training, params, record)
    final = learn(training, params, basis)
    (fitted,) = fitted_rows(training, params, imputations=1)
    log_bands(final.offered, schema, fitted, record)
    log_cautions(final, schema, fitted, record)
    if params.train.choose:
        chosen = {term.label for term in final.model.terms}
        left_out = [term.label for term in final.offered.terms if term.label not in chosen]
        record.facts["not_chosen"] = left_out
        if left_out:
            record.note("chosen_columns", columns=left_out)
    # Test rows judge the choice of C, which the folds then need not repeat.
    params = replace(params, train=final.settings) if schema.has_test else params

    fold_coef, fold_fits, parts, separated = [], [], [], []
    for fold in progress(training.folds, "Cross-validating", unit="fold"):
        model, separating = learn_again(training.without(fold), params, final)
        if separating:
            separated.append(separating)
        fold_coef.append(final.model.basis.aligned(model.coef, model.basis, lacking=np.nan))
        if any(not isinstance(term, Linear | Levels) for term in basis.terms):
            fold_fits.append((model.basis, model.coef))
        parts.append(Scored.of(training.held_out(fold), model))

    if separated:
        terms = list(dict.fromkeys(term for own in separated for term in own))
        record.warn("folds_separated", folds=len(separated), terms=terms)
    held_out = Scored.joined(parts)
    log_training(record, final, held_out, schema)
    fits = [np.c_[fit.coef, fit.intercept.reshape(len(fit.coef), -1)] for fit in final.fits]
    return Trained(
        final.model,
        np.array(fits),
        final.aliased,
        np.array(fold_coef),
        held_out,
        Scored.of(prepared.test(), final.model) if schema.has_test else held_out,
        final.class_weights,
        fold_fits,
    )


def learn_again(rows: Folded, params: Params, near: Learnt | None) -> tuple[Model, list[str]]:
    """The model of a fold or a bootstrap draw, and any terms that separated its classes."""
    imputations = min(params.train.imputations, FEW_IMPUTATIONS)
    settings = replace(params.train, gaps=params.train.gap_rule, imputations=imputations)
    try:
        return learn(rows, replace(params, train=settings), near=near).model, []
    except Separation as separation:
        whole = replace(settings, choose=None, max_columns=None)
        # Weak, but enough for a finite answer.
        rescue = replace(whole, penalty="l2", C=10.0, solver="auto", unpenalized=())
        return learn(rows, replace(params, train=rescue)).model, separation.terms


def _check(settings: Train, schema: Schema, basis: Basis) -> None:
    n_classes = len(schema.classes)
    if settings.penalty == "firth" and n_classes > 2:
        raise UserError(f"train.penalty firth needs two classes, not {n_classes}. Use l2.")
    if schema.offset and n_classes > 2 and not settings.ordered:
        raise UserError(f"prepare.offset needs two classes or ordered ones, not {n_classes}.")
    if settings.ordered and n_classes > 2 and not _are_in_order(schema):
        raise UserError(
            f"train.ordered needs the order of {listed(schema.classes)}. List them from lowest to "
            f'highest as the levels of "{schema.target}" in prepare.columns; set no reference.'
        )
    if "unpenalized" in settings.effective():
        check_unpenalized(settings.unpenalized, basis)


def _are_in_order(schema: Schema) -> bool:
    labels = schema.labels
    if not labels or not (labels.ordered or labels.spelling == "number"):
        return False
    return schema.classes == [level for level in labels.levels if level in schema.classes]
