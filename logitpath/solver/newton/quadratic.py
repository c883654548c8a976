"""One Newton step: the minimum of a quadratic plus an l1 penalty within bounds, by an active set.

    minimise over x   slope·(x − start) + ½ (x − start)ᵀ(H + ridge)(x − start) + Σ l1·|x|

With each x on one piece of the penalty, this is a linear system. Each round guesses the pieces,
solves, and pins the coefficients that left theirs exactly at its end: zero, or a bound.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logitpath.solver.newton.curvature import Matrix, Products, Root
from logitpath.solver.newton.penalty import Penalty, Pieces

MAX_ROUNDS = 200
MAX_PRODUCTS = 400  # beyond which a fresh Hessian, or a formed one, serves better
MAX_RETREATS = 20  # each to a third of the step
REFINEMENTS = 3  # each removes the rounding of the one before, which may have been a long step
# The share of a step's gain that conjugate gradients may leave: the least that is worth their
# while in the hope that the step is the last, and what other steps leave.
LEAST_LEFT, USUALLY_LEFT = 3e-3, 0.03
# Some direction is taken to be this flat beside the preconditioner's idea of it, even if unseen.
# Where one is seen to be ten times flatter still, others are taken to be a hundred times.
ASSUMED_FLATNESS = 0.15
# The first steps meet only the steepest directions, and may leave this much more than it seems.
BLIND_STEPS, BLIND_DOUBT = 2, 30

# A next x, whether it is the minimum on its pieces, and the change in the slope on the way there.
# Each is safer than the one before.
Candidates = Iterator[tuple[np.ndarray, bool, np.ndarray]]


@dataclass
class Quadratic:
    curvature: Matrix | Products
    ridge: np.ndarray
    penalty: Penalty
    # The rest is for conjugate gradients.
    negligible: float = 0.0  # a gain that may be left
    thoroughness: float = 1.0  # divides what may be left
    # The least curvature met in any direction, against the preconditioner's. A small residual can
    # hide a gain of itself over this.
    flattest: float = 1.0
    left: float = 0.0  # the gain that may remain, once minimised
    products: int = 0
    lost: float = 0.0  # gain that rounding kept a solve from making

    def minimise(self, start: np.ndarray, slope: np.ndarray) -> tuple[np.ndarray, float]:
        """The minimum, and the decrease there."""
        curvature, l1 = self.curvature, self.penalty.l1
        if isinstance(curvature, Matrix) and self.penalty.smooth:
            step = curvature.solve(np.ones(len(start), bool), self.ridge, -slope)
            return start + step, -(step @ slope) / 2
        x, decrease, settled = start, 0.0, False
        for _ in range(MAX_ROUNDS):
            if self.products > MAX_PRODUCTS:
                self.left = math.inf
                break
            if settled and isinstance(curvature, Root):
                slope = self._unrounded(curvature, x, slope)
            pieces = self.penalty.pieces(x, slope)
            if isinstance(curvature, Matrix):
                if settled and not (pieces.free & ((x == pieces.low) | (x == pieces.high))).any():
                    break
                candidates = self._by_solving(curvature, x, pieces)
            else:
                candidates = self._by_conjugate_gradients(curvature, x, pieces, decrease)
            for candidate, settled, change in candidates:
                step = candidate - x
                gain = -step @ (slope + change / 2) - l1 @ (np.abs(candidate) - np.abs(x))
                if gain > 0 or not settled:  # a very short step can lose its gain to rounding
                    break
            else:
                if isinstance(curvature, Matrix):  # what single coefficients would still gain
                    alone = pieces.clip(x + pieces.downhill / (curvature.diagonal + self.ridge)) - x
                    self.lost = float(alone @ pieces.downhill) / 2
                break
            x, slope, decrease = candidate, slope + change, decrease + gain
        else:
            self.left = math.inf
        return x, decrease

    def _unrounded(self, root: Root, x: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """The slope at the minimum on x's pieces, of which x is only the nearest number.

        Where far rows tie a pinned coefficient to a free one, the free one's last digit pulls it
        harder than all the other rows do, and maybe the wrong way.
        """
        for _ in range(REFINEMENTS):
            pieces = self.penalty.pieces(x, slope)
            inside = (pieces.low < x) & (x < pieces.high)
            slope = slope + self._times(root.solve(inside, self.ridge, pieces.downhill))
        return slope

    def _by_solving(self, matrix: Matrix, x: np.ndarray, pieces: Pieces) -> Candidates:
        free = pieces.free
        step = matrix.solve(free, self.ridge, pieces.downhill)

        # Pin all that leave their piece at once, and let the rest make up. This may go uphill.
        leap, unpinned = x + step, free
        while (crossed := (pinned := pieces.clip(leap)) != leap).any() and unpinned.any():
            unpinned = unpinned & ~crossed
            leap = pinned + matrix.solve(unpinned, self.ridge, self._times(leap - pinned))
        yield pinned, True, self._times(pinned - x)

        # Stop where the first coefficient reaches its end, which cannot.
        while (
            stuck := (step != 0) & ((end := np.where(step > 0, pieces.high, pieces.low)) == x)
        ).any():
            free = free & ~stuck
            step = matrix.solve(free, self.ridge, pieces.downhill)
        reach = np.divide(end - x, step, np.full(len(x), np.inf), where=step != 0)
        first = min(reach.min(), 1)
        stop = np.where(reach == first, end, pieces.clip(x + first * step))
        yield stop, first == 1, self._times(stop - x)

    def _by_conjugate_gradients(
        self, products: Products, x: np.ndarray, pieces: Pieces, so_far: float
    ) -> Candidates:
        """Stops early once pinning what has left its piece would undo much of the gain."""
        diagonal, residual = products.diagonal + self.ridge, pieces.downhill
        precondition = products.preconditioner(pieces.free, self.ridge)
        direction = precondition(residual)
        end, error, gain = x, residual @ direction, 0.0
        if so_far and self._is_enough(error, so_far):
            return
        size = error  # of the direction, as the preconditioner sees it
        for steps in range(1, MAX_PRODUCTS + 2 if error > 0 else 0):
            change = self._times(direction)
            bend = direction @ change
            if bend <= 0:
                break
            self.flattest = min(self.flattest, bend / size)
            length = error / bend
            end, gain = end + length * direction, gain + length * error / 2
            residual = residual - length * change
            scaled = precondition(residual)
            previous, error = error, residual @ scaled
            if self._is_enough(error * (1 if steps > BLIND_STEPS else BLIND_DOUBT), so_far + gain):
                break
            if not self.penalty.smooth:
                overshoot = end - pieces.clip(end)
                if overshoot @ (diagonal * overshoot) > gain:
                    break
            direction = scaled + error / previous * direction
            size = error + (error / previous) ** 2 * size
        if gain and np.array_equal(pieces.clip(end), end):
            yield end, True, pieces.downhill - residual
        for _ in range(MAX_RETREATS if gain else 0):
            pinned = pieces.clip(end)
            yield pinned, True, self._times(pinned - x)
            end = x + (end - x) / 3

    def _is_enough(self, error: float, gain: float) -> bool:
        self.left = error * ASSUMED_FLATNESS / min(self.flattest, ASSUMED_FLATNESS) ** 2
        may_be_last = LEAST_LEFT * gain < self.negligible
        allowed = self.negligible if may_be_last else USUALLY_LEFT * gain
        return self.left * self.thoroughness <= allowed

    def _times(self, vector: np.ndarray) -> np.ndarray:
        self.products += isinstance(self.curvature, Products)
        return self.curvature.times(vector) + self.ridge * vector
