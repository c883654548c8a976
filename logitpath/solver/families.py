"""A family owns the loss, its curvature, the null fit and the probabilities.

Scoring imports this file, so it needs NumPy alone.

Shapes: a model is `coef` (k, p) and `intercept` (s,), and a row has s scores, w·x + b. Side by
side they are `beta`, (k, p + s/k), with the intercepts LAST. A gradient has that shape, and a
Hessian's rows and columns follow the flattened gradient.

    family     k          s
    binary     1          1
    softmax    classes    classes
    ordinal    1          classes − 1

Inside the solver scores are `z`, (s, n), and `shares` are all that the curvature depends on. They
are square roots of it, so that a Hessian is a product of one matrix with itself.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

# Scores are clipped here, by the bytes in a number: exp(-60) is nothing beside 1, yet far from the
# subnormal numbers that slow float32 down. In float64 it must be nothing beside an outlier too.
FAR = {4: 60.0, 8: 400.0}
ABSENT_SCORE = -18.0  # a class with no rows gets a probability near 1e-8
ABSENT_GAP = 1e-7  # the same, for an ordered class between two others

Block = Any  # a Design, which scoring has no use for


@dataclass(frozen=True)
class Family(ABC):
    n_classes: int
    name: ClassVar[str]
    redundant: ClassVar[bool] = False  # adding the same to every row of `beta` changes nothing
    steepest: ClassVar[float] = 0.5  # the most that a row's loss curves, in w·x
    drift_factor: ClassVar[int] = 1  # times the largest change in a score bounds that in log-odds

    @property
    def k(self) -> int:
        return 1

    @property
    def n_scores(self) -> int:
        return self.k

    @property
    def n_intercepts(self) -> int:
        """In each row of `beta`."""
        return self.n_scores // self.k

    def allows(self, intercept: np.ndarray) -> bool:
        return True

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

    def intercept_curvatures(
        self, block: Block, shares: np.ndarray, summed_curvatures: np.ndarray
    ) -> np.ndarray:
        """The intercepts' part of the Hessian's diagonal."""
        return summed_curvatures

    def hessian(self, block: Block, shares: np.ndarray) -> np.ndarray:
        return block.products(shares)

    def bend(self, block: Block, shares: np.ndarray, change: np.ndarray) -> np.ndarray:
        """How the weighted residuals move with a small change in the scores, which it consumes."""
        change *= shares
        change *= shares
        return change

    def roots(self, block: Block, shares: np.ndarray) -> Iterator[np.ndarray]:
        """Arrays r, each (s, n), such that a row's curvature in its scores is the sum of r·rᵀ."""
        yield shares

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
    steepest = 0.25

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        return -np.logaddexp(0, np.concatenate([scores, -scores], axis=-1))

    def null_intercept(self, class_weights: np.ndarray) -> np.ndarray:
        if class_weights.all():
            return np.diff(np.log(class_weights))
        return np.array([ABSENT_SCORE if class_weights[0] else -ABSENT_SCORE])

    def cross_entropy(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sign = 1 - 2 * label.astype(z.dtype)
        losses, slopes = _softplus(sign * z[0])
        slopes *= sign
        return losses, slopes[None]

    def residuals(self, block: Block, z: np.ndarray) -> np.ndarray:
        """weight · (p − y) for each of several models' scores, which it consumes."""
        sign = 2 * block.label.astype(z.dtype) - 1
        z *= sign
        np.exp(z.clip(-FAR[z.itemsize], FAR[z.itemsize], out=z), out=z)
        z += 1
        return np.divide(-sign * block.weight, z, out=z)

    def shares(self, block: Block, z: np.ndarray) -> np.ndarray:
        """√(weight · p(1 − p))."""
        return np.sqrt(block.weight) * _root_curvature(z)

    def among(self, present: np.ndarray) -> Family:
        return self


class Softmax(Family):
    """A score for each class. Only their differences count, so the Hessian is singular."""

    name = "softmax"
    redundant = True
    drift_factor = 2

    @property
    def k(self) -> int:
        return self.n_classes

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        below_top = scores - scores.max(axis=-1, keepdims=True)
        return below_top - np.log(np.exp(below_top).sum(axis=-1, keepdims=True))

    def null_intercept(self, class_weights: np.ndarray) -> np.ndarray:
        return np.log(class_weights) - np.log(class_weights).mean()

    def cross_entropy(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = _own(label)
        below_top = np.subtract(z, z.max(axis=0), order="C")
        odds = np.exp(np.maximum(below_top, -FAR[z.itemsize]))
        own_odds = odds.take(own)
        odds.ravel()[own] = 0
        others = odds.sum(axis=0)
        odds.ravel()[own] = -others
        odds /= others + own_odds
        return _log1p(others + (own_odds - 1)) - below_top.take(own), odds

    def shares(self, block: Block, z: np.ndarray) -> np.ndarray:
        """√weight · p."""
        odds = np.subtract(z, z.max(axis=0), order="C")
        np.exp(np.maximum(odds, -FAR[z.itemsize] / 2, out=odds), out=odds)
        odds *= np.sqrt(block.weight) / odds.sum(axis=0)
        return odds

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
        # Measured from a row's own class, nothing cancels where that class is all but certain.
        change -= change.take(_own(block.label))
        mean = np.einsum("ij,ij->j", shares, change)
        change *= np.sqrt(block.weight)
        change -= mean
        change *= shares
        return change

    def roots(self, block: Block, shares: np.ndarray) -> Iterator[np.ndarray]:
        p = np.divide(shares, shares.sum(axis=0), np.zeros_like(shares), where=shares > 0)
        for own, chance in zip(np.eye(self.k), p, strict=True):
            yield np.sqrt(block.weight * chance) * (own[:, None] - p)

    def widened(
        self, coef: np.ndarray, intercept: np.ndarray, present: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        every_coef, every = np.zeros((self.k, coef.shape[1])), np.full(self.k, ABSENT_SCORE)
        every_coef[present], every[present] = coef, intercept
        return every_coef, every

    def scores_among(self, present: np.ndarray) -> np.ndarray:
        return present


class Ordinal(Family):
    """Proportional odds: score j is the log-odds of a class above j, so the intercepts fall.

    With a and b the scores below and above a row's class, its probability is
    σ(a) − σ(b) = σ(a) · σ(−b) · (1 − exp(b − a)): two binary losses, and one for the gap.
    """

    name = "ordinal"
    drift_factor = 2

    @property
    def n_scores(self) -> int:
        return self.n_classes - 1

    def allows(self, intercept: np.ndarray) -> bool:
        return len(intercept) > 0 and bool(np.all(intercept[1:] < intercept[:-1]))

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        logs = np.zeros((*scores.shape[:-1], self.n_classes))
        logs[..., 1:] -= np.logaddexp(0, -scores)
        logs[..., :-1] -= np.logaddexp(0, scores)
        logs[..., 1:-1] += np.log(-np.expm1(-_gaps(scores[..., :-1], scores[..., 1:])))
        return logs

    def null_intercept(self, class_weights: np.ndarray) -> np.ndarray:
        return np.log(class_weights[:0:-1].cumsum()[::-1] / class_weights[:-1].cumsum())

    def cross_entropy(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        below, above, gap = self._around(z, label)
        (low_loss, low_slope), (high_loss, high_slope) = _softplus(-below), _softplus(above)
        rest = -np.expm1(-gap)
        gap_slope = np.exp(-gap) / rest
        residuals = self._placed(-low_slope - gap_slope, high_slope + gap_slope, label)
        return low_loss + high_loss - np.log(rest), residuals

    def shares(self, block: Block, z: np.ndarray) -> np.ndarray:
        """Three rows: for the score below a row's class, the one above, and the gap."""
        below, above, gap = self._around(z, block.label)
        shares = [
            _root_curvature(below),
            _root_curvature(above),
            np.exp(-gap / 2) / -np.expm1(-gap),
        ]
        return np.array(shares) * np.sqrt(block.weight)

    def curvatures(self, shares: np.ndarray) -> np.ndarray:
        return (shares[:2] ** 2).sum(axis=0, keepdims=True)

    def intercept_curvatures(
        self, block: Block, shares: np.ndarray, summed_curvatures: np.ndarray
    ) -> np.ndarray:
        below, above, gap = shares * shares
        return self._placed(below + gap, above + gap, block.label).sum(axis=1, dtype=float)[None]

    def hessian(self, block: Block, shares: np.ndarray) -> np.ndarray:
        p, (below, above, gap) = block.width, shares * shares
        crossed = block.column_sums(self._placed(below, above, block.label))
        gaps = np.bincount(block.label, gap, self.n_classes)[1:-1]
        differences = np.diff(np.eye(self.n_scores), axis=0)
        intercepts = np.diag(crossed[:, p]) + differences.T * gaps @ differences
        slopes = block.products(np.sqrt(self.curvatures(shares)))[:p, :p]
        return np.block([[slopes, crossed[:, :p].T], [crossed[:, :p], intercepts]])

    def bend(self, block: Block, shares: np.ndarray, change: np.ndarray) -> np.ndarray:
        (below, above, gap), (low, high) = shares * shares, self._beside(change, block.label, 0)
        widening = gap * (low - high)
        return self._placed(below * low + widening, above * high - widening, block.label)

    def roots(self, block: Block, shares: np.ndarray) -> Iterator[np.ndarray]:
        below, above, gap = shares
        for pair in ((below, 0 * above), (0 * below, above), (gap, -gap)):
            yield self._placed(*pair, block.label)

    def gradient(self, block: Block, residuals: np.ndarray) -> np.ndarray:
        slopes = block.column_sums(residuals.sum(axis=0, keepdims=True))[:, :-1]
        return np.hstack([slopes, residuals.sum(axis=1)[None]])

    def widened(
        self, coef: np.ndarray, intercept: np.ndarray, present: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        top, bottom = intercept.max(initial=0), intercept.min(initial=0)
        known = np.r_[top - ABSENT_SCORE, intercept, bottom + ABSENT_SCORE]
        cuts = np.arange(self.n_scores)
        return coef, known[np.searchsorted(present, cuts, "right")] - ABSENT_GAP * cuts

    def scores_among(self, present: np.ndarray) -> np.ndarray:
        return present[:-1]

    def _around(self, z: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, ...]:
        below, above = self._beside(z, label, np.inf)
        return below, above, np.minimum(_gaps(below, above), FAR[z.itemsize])

    def _beside(self, z: np.ndarray, label: np.ndarray, end: float) -> tuple[np.ndarray, ...]:
        """The scores below and above each row's class: ±`end` beyond the first and last."""
        own = _own(label)
        below, above = z.take(own - len(label), mode="wrap"), z.take(own, mode="wrap")
        below[label == 0], above[label == self.n_scores] = end, -end
        return below, above

    def _placed(self, below: np.ndarray, above: np.ndarray, label: np.ndarray) -> np.ndarray:
        """The reverse of `_beside`, with zeros for the other scores."""
        placed, own = np.zeros((self.n_classes + 1) * len(label), below.dtype), _own(label)
        placed[own], placed[own + len(label)] = below, above
        return placed.reshape(self.n_classes + 1, len(label))[1:-1]


def family_of(n_classes: int, ordered: bool = False) -> Family:
    if n_classes == 2:
        return Binary(2)
    return Ordinal(n_classes) if ordered else Softmax(n_classes)


def _softplus(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log(1 + exp(z)), and its slope."""
    odds = np.exp(np.minimum(np.maximum(z, -FAR[z.itemsize]), FAR[z.itemsize]))
    return np.maximum(_log1p(odds), z), odds / (odds + 1)


def _log1p(x: np.ndarray) -> np.ndarray:
    """In float32 NumPy's log is vectorised, and its log1p takes ten times as long."""
    if x.itemsize > 4:
        return np.log1p(x)
    rounded = x + 1
    return np.log(rounded) + (x - (rounded - 1)) / rounded


def _root_curvature(z: np.ndarray) -> np.ndarray:
    """√(p(1 − p))."""
    root_odds = np.exp(np.minimum(np.abs(z), FAR[z.itemsize]) * -0.5)
    return root_odds / (1 + root_odds * root_odds)


def _gaps(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Above zero even where huge scores have rounded their difference away."""
    return np.maximum(below - above, np.finfo(below.dtype).eps)


def _own(label: np.ndarray) -> np.ndarray:
    """Each row's place in the flattened (classes, n)."""
    return label.astype(np.intp) * len(label) + np.arange(len(label))


def _of_others(by_class: np.ndarray) -> np.ndarray:
    return (1 - np.eye(len(by_class), dtype=by_class.dtype)) @ by_class
