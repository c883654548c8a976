"""The train stage's work: the procedure on all the training rows, and again in each fold."""

from dataclasses import replace

import numpy as np

from logitpath.errors import UserError
from logitpath.params.settings import Params
from logitpath.progress import progress
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.terms.basis import Basis
from logitpath.training.fitting import Separation
from logitpath.training.folds import Folded
from logitpath.training.logged import log_training
from logitpath.training.problem import check_unpenalized
from logitpath.training.procedure import learn
from logitpath.training.trained import Scored, Trained

# Scores a fold whose own rows are separated: weak, but enough for a finite answer.
FOLD_RESCUE = {"penalty": "l2", "C": 10.0, "solver": "auto", "unpenalized": ()}


def train(prepared: Prepared, basis: Basis, params: Params, record: Record) -> Trained:
    schema, training = prepared.schema, Folded.of(prepared)
    if params.train.penalty == "firth" and len(schema.classes) > 2:
        raise UserError(
            f"train.penalty firth needs two classes, not {len(schema.classes)}. Use l2."
        )
    if params.train.penalized:
        check_unpenalized(params.train.unpenalized, basis)
    final = learn(training, params, basis)
    if schema.has_test:  # They judge the choice of C, which the folds then need not repeat.
        params = replace(params, train=final.settings)

    fold_coef, parts = [], []
    for fold in progress(training.folds, "Cross-validating", unit="fold"):
        try:
            model = learn(training.without(fold), params, near=final).model
        except Separation as separation:
            rescue = replace(params.train, **FOLD_RESCUE)  # type: ignore[arg-type]
            model = learn(training.without(fold), replace(params, train=rescue)).model
            record.warn("fold_separated", fold=fold + 1, terms=separation.terms)
        fold_coef.append(final.model.basis.aligned(model.coef, model.basis, lacking=np.nan))
        parts.append(Scored.of(training.held_out(fold), model))

    held_out = Scored.joined(parts)
    trained = Trained(
        final.model,
        final.settings.penalty,
        final.fit.intercept,
        final.aliased,
        np.array(fold_coef),
        held_out,
        Scored.of(prepared.test(), final.model) if schema.has_test else held_out,
        final.class_weights,
    )
    log_training(record, final, held_out, schema)
    return trained
