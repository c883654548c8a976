"""One Newton step: the minimum of a quadratic plus an l1 penalty, by an active set.

    minimise over x   slope·(x − start) + ½ (x − start)ᵀ(H + ridge)(x − start) + Σ l1·|x|

With the signs of x fixed, this is a linear system. Each round guesses the signs, solves, and
pins at exactly zero the coefficients that came out on the wrong side.
"""

from dataclasses import dataclass

import numpy as np

from logitpath.solver.curvature import Matrix, Products

MAX_ROUNDS = 200


@dataclass(frozen=True)
class Quadratic:
    curvature: Matrix | Products
    ridge: np.ndarray
    l1: np.ndarray

    def minimise(
        self, start: np.ndarray, slope: np.ndarray, negligible: float
    ) -> tuple[np.ndarray, float]:
        """The minimum and the decrease there, leaving gains under `negligible` times that."""
        x, decrease, settled = start, 0.0, False
        smooth = self.l1 == 0
        for _ in range(MAX_ROUNDS):
            at_zero = x == 0
            excess = np.maximum(np.abs(slope) - self.l1, 0) * at_zero
            if settled:
                on_offer = excess @ (excess / (self.curvature.diagonal + self.ridge))
                if on_offer <= negligible * decrease:
                    break
            free = ~at_zero | smooth | (excess > 0)
            signs = np.where(at_zero, -np.sign(slope), np.sign(x)) * ~smooth
            for move in (self._leap, self._creep):
                candidate, settled = move(x, slope, free, signs)
                step = candidate - x
                change = self._times(step)
                gain = -step @ (slope + change / 2) - self.l1 @ (np.abs(candidate) - np.abs(x))
                if gain > 0:
                    break
            else:
                break
            x, slope, decrease = candidate, slope + change, decrease + gain
        return x, decrease

    def _leap(
        self, x: np.ndarray, slope: np.ndarray, free: np.ndarray, signs: np.ndarray
    ) -> tuple[np.ndarray, bool]:
        """Pin all that cross zero at once. Quick, but the objective may rise."""
        downhill = -slope - self.l1 * signs
        while True:
            x = x + self.curvature.solve(free, self.ridge, downhill)
            crossed = x * signs < 0
            if not crossed.any():
                return x, True
            free = free & ~crossed
            downhill = self._times(x * crossed)
            x[crossed] = 0

    def _creep(
        self, x: np.ndarray, slope: np.ndarray, free: np.ndarray, signs: np.ndarray
    ) -> tuple[np.ndarray, bool]:
        """Stop where the first coefficient reaches zero. The objective cannot rise."""
        while True:
            step = self.curvature.solve(free, self.ridge, -slope - self.l1 * signs)
            crossed = (x + step) * signs < 0
            stuck = crossed & (x == 0)
            if not stuck.any():
                break
            free = free & ~stuck
        if not crossed.any():
            return x + step, True
        reach = np.divide(-x, step, np.full(len(x), np.inf), where=crossed)
        return np.where(reach == reach.min(), 0, x + reach.min() * step), False

    def _times(self, vector: np.ndarray) -> np.ndarray:
        return self.curvature.times(vector) + self.ridge * vector
