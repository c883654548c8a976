"""Wald's tests and intervals: all that follows from unpenalised coefficients and their covariance.

Under softmax the first class is the reference, and the others are measured against it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from logitpath.solver.aliasing import is_above
from logitpath.training.metrics import ratio


@dataclass(frozen=True)
class Wald:
    beta: np.ndarray  # (equations, columns + intercepts), in the user's units
    # Of the flattened `beta`, within an imputation. Of several, the most cautious decides.
    covariances: np.ndarray
    between: np.ndarray | None = None  # the covariance that imputing adds
    imputations: int = 1
    most_freedom: float = np.inf  # the degrees of freedom where the gaps lose nothing

    @classmethod
    def pooled(cls, each: Sequence["Wald"], cases: float) -> "Wald":
        """Over the imputations, by Rubin's rules."""
        if (m := len(each)) == 1:
            return each[0]
        betas = np.array([own.beta for own in each])
        between = (1 + 1 / m) * np.atleast_2d(np.cov(betas.reshape(m, -1).T))
        within = np.mean([own.covariances for own in each], axis=0)
        free = max(cases - betas[0].size, 1)
        return cls(betas.mean(axis=0), within, between, m, free * (free + 1) / (free + 3))

    def intervals(
        self, values: np.ndarray, variances: Callable[[np.ndarray], np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Of sums of the coefficients, whose `variances` follow from a covariance."""
        variance, freedom = np.fmax.reduce([*map(variances, self.covariances)]).clip(0), np.inf
        if self.between is not None:  # Barnard and Rubin's degrees of freedom.
            added = variances(self.between)
            variance = variance + added
            lost = np.nan_to_num(ratio(added, variance))
            freedom = 1 / (lost**2 / (self.imputations - 1) + 1 / (self.most_freedom * (1 - lost)))
        error = np.sqrt(variance)
        z, reach = ratio(values, error), stdtrit(freedom, 0.975) * error
        ends = {"ci_low": values - reach, "ci_high": values + reach}
        return {"std_error": error, "z": z, "p_value": 2 * stdtr(freedom, -np.abs(z))} | ends

    def joint_test(self, columns: np.ndarray) -> tuple[float, float]:
        """χ² and p, that these columns have no effect. Undefined with fewer groups than slopes."""
        chosen = np.zeros(self.beta.shape, bool)
        chosen[:, columns] = True
        tests = np.array([self._joint_test(chosen.ravel(), own) for own in self.covariances])
        return tests[:, 0].min(), tests[:, 1].max()

    def _joint_test(self, chosen: np.ndarray, covariance: np.ndarray) -> tuple[float, float]:
        block, df = np.ix_(chosen, chosen), int(chosen.sum())
        error = np.sqrt(np.maximum(covariance[block].diagonal(), 0))
        if not (df and error.all()):
            return np.nan, np.nan
        correlation = covariance[block] / np.outer(error, error)
        if not is_above(correlation, 1e-12):
            return np.nan, np.nan
        z = self.beta.ravel()[chosen] / error
        chi2 = float(z @ np.linalg.solve(correlation, z))
        if self.between is None:
            return chi2, chi2_tail(chi2, df)
        # Li, Raghunathan and Rubin's D1.
        added = np.linalg.solve(correlation, self.between[block] / np.outer(error, error))
        r = max(added.trace() / df, 1e-12)
        return chi2 / (1 + r), float(fdtrc(df, self._freedom_of_d1(r, df), chi2 / (1 + r) / df))

    def _freedom_of_d1(self, r: float, df: int) -> float:
        """Reiter's, as in mice. It needs some rows and imputations; without, theirs stands in."""
        t, most = df * (self.imputations - 1), self.most_freedom
        a = r * t / max(t - 2, 1)
        c1, c2 = most - 2 * (1 + a), most - 4 * (1 + a)
        if t <= 4 or c2 <= 0:
            return min(t * (1 + 1 / df) * (1 + 1 / r) ** 2 / 2, most)
        z = c1 / (1 + a) ** 2 + (8 * c1 / c2 + 4) / (1 + a) + 4 / c1 + 16 * c1 / c2**2 + 8 / c2
        return 4 + c2 / (1 + a * a * z / (t - 4))


def chi2_tail(chi2: float, df: int) -> float:
    return float(chdtrc(df, np.maximum(chi2, 0))) if df else np.nan
