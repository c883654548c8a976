"""The coefficients in the user's units, with how sure or how stable each one is."""

import numpy as np

from logitpath.evaluation.intervals import Z, two_sided_p
from logitpath.files import Table
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.terms.basis import Basis
from logitpath.training.metrics import ratio
from logitpath.training.trained import Trained

LARGEST_EXPONENT = 700


def coefficient_tables(
    prepared: Prepared, trained: Trained, record: Record, counts: bool
) -> dict[str, Table]:
    aliased = [trained.model.basis.names[at] for at in trained.aliased]
    record.facts |= {"standard_errors": None, "reference_class": None, "aliased": aliased}
    if trained.penalty not in ("none", "firth"):
        return {"coefficients": coefficient_table(trained, None)}

    from logitpath.evaluation.inference import infer

    inference = infer(prepared.training(), trained, counts)
    record.facts |= {"standard_errors": inference.kind, "reference_class": trained.model.classes[0]}
    if inference.kind != "classical":
        record.note(f"{inference.kind}_errors")
    if inference.few_groups:
        record.warn("few_groups", groups=inference.few_groups)
    return {
        "coefficients": coefficient_table(trained, inference.std_error),
        "fit_statistics": inference.statistics,
    }


def coefficient_table(trained: Trained, std_error: np.ndarray | None) -> Table:
    """Given `std_error`, more than two classes are each shown against the first."""
    # Every array is (k, p + 1), with the intercept last until the table is laid out.
    basis, classes = trained.model.basis, trained.model.classes
    model = np.column_stack([trained.model.coef, trained.model.intercept])
    if std_error is not None and len(model) > 1:
        model, classes = model[1:] - model[0], classes[1:]
    standardized = _standardized(model, basis)
    model[:, trained.aliased] = standardized[:, trained.aliased] = np.nan
    numbers = {"coefficient": model, "standardized": standardized, "odds_ratio": _exp(model)}
    if std_error is None:
        numbers |= _stability(trained.fold_coef * basis.std)
    else:
        z, low, high = ratio(model, std_error), model - Z * std_error, model + Z * std_error
        numbers |= {
            "std_error": std_error,
            "z": z,
            "p_value": np.vectorize(two_sided_p)(z),
            "ci_low": low,
            "ci_high": high,
            "odds_ratio_low": _exp(low),
            "odds_ratio_high": _exp(high),
        }
    order = np.r_[-1, basis.order]
    table = {
        "term": ["(intercept)", *(basis.names[at] for at in basis.order)] * len(model),
        **{name: values[:, order].ravel() for name, values in numbers.items()},
        "column": ["", *(basis.terms[at].label for at in basis.term_of[basis.order])] * len(model),
        "mean": np.tile(np.append(basis.mean, np.nan)[order], len(model)),
        "std": np.tile(np.append(basis.std, np.nan)[order], len(model)),
    }
    return (
        table if len(trained.model.coef) == 1 else {"class": np.repeat(classes, len(order))} | table
    )


def _standardized(model: np.ndarray, basis: Basis) -> np.ndarray:
    """Per standard deviation of each term; the intercept is then the average row's score."""
    coef, intercept = model[:, :-1], model[:, -1]
    return np.column_stack([coef * basis.std, intercept + coef @ basis.mean])


def _stability(by_fold: np.ndarray) -> dict[str, np.ndarray]:
    """A fold that lacked a term did not keep it, and has no say in its spread."""
    has_term = ~np.isnan(by_fold)
    values, folds = np.where(has_term, by_fold, 0), has_term.sum(axis=0)
    gaps = has_term * (values - values.sum(axis=0) / np.maximum(folds, 1))
    columns = {
        "kept_in_folds": (values != 0).mean(axis=0),
        "fold_std": np.sqrt(ratio((gaps * gaps).sum(axis=0), folds - 1)),
    }
    intercept = np.full(by_fold.shape[1], np.nan)
    return {name: np.column_stack([column, intercept]) for name, column in columns.items()}


def _exp(log_odds: np.ndarray) -> np.ndarray:
    return np.where(
        log_odds > LARGEST_EXPONENT, np.inf, np.exp(log_odds.clip(max=LARGEST_EXPONENT))
    )
