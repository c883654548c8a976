"""The penalty and the bounds, with one number for each coefficient of a flat `beta`.

Each coefficient's l1 penalty is linear on a piece that ends at its bounds, or at zero.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Pieces(NamedTuple):
    """The piece that each coefficient is on, or at zero the one that it leans towards."""

    low: np.ndarray
    high: np.ndarray
    free: np.ndarray  # inside its piece, or pulled into it
    downhill: np.ndarray  # minus the objective's slope, and 0 unless free: the KKT violation

    def clip(self, beta: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(beta, self.low), self.high)


@dataclass(frozen=True)
class Penalty:
    l1: np.ndarray
    l2: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    floor: np.ndarray  # where a positive coefficient's piece begins
    ceiling: np.ndarray  # where a negative one's ends
    smooth: bool  # there is no l1 part, and there are no bounds

    @classmethod
    def of(cls, l1: np.ndarray, l2: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> "Penalty":
        floor = np.where(l1 > 0, np.maximum(lower, 0), lower)
        ceiling = np.where(l1 > 0, np.minimum(upper, 0), upper)
        return cls(l1, l2, lower, upper, floor, ceiling, np.isinf([floor, ceiling]).all().item())

    def __call__(self, beta: np.ndarray) -> float:
        return float(beta @ (self.l2 * beta) / 2 + np.abs(beta) @ self.l1)

    def times(self, factor: float) -> "Penalty":
        ends = self.lower, self.upper, self.floor, self.ceiling
        return Penalty(self.l1 * factor, self.l2 * factor, *ends, self.smooth)

    def pieces(self, beta: np.ndarray, slope: np.ndarray) -> Pieces:
        """`slope` is that of all but the l1 penalty."""
        positive = np.where(beta, beta, -slope) > 0
        downhill = np.where(positive, -self.l1, self.l1) - slope
        low = np.where(positive, self.floor, self.lower)
        high = np.where(positive, self.upper, self.ceiling)
        free = np.where(downhill > 0, high, low) != beta
        return Pieces(low, high, free, downhill * free)

    def moved(self, beta: np.ndarray, change: np.ndarray) -> np.ndarray:
        """beta + change, held at the bounds, and at zero if it is there or would pass it."""
        if self.smooth:
            return beta + change
        low = np.where(beta < 0, self.lower, self.floor)
        return np.minimum(
            np.maximum(beta + change, low), np.where(beta > 0, self.upper, self.ceiling)
        )

    def residual(self, beta: np.ndarray, gradient: np.ndarray) -> float:
        """The largest violation of an optimality (KKT) condition, given the loss's gradient."""
        return float(np.abs(self.pieces(beta, gradient + self.l2 * beta).downhill).max())
