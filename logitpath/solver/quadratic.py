"""One Newton step: the minimum of a quadratic plus an l1 penalty, by an active set.

    minimise over x   slope·(x − start) + ½ (x − start)ᵀ(H + ridge)(x − start) + Σ l1·|x|

With the signs of x fixed, this is a linear system. Each round guesses the signs, solves, and
pins at exactly zero the coefficients that came out on the wrong side.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logitpath.solver.curvature import Matrix, Products

MAX_ROUNDS = 200
MAX_CG_STEPS = 1000
UNSEEN = 0.05  # the share of a step's gain that conjugate gradients may leave

# A next x, and whether it is the minimum for its signs. Each is safer than the one before.
Candidates = Iterator[tuple[np.ndarray, bool]]


@dataclass
class Quadratic:
    curvature: Matrix | Products
    ridge: np.ndarray
    l1: np.ndarray
    # The least curvature met in any direction, against the diagonal's. A small residual can
    # hide a gain of itself over this.
    flattest: float = 1.0
    finished: bool = True  # False if it ran out of rounds

    def minimise(self, start: np.ndarray, slope: np.ndarray) -> tuple[np.ndarray, float]:
        """The minimum, and the decrease there."""
        smooth = self.l1 == 0
        if isinstance(self.curvature, Matrix) and smooth.all():
            step = self.curvature.solve(smooth, self.ridge, -slope)
            return start + step, -(step @ slope) / 2
        x, decrease, settled = start, 0.0, False
        diagonal = self.curvature.diagonal + self.ridge
        for _ in range(MAX_ROUNDS):
            at_zero = x == 0
            free = ~at_zero | smooth | (np.abs(slope) > self.l1)
            if settled and isinstance(self.curvature, Matrix) and not (free & at_zero).any():
                break
            signs = np.sign(np.where(at_zero, -slope, x)) * ~smooth
            downhill = (-slope - self.l1 * signs) * free
            error = downhill @ (downhill / diagonal)
            if isinstance(self.curvature, Matrix):
                if settled and error <= 1e-9 * decrease:
                    break
                candidates = self._by_solving(self.curvature, x, downhill, free, signs)
            else:
                if error <= 2 * self._enough(decrease) or (settled and smooth.all()):
                    break
                candidates = self._by_conjugate_gradients(x, downhill, free, signs, decrease)
            for candidate, settled in candidates:
                step = candidate - x
                change = self._times(step)
                gain = -step @ (slope + change / 2) - self.l1 @ (np.abs(candidate) - np.abs(x))
                if gain > 0 or not settled:  # a very short step can lose its gain to rounding
                    break
            else:
                break
            x, slope, decrease = candidate, slope + change, decrease + gain
        else:
            self.finished = False
        return x, decrease

    def _by_solving(
        self,
        matrix: Matrix,
        x: np.ndarray,
        downhill: np.ndarray,
        free: np.ndarray,
        signs: np.ndarray,
    ) -> Candidates:
        step = matrix.solve(free, self.ridge, downhill)

        # Pin all that cross zero at once, and let the rest make up for them. This may go uphill.
        leap, unpinned = x + step, free
        while (crossed := leap * signs < 0).any():
            unpinned = unpinned & ~crossed
            pull = self._times(leap * crossed)
            leap = np.where(crossed, 0, leap + matrix.solve(unpinned, self.ridge, pull))
        yield leap, True

        # Stop where the first coefficient reaches zero, which cannot.
        while (stuck := (step * signs < 0) & (x == 0)).any():
            free = free & ~stuck
            step = matrix.solve(free, self.ridge, downhill)
        crossed = (x + step) * signs < 0
        reach = np.divide(-x, step, np.full(len(x), np.inf), where=crossed)
        first = min(reach.min(), 1)
        yield np.where(reach == first, 0, x + first * step), not crossed.any()

    def _by_conjugate_gradients(
        self,
        x: np.ndarray,
        residual: np.ndarray,
        free: np.ndarray,
        signs: np.ndarray,
        so_far: float,
    ) -> Candidates:
        """Stops early once pinning what has crossed zero would undo much of the gain."""
        diagonal = self.curvature.diagonal + self.ridge
        preconditioner = free / diagonal
        direction = preconditioner * residual
        end, error, gain = x, residual @ direction, 0.0
        for steps in range(1, MAX_CG_STEPS):
            change = self._times(direction)
            bend = direction @ change
            if bend <= 0:
                break
            self.flattest = min(self.flattest, bend / (direction @ (diagonal * direction)))
            length = error / bend
            end, gain = end + length * direction, gain + length * error / 2
            residual = residual - length * change
            scaled = preconditioner * residual
            previous, error = error, residual @ scaled
            overshoot = np.minimum(end * signs, 0)
            # The first steps meet only the steepest directions, and say little of the flattest.
            if error <= self._enough(so_far + gain) * (1 if steps > 2 else 1e-6):
                break
            if overshoot @ (diagonal * overshoot) > gain:
                break
            direction = scaled + error / previous * direction
        for _ in range(20):
            yield np.where(end * signs < 0, 0, end), True
            end = x + (end - x) / 3

    def _enough(self, gain: float) -> float:
        return 2 * UNSEEN * gain * min(self.flattest, 0.02)

    def _times(self, vector: np.ndarray) -> np.ndarray:
        return self.curvature.times(vector) + self.ridge * vector
