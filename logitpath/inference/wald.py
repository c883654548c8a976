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
    complete_freedom: float = np.inf  # the degrees of freedom, were there no gaps

    @classmethod
    def pooled(cls, each: Sequence["Wald"], cases: float) -> "Wald":
        """Over the imputations, by Rubin's rules."""
        if (m := len(each)) == 1:
            return each[0]
        betas = np.array([own.beta for own in each])
        between = (1 + 1 / m) * np.atleast_2d(np.cov(betas.reshape(m, -1).T))
        within = np.mean([own.covariances for own in each], axis=0)
        return cls(betas.mean(axis=0), within, between, m, max(cases - betas[0].size, 1))

    def intervals(
        self, values: np.ndarray, variances: Callable[[np.ndarray], np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Of sums of the coefficients, whose `variances` follow from a covariance."""
        variance, freedom = np.fmax.reduce([*map(variances, self.covariances)]).clip(0), np.inf
        if self.between is not None:  # Barnard and Rubin's degrees of freedom.
            added, complete = variances(self.between), self.complete_freedom
            variance = variance + added
            lost = np.nan_to_num(ratio(added, variance))
            observed = (complete + 1) / (complete + 3) * complete * (1 - lost)
            freedom = 1 / (lost**2 / (self.imputations - 1) + 1 / observed)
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
        r, t = max(added.trace() / df, 1e-12), df * (self.imputations - 1)
        freedom = 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2
        freedom = freedom if t > 4 else t * (1 + 1 / df) * (1 + 1 / r) ** 2 / 2
        return chi2 / (1 + r), float(fdtrc(df, min(freedom, 1e12), chi2 / (1 + r) / df))


def chi2_tail(chi2: float, df: int) -> float:
    return float(chdtrc(df, np.maximum(chi2, 0))) if df else np.nan
