"""Choose what is `auto`, fit all the training rows, and fit each fold the same way."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from logitpath.blocks import joined
from logitpath.errors import UserError, listed
from logitpath.params.settings import Train
from logitpath.progress import progress
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.solver.fit import Fit
from logitpath.terms.encoding import Encoding, learn_encoding
from logitpath.training.fitting import Separation, fit_posed
from logitpath.training.problem import Posed, check_unpenalized
from logitpath.training.trained import Scored, Trained
from logitpath.training.tuning import L1_RATIOS, Choice, Fold, choose

# Scores a fold whose own rows are separated: weak, but enough for a finite answer.
FOLD_RESCUE = {"penalty": "l2", "C": 10.0, "solver": "auto", "unpenalized": ()}


@dataclass(frozen=True)
class Outcome:
    trained: Trained
    settings: Train  # with the chosen C and l1_ratio in place of `auto`
    fit: Fit
    choice: Choice | None
    warnings: list[str]


def train(prepared: Prepared, encoding: Encoding, settings: Train) -> Outcome:
    n_classes = len(prepared.schema.classes)
    if settings.penalty == "firth" and n_classes > 2:
        raise UserError(f"train.penalty firth needs two classes, not {n_classes}. Use l2.")
    if settings.penalized:
        check_unpenalized(settings.unpenalized, encoding)
    whole = Posed.of(encoding, prepared.training(), n_classes, settings)

    def pose(fold: int) -> Posed:
        rows = prepared.training(fold)
        own_encoding = learn_encoding(prepared.schema, rows, encoding.method)
        return Posed.of(own_encoding, rows, n_classes, settings)

    def for_choosing(fold: int) -> Fold:
        posed = pose(fold)
        scores = partial(_scores, encoding=posed.encoding, offset=posed.offset)
        return Fold(posed.problem, prepared.held_out(fold), scores)

    folds = range(prepared.schema.folds)
    choice = None
    if settings.tuned:
        Cs = [settings.C] if isinstance(settings.C, float) else None
        ratios = [settings.mixing] if isinstance(settings.mixing, float) else L1_RATIOS
        makers = [partial(for_choosing, fold) for fold in folds]
        choice = choose(whole.problem, makers, Cs, ratios, settings.select)
        settings = replace(settings, C=choice.C, l1_ratio=choice.l1_ratio)
    final, aliased = fit_posed(whole, settings, choice.start if choice else None)

    warnings, fold_coef, parts = [], [], []
    for fold in progress(folds, "Cross-validating", unit="fold"):
        posed = pose(fold)
        start = replace(final, coef=_for_terms(posed.encoding, final.coef, encoding, lacking=0.0))
        try:
            result, _ = fit_posed(posed, settings, start)
        except Separation as separation:
            result, _ = fit_posed(posed, replace(settings, **FOLD_RESCUE))  # type: ignore[arg-type]
            warnings.append(
                f"In fold {fold + 1} alone, the classes are separated by "
                f"{listed(separation.terms)}; that fold was scored with a weak l2 penalty."
            )
        fold_coef.append(_for_terms(encoding, result.coef, posed.encoding, lacking=np.nan))
        fitted = posed.encoding, result.coef, result.intercept + posed.offset_for(result)
        parts.append(Scored.of(prepared, fold, *fitted))
        del posed  # Frees this fold's matrix before the next one is made.

    offset = whole.offset_for(final)
    trained = Trained(
        settings.penalty,
        final.coef,
        final.intercept + offset,
        whole.class_weights,
        offset,
        aliased,
        np.array(fold_coef),
        Scored(*joined(vars(part).values() for part in parts)),
    )
    return Outcome(trained, settings, final, choice, warnings)


def _for_terms(wanted: Encoding, coef: np.ndarray, given: Encoding, lacking: float) -> np.ndarray:
    """Coefficients of one encoding's terms, in the order of another's."""
    place = {term: index for index, term in enumerate(given.terms)}
    padded = np.column_stack([coef, np.full(len(coef), lacking)])
    return padded[:, [place.get(term, -1) for term in wanted.terms]]


def _scores(
    rows: Rows, coef: np.ndarray, intercept: np.ndarray, encoding: Encoding, offset: np.ndarray
) -> np.ndarray:
    return encoding.scores(rows, coef, intercept + offset)
