"""Unpenalised coefficients with their covariance, and Wald's tests of them.

Under softmax the first class is the reference, and the others are measured against it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, fdtrc

from logitpath.solver.aliasing import is_above


@dataclass(frozen=True)
class Estimate:
    beta: np.ndarray  # (equations, columns + intercepts), in the user's units
    covariance: np.ndarray  # of the flattened `beta`; with imputations, the mean within one
    variance: np.ndarray  # shaped as `beta`: what its intervals use
    loss: float  # summed over the rows, under any class weights
    # With imputations: how many, the covariance that they add, and each entry's Student's t.
    imputations: int = 1
    between: np.ndarray | float = 0.0
    freedom: np.ndarray | float = np.inf

    def wald(self, columns: np.ndarray) -> tuple[float, float]:
        """χ² and p, that these columns have no effect. Undefined with fewer groups than slopes."""
        chosen = np.zeros(self.beta.shape, bool)
        chosen[:, columns] = True
        block, df = np.ix_(chosen.ravel(), chosen.ravel()), chosen.sum()
        error = np.sqrt(np.maximum(self.covariance[block].diagonal(), 0))
        if not (df and error.all()):
            return np.nan, np.nan
        correlation = self.covariance[block] / np.outer(error, error)
        if not is_above(correlation, 1e-12):
            return np.nan, np.nan
        z = self.beta[chosen] / error
        chi2 = float(z @ np.linalg.solve(correlation, z))
        if not isinstance(self.between, np.ndarray):
            return chi2, chi2_tail(chi2, df)
        # Li, Raghunathan and Rubin's D1.
        added = np.linalg.solve(correlation, self.between[block] / np.outer(error, error))
        r, t = max(added.trace() / df, 1e-12), df * (self.imputations - 1)
        freedom = 4 + (t - 4) * (1 + (1 - 2 / t) / r) ** 2
        freedom = freedom if t > 4 else t * (1 + 1 / df) * (1 + 1 / r) ** 2 / 2
        return chi2 / (1 + r), float(fdtrc(df, min(freedom, 1e12), chi2 / (1 + r) / df))


def pooled(estimates: Sequence[Estimate], cases: float) -> Estimate:
    """Rubin's rules, with Barnard and Rubin's degrees of freedom."""
    first, m = estimates[0], len(estimates)
    if m == 1:
        return first
    betas = np.array([each.beta.ravel() for each in estimates])
    between = (1 + 1 / m) * np.atleast_2d(np.cov(betas.T))
    added = between.diagonal().reshape(first.beta.shape)
    variance = sum(each.variance for each in estimates) / m + added
    lost, complete = added / variance, max(cases - first.beta.size, 1)
    observed = (complete + 1) / (complete + 3) * complete * (1 - lost)
    return replace(
        first,
        beta=betas.mean(axis=0).reshape(first.beta.shape),
        covariance=np.mean([each.covariance for each in estimates], axis=0),
        variance=variance,
        loss=sum(each.loss for each in estimates) / m,
        imputations=m,
        between=between,
        freedom=1 / (lost**2 / (m - 1) + 1 / observed),
    )


def chi2_tail(chi2: float, df: int) -> float:
    return float(chdtrc(df, np.maximum(chi2, 0))) if df else np.nan
