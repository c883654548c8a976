"""A family owns the loss, its curvature, the null fit and the probabilities.

Scoring imports this file, so it needs NumPy alone.

Shapes: a model is `coef` (k, p) and `intercept` (s,), and a row has s scores, w·x + b. Side by
side they are `beta`, (k, p + s/k), with the intercepts LAST. A gradient has that shape, and a
Hessian's rows and columns follow the flattened gradient.

    family     k          s
    binary     1          1
    softmax    classes    classes

Inside the solver scores are `z`, (s, n), and `shares` are all that the curvature depends on. They
are square roots of it, so that a Hessian is a product of one matrix with itself.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

# exp(-60) is nothing beside 1, yet far from the subnormal numbers that slow float32 down.
FAR = 60.0
ABSENT_SCORE = -18.0  # a class with no rows gets a probability near 1e-8

Block = Any  # a Design, which scoring has no use for


@dataclass(frozen=True)
class Family(ABC):
    n_classes: int
    name: ClassVar[str]
    redundant: ClassVar[bool] = False  # adding the same to every row of `beta` changes nothing

    @property
    def k(self) -> int:
        return 1

    @property
    def n_scores(self) -> int:
        return self.k

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Scores (..., s) to probabilities (..., classes)."""
        return np.exp(self.log_probabilities(scores))

    @abstractmethod
    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Scores (..., s) to (..., classes), finite however large the scores are."""

    @abstractmethod
    def null_intercept(self, class_weights: np.ndarray) -> np.ndarray:
        """The best intercept (s,) where there are no columns and every class has rows."""

    @abstractmethod
    def cross_entropy(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's loss (n,) and its derivative in each score, the residual (s, n).

        Both keep their relative precision where p is nearly y, as it is for separable classes.
        """

    @abstractmethod
    def shares(self, block: Block, z: np.ndarray) -> np.ndarray: ...

    def curvatures(self, shares: np.ndarray) -> np.ndarray:
        """The weighted loss's second derivative in each w·x: (k, n)."""
        return shares * shares

    def hessian(self, block: Block, shares: np.ndarray) -> np.ndarray:
        return block.products(shares)

    def bend(self, block: Block, shares: np.ndarray, change: np.ndarray) -> np.ndarray:
        """How the weighted residuals move with a small change in the scores, which it consumes."""
        change *= shares
        change *= shares
        return change

    def gradient(self, block: Block, residuals: np.ndarray) -> np.ndarray:
        return block.column_sums(residuals)

    def among(self, present: np.ndarray) -> "Family":
        """The family of only these classes."""
        return type(self)(len(present))

    def widened(
        self, coef: np.ndarray, intercept: np.ndarray, present: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A model of the classes that are present, as one of all the classes."""
        return coef, intercept

    def scores_among(self, present: np.ndarray) -> np.ndarray | slice:
        """Which of the scores belong to the classes that are present."""
        return slice(None)


class Binary(Family):
    """One score, the log-odds of class 1."""

    name = "binary"

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        return -np.logaddexp(0, np.concatenate([scores, -scores], axis=-1))

    def null_intercept(self, class_weights: np.ndarray) -> np.ndarray:
        if class_weights.all():
            return np.diff(np.log(class_weights))
        return np.array([ABSENT_SCORE if class_weights[0] else -ABSENT_SCORE])

    def cross_entropy(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sign = 1 - 2 * label.astype(z.dtype)
        wrongness = sign * z[0]
        odds = np.exp(np.minimum(np.maximum(wrongness, -FAR), FAR))
        losses = np.maximum(np.log1p(odds), wrongness)
        sign *= odds
        odds += 1
        sign /= odds
        return losses, sign[None]

    def shares(self, block: Block, z: np.ndarray) -> np.ndarray:
        """√(weight · p(1 − p))."""
        return np.sqrt(block.weight) / (2 * np.cosh(np.minimum(np.abs(z), FAR / 2) / 2))

    def among(self, present: np.ndarray) -> Family:
        return self


class Softmax(Family):
    """A score for each class. Only their differences count, so the Hessian is singular."""

    name = "softmax"
    redundant = True

    @property
    def k(self) -> int:
        return self.n_classes

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        below_top = scores - scores.max(axis=-1, keepdims=True)
        return below_top - np.log(np.exp(below_top).sum(axis=-1, keepdims=True))

    def null_intercept(self, class_weights: np.ndarray) -> np.ndarray:
        return np.log(class_weights) - np.log(class_weights).mean()

    def cross_entropy(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = label.astype(np.intp) * len(label) + np.arange(len(label))
        below_top = np.subtract(z, z.max(axis=0), order="C")
        odds = np.exp(np.maximum(below_top, -FAR))
        own_odds = odds.take(own)
        odds.ravel()[own] = 0
        others = odds.sum(axis=0)
        odds.ravel()[own] = -others
        odds /= others + own_odds
        return np.log1p(others + (own_odds - 1)) - below_top.take(own), odds

    def shares(self, block: Block, z: np.ndarray) -> np.ndarray:
        """√weight · p."""
        odds = np.exp(np.maximum(z - z.max(axis=0), -FAR / 2))
        return odds * (np.sqrt(block.weight) / odds.sum(axis=0))

    # Between classes the curvature is −pₐp_b. Within one it is p(1 − p), which is always taken as
    # the sum of its products with the others, because p − p² would cancel.

    def curvatures(self, shares: np.ndarray) -> np.ndarray:
        return shares * _of_others(shares)

    def hessian(self, block: Block, shares: np.ndarray) -> np.ndarray:
        k, size = len(shares), block.width + 1
        pairs, same = block.products(shares).reshape(k, size, k, size), np.arange(k)
        pairs[same, :, same, :] = 0
        pairs[same, :, same, :] = -pairs.sum(axis=2)
        return np.negative(pairs, out=pairs).reshape(k * size, -1)

    def bend(self, block: Block, shares: np.ndarray, change: np.ndarray) -> np.ndarray:
        return shares * (change * _of_others(shares) - _of_others(shares * change))

    def widened(
        self, coef: np.ndarray, intercept: np.ndarray, present: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        every_coef, every = np.zeros((self.k, coef.shape[1])), np.full(self.k, ABSENT_SCORE)
        every_coef[present], every[present] = coef, intercept
        return every_coef, every

    def scores_among(self, present: np.ndarray) -> np.ndarray:
        return present


def family_of(n_classes: int) -> Family:
    return Binary(2) if n_classes == 2 else Softmax(n_classes)


def _of_others(by_class: np.ndarray) -> np.ndarray:
    return (1 - np.eye(len(by_class), dtype=by_class.dtype)) @ by_class
