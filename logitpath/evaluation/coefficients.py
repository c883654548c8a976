"""The coefficients in the user's units, with how sure or how stable each one is."""

import numpy as np

from logitpath.evaluation.intervals import Z, two_sided_p
from logitpath.files import Table
from logitpath.terms.encoding import Encoding
from logitpath.training.metrics import ratio
from logitpath.training.trained import Trained

LARGEST_EXPONENT = 700


def coefficient_table(
    encoding: Encoding, trained: Trained, classes: list[str], std_error: np.ndarray | None
) -> Table:
    """Given `std_error`, more than two classes are each shown against the first."""
    # Every array is (k, p + 1), with the intercept last until the table is laid out.
    model = np.column_stack([trained.coef, trained.intercept])
    if std_error is not None and len(model) > 1:
        model, classes = model[1:] - model[0], classes[1:]
    standardized = _standardized(model, encoding)
    model[:, trained.aliased] = standardized[:, trained.aliased] = np.nan
    numbers = {"coefficient": model, "standardized": standardized, "odds_ratio": _exp(model)}
    if std_error is None:
        numbers |= _stability(trained.fold_coef * encoding.std)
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
    order, terms = np.r_[-1, encoding.order], [encoding.terms[term] for term in encoding.order]
    table = {
        "term": ["(intercept)", *(term.name for term in terms)] * len(model),
        **{name: values[:, order].ravel() for name, values in numbers.items()},
        "column": ["", *(term.column for term in terms)] * len(model),
        "std": np.tile(np.append(encoding.std, np.nan)[order], len(model)),
    }
    return table if len(trained.coef) == 1 else {"class": np.repeat(classes, len(order))} | table


def _standardized(model: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Per standard deviation of each term; the intercept is then the average row's score."""
    coef, intercept = model[:, :-1], model[:, -1]
    return np.column_stack([coef * encoding.std, intercept + coef @ encoding.mean])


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
