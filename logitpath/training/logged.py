"""What the train stage logs about its fit."""

import math

import numpy as np

from logitpath.files import Table, table_of
from logitpath.model.model import Model
from logitpath.record import Record
from logitpath.rows.schema import Schema
from logitpath.solver.path import glmnet_lambda
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.term import FEWEST_ROWS
from logitpath.training import metrics
from logitpath.training.metrics import mean_and_error
from logitpath.training.procedure import Learnt
from logitpath.training.trained import Scored
from logitpath.training.tuning import Choice

# Only the largest coefficients become metrics, or are followed along the path.
LEADING = 40
LOSS_CURVE_POINTS = 500


def log_training(record: Record, learnt: Learnt, held_out: Scored, schema: Schema) -> None:
    settings, fit = learnt.settings, learnt.fits[0]
    basis, classes = learnt.model.basis, schema.classes
    standardized = learnt.model.coef * basis.std
    if isinstance(settings.C, float) and isinstance(settings.mixing, float) and settings.penalized:
        # MLflow sorts params as text, so these are metrics too.
        C = settings.C
        record.log_metrics({"C": C, "log10_C": math.log10(C), "l1_ratio": settings.mixing})
        Cs = {"lambda": C}
        if choice := learnt.choice:
            Cs |= {"lambda_min": choice.C_min, "lambda_1se": choice.C_1se}
        record.log_metrics({name: glmnet_lambda(at, learnt.weight) for name, at in Cs.items()})
    record.log_metrics(
        {
            "nonzero": int(np.count_nonzero(learnt.model.coef.any(axis=0))),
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
    _log_folds(record, held_out)

    record.log_table("coefficients", _coefficients(learnt.model))
    record.log_metrics(_leading_coefficients(standardized, basis, classes))

    record.headline = f"Kept {record.metrics['nonzero']} of {len(basis.names)} terms."

    # Whether the folds' scores are flattered by a choice that was made on them.
    record.facts["tuned"] = learnt.choice is not None and schema.has_test
    if choice := learnt.choice:
        _log_choice(record, choice, basis, classes)
        code = "chosen_on_folds" if schema.has_test else "chosen_penalty"
        record.note(code, C=choice.C, l1_ratio=choice.l1_ratio)
    if learnt.aliased:
        record.warn("aliased", terms=[basis.names[at] for at in learnt.aliased])
    categories = [term for term in basis.terms if isinstance(term, Levels)]
    record.facts["references"] = {term.label: term.reference for term in categories}
    record.facts["pooled"] = {term.label: term.pooled for term in categories if term.pooled}
    for column, levels in record.facts["pooled"].items():
        record.note("pooled_levels", column=column, levels=levels, rows=FEWEST_ROWS)


def _log_folds(record: Record, held_out: Scored) -> None:
    """Each cv_ score is the mean over the folds in which it is defined."""
    rows = []
    for fold in np.unique(held_out.fold):
        own = held_out.fold == fold
        weight = held_out.weight[own]
        summary = metrics.summary(held_out.label[own], held_out.scores[own], weight)
        rows.append({"fold": int(fold) + 1, "weight": weight.sum(), **summary})
    table = {name: np.array(values) for name, values in table_of(rows).items()}
    record.log_table("folds", table)
    for name in list(table)[2:]:
        defined = np.isfinite(table[name]) & (table["weight"] > 0)
        if defined.any():
            mean, error = mean_and_error(table[name][defined], table["weight"][defined])
            record.log_metrics({f"cv_{name}": float(mean), f"cv_{name}_se": float(error)})
    # `compare` pairs runs by these.
    record.log_metrics({f"fold_log_loss/{row['fold']}": row["log_loss"] for row in rows})


def _coefficients(model: Model) -> Table:
    coef, intercept, basis, classes = model.coef, model.intercept, model.basis, model.classes
    order = basis.order
    terms = [*model.intercept_names, *(basis.names[term] for term in order)]
    intercept = intercept.reshape(len(coef), -1)
    at_mean = intercept + (coef @ basis.mean)[:, None]
    table = {
        "term": terms * len(coef),
        "coefficient": np.column_stack([intercept, coef[:, order]]).ravel(),
        "standardized": np.column_stack([at_mean, (coef * basis.std)[:, order]]).ravel(),
    }
    return table if len(coef) == 1 else {"class": np.repeat(classes, len(terms)), **table}


def _leading(size: np.ndarray) -> list[tuple[int, int]]:
    """The (class, term) positions of the largest entries."""
    largest = np.argsort(-size, axis=None, kind="stable")[:LEADING]
    return [divmod(int(position), size.shape[1]) for position in largest]


def _leading_coefficients(
    standardized: np.ndarray, basis: Basis, classes: list[str]
) -> dict[str, float]:
    prefixes = ["coef"] if len(standardized) == 1 else [f"coef/{name}" for name in classes]
    return {
        f"{prefixes[k]}/{basis.names[term]}": standardized[k, term]
        for k, term in _leading(np.abs(standardized))
        # Zeros show a term leaving the model, but of many terms they would be an arbitrary few.
        if standardized[k, term] or standardized.size <= LEADING
    }


def _log_choice(record: Record, choice: Choice, basis: Basis, classes: list[str]) -> None:
    record.log_table("cv_curve", choice.curve)
    path = choice.coef * basis.std
    at_choice = np.abs(choice.start.coef * basis.std)
    # The terms of the chosen model first, then those that enter later.
    size = np.where(
        at_choice > 0, at_choice + np.abs(path).max(initial=0), np.abs(path).max(axis=0)
    )
    leading = _leading(size)
    table: Table = {"C": np.tile(choice.Cs, len(leading))}
    if path.shape[1] > 1:
        table["class"] = [classes[k] for k, _ in leading for _ in choice.Cs]
    table["term"] = [basis.names[term] for _, term in leading for _ in choice.Cs]
    table["standardized"] = [value for k, term in leading for value in path[:, k, term]]
    record.log_table("path", table)
    if choice.at_edge:
        record.warn("smallest_C" if choice.Cs[0] == choice.C else "largest_C")
