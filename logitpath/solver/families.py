"""A family says how scores become probabilities. Scoring imports it, so it needs NumPy alone."""

from dataclasses import dataclass

import numpy as np

from logitpath.solver import loss


@dataclass(frozen=True)
class Family:
    name: str
    n_classes: int

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Scores (..., k) to probabilities (..., classes)."""
        return loss.probabilities(scores)


def family_of(n_classes: int) -> Family:
    return Family("binary" if n_classes == 2 else "softmax", n_classes)
