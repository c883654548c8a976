"""What the train stage logs about its fit."""

import math

import numpy as np

from logitpath.errors import listed
from logitpath.files import Table
from logitpath.record import Record
from logitpath.terms.encoding import Encoding
from logitpath.training import metrics
from logitpath.training.metrics import mean_and_error
from logitpath.training.run import Outcome
from logitpath.training.trained import Scored
from logitpath.training.tuning import Choice

# Only the largest coefficients become metrics, or are followed along the path.
LEADING = 40
LOSS_CURVE_POINTS = 500


def log_training(record: Record, outcome: Outcome, encoding: Encoding, classes: list[str]) -> None:
    settings, fit = outcome.settings, outcome.fit
    standardized = fit.coef * encoding.std
    if isinstance(settings.C, float) and isinstance(settings.mixing, float) and settings.penalized:
        # MLflow sorts params as text, so these are metrics too.
        C = settings.C
        record.log_metrics({"C": C, "log10_C": math.log10(C), "l1_ratio": settings.mixing})
    record.log_metrics(
        {
            "nonzero": int(np.count_nonzero(fit.coef.any(axis=0))),
            "l1_norm": np.abs(standardized).sum(),
            "l2_norm": float(np.linalg.norm(standardized)),
            "iterations": int(fit.iterations),
            "passes": int(fit.passes),
            "converged": 1,  # A fit that does not converge raises an error instead.
            "kkt_residual": fit.kkt,
        }
    )
    stride = max(1, math.ceil(len(fit.losses) / LOSS_CURVE_POINTS))
    record.log_series("gd_loss", fit.losses[::stride], stride)
    _log_folds(record, outcome.trained.held_out)

    coefficients = _coefficients(outcome, encoding, classes)
    record.log_table("coefficients", coefficients)
    record.log_metrics(_leading_coefficients(standardized, encoding, classes))

    record.facts["tuned"] = outcome.choice is not None
    if outcome.choice:
        _log_choice(record, outcome.choice, encoding, classes)
    if outcome.trained.aliased:
        names = [encoding.terms[term].name for term in outcome.trained.aliased]
        record.warn(f"Left out as aliased (exact combinations of earlier terms): {listed(names)}.")
    for warning in outcome.warnings:
        record.warn(warning)


def _log_folds(record: Record, held_out: Scored) -> None:
    """Each cv_ score is the mean over the folds in which it is defined."""
    rows = []
    for fold in np.unique(held_out.fold):
        own = held_out.fold == fold
        weight = held_out.weight[own]
        summary = metrics.summary(held_out.label[own], held_out.scores[own], weight)
        rows.append({"fold": int(fold) + 1, "weight": weight.sum(), **summary})
    table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    record.log_table("folds", table)
    for name in list(table)[2:]:
        defined = np.isfinite(table[name]) & (table["weight"] > 0)
        if defined.any():
            mean, error = mean_and_error(table[name][defined], table["weight"][defined])
            record.log_metrics({f"cv_{name}": float(mean), f"cv_{name}_se": float(error)})
    # `compare` pairs runs by these.
    record.log_metrics({f"fold_log_loss/{row['fold']}": row["log_loss"] for row in rows})


def _coefficients(outcome: Outcome, encoding: Encoding, classes: list[str]) -> Table:
    coef, intercept, order = outcome.trained.coef, outcome.trained.intercept, encoding.order
    terms = ["(intercept)", *(encoding.terms[term].name for term in order)]
    at_mean = intercept + coef @ encoding.mean
    table = {
        "term": terms * len(coef),
        "coefficient": np.column_stack([intercept, coef[:, order]]).ravel(),
        "standardized": np.column_stack([at_mean, (coef * encoding.std)[:, order]]).ravel(),
    }
    return table if len(coef) == 1 else {"class": np.repeat(classes, len(terms)), **table}


def _leading(size: np.ndarray) -> list[tuple[int, int]]:
    """The (class, term) positions of the largest entries."""
    largest = np.argsort(-size, axis=None, kind="stable")[:LEADING]
    return [divmod(int(position), size.shape[1]) for position in largest]


def _leading_coefficients(
    standardized: np.ndarray, encoding: Encoding, classes: list[str]
) -> dict[str, float]:
    prefixes = ["coef"] if len(standardized) == 1 else [f"coef/{name}" for name in classes]
    return {
        f"{prefixes[k]}/{encoding.terms[term].name}": standardized[k, term]
        for k, term in _leading(np.abs(standardized))
        # Zeros show a term leaving the model, but of many terms they would be an arbitrary few.
        if standardized[k, term] or standardized.size <= LEADING
    }


def _log_choice(record: Record, choice: Choice, encoding: Encoding, classes: list[str]) -> None:
    record.log_table("cv_curve", choice.curve)
    path = choice.coef * encoding.std
    at_choice = np.abs(choice.start.coef * encoding.std)
    # The terms of the chosen model first, then those that enter later.
    size = np.where(
        at_choice > 0, at_choice + np.abs(path).max(initial=0), np.abs(path).max(axis=0)
    )
    leading = _leading(size)
    table: Table = {"C": np.tile(choice.Cs, len(leading))}
    if path.shape[1] > 1:
        table["class"] = [classes[k] for k, _ in leading for _ in choice.Cs]
    table["term"] = [encoding.terms[term].name for _, term in leading for _ in choice.Cs]
    table["standardized"] = [value for k, term in leading for value in path[:, k, term]]
    record.log_table("path", table)
    record.note(
        f"Cross-validation chose the penalty (C = {choice.C:.3g}, l1_ratio = {choice.l1_ratio:g}), "
        "so the cv_ scores, which come from the same folds, are slightly optimistic."
    )
    if choice.at_edge:
        strongest = choice.Cs[0] == choice.C
        record.warn(
            f"The chosen C is the {'smallest' if strongest else 'largest'} that was tried: "
            + (
                "the columns may say little about the target."
                if strongest
                else "these data need little or no penalty."
            )
        )
