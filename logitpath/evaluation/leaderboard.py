"""Rank fits that share their folds, by cross-validated log loss."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from logitpath.files import Table

FOLD_LOSS = "fold_log_loss/"
SHOWN = ("C", "cv_log_loss", "cv_log_loss_se", "cv_roc_auc", "nonzero")
# Scores that agree to so many places differ only by where the solver stopped.
TIE_PLACES = 7


def rank(metrics: Sequence[dict[str, float]], leaks: Sequence[bool]) -> Table:
    """One row for each fit, best first; `position` is its place in `metrics`.

    Fits with a suspected leak come last, and are never marked. Ties go to the simpler, and then
    to the earlier in `metrics`.
    """

    def column(name: str) -> np.ndarray:
        return np.array([fit.get(name, np.nan) for fit in metrics])

    loss, leak = column("cv_log_loss"), np.array(leaks, bool)
    # The fewest terms and, of those, the smallest coefficients: the strongest penalty.
    simplicity = column("l2_norm").round(TIE_PLACES - 2), column("nonzero")
    order = np.lexsort((*simplicity, loss.round(TIE_PLACES), leak))
    best = order[0]

    folds = np.array([column(name) for name in metrics[best] if name.startswith(FOLD_LOSS)])
    difference = loss - loss[best]
    margin = _margin(folds - folds[:, [best]])

    marks: list[list[str]] = [[] for _ in metrics]
    if not leak[best]:
        close = ~leak & (difference <= np.nan_to_num(column("cv_log_loss_se")[best]))
        marks[best].append("best")
        marks[np.lexsort((*simplicity, ~close))[0]].append("simplest")
    table = {name: column(name) for name in SHOWN} | {
        "difference": difference,
        "difference_low": difference - margin,
        "difference_high": difference + margin,
        "leak": leak,
    }
    return {name: values[order] for name, values in table.items()} | {
        "position": order,
        "rank": np.arange(1, len(order) + 1),
        "mark": [", ".join(marks[position]) for position in order],
    }


def _margin(differences: np.ndarray) -> np.ndarray:
    """Half a 95% paired t interval, widened (Nadeau and Bengio) as folds share training rows."""
    k = len(differences)
    if k < 2:
        return np.full(differences.shape[1], np.nan)
    return stdtrit(k - 1, 0.975) * differences.std(axis=0, ddof=1) * np.sqrt(1 / k + 1 / (k - 1))
