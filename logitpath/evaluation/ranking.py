"""Rank fits that share their folds, by cross-validated log loss."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from logitpath.files import Table

FOLD_LOSS = "fold_log_loss/"
SHOWN = ("C", "cv_log_loss", "cv_log_loss_se", "cv_roc_auc", "nonzero")


def rank(metrics: Sequence[dict[str, float]]) -> Table:
    """One row for each fit, best first; `position` is its place in `metrics`."""
    order = np.argsort([fit["cv_log_loss"] for fit in metrics], kind="stable")
    folds = [name for name in metrics[order[0]] if name.startswith(FOLD_LOSS)]

    def column(name: str) -> np.ndarray:
        return np.array([metrics[position].get(name, np.nan) for position in order])

    table = {name: column(name) for name in SHOWN}
    difference = table["cv_log_loss"] - table["cv_log_loss"][0]
    by_fold = np.array([column(name) for name in folds])
    margin = _margin(by_fold - by_fold[:, :1])

    close = np.flatnonzero(difference <= np.nan_to_num(table["cv_log_loss_se"][0]))
    # The fewest terms and, of those, the smallest coefficients: the strongest penalty.
    simplest = close[np.lexsort((column("l2_norm")[close], table["nonzero"][close]))[0]]
    marks = [
        ", ".join(["best"] * (row == 0) + ["simplest"] * (row == int(simplest)))
        for row in range(len(order))
    ]
    return table | {
        "position": order,
        "rank": np.arange(1, len(order) + 1),
        "difference": difference,
        "difference_low": difference - margin,
        "difference_high": difference + margin,
        "mark": marks,
    }


def _margin(differences: np.ndarray) -> np.ndarray:
    """Half a 95% paired t interval, widened (Nadeau and Bengio) as folds share training rows."""
    k = len(differences)
    if k < 2:
        return np.full(differences.shape[1], np.nan)
    return stdtrit(k - 1, 0.975) * differences.std(axis=0, ddof=1) * np.sqrt(1 / k + 1 / (k - 1))
