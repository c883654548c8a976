"""A score's mean over folds, and how sure that mean is."""

import numpy as np


def mean_and_error(by_fold: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Folds are the first axis, weighted by their rows. One fold has no standard error."""
    mean = np.average(by_fold, axis=0, weights=weights)
    variance = np.average((by_fold - mean) ** 2, axis=0, weights=weights)
    return mean, np.sqrt(variance / (len(weights) - 1 or np.nan))
