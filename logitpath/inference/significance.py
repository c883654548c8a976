"""The standard error, interval and p-value of each unpenalised coefficient, and of sums of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from logitpath.files import Table
from logitpath.inference.coefficients import coefficient_table, odds_ratios
from logitpath.inference.evidence import Evidence
from logitpath.solver.firth import Profile, profile_firth
from logitpath.training.metrics import ratio

# Rows × coefficients³, beyond which profiles would take minutes, and Wald's intervals stand in.
MOST_PROFILE_WORK = 2e10


@dataclass
class Tested:
    evidence: Evidence

    @cached_property
    def profile(self) -> Profile | None:
        evidence = self.evidence
        is_quick = evidence.cases * evidence.whole.beta.size**3 <= MOST_PROFILE_WORK
        if evidence.trained.penalty == "firth" and evidence.has_likelihood and is_quick:
            return profile_firth(*evidence.as_fitted())
        return None

    def table(self) -> Table:
        trained, whole = self.evidence.trained, self.evidence.whole
        model = trained.model
        beta = np.column_stack([model.coef, model.intercept.reshape(len(model.coef), -1)])
        classes = model.classes[1:] if model.family.redundant else model.classes
        beta = beta[1:] - beta[0] if model.family.redundant else beta
        estimated = np.delete(np.arange(beta.shape[1]), [*trained.aliased, *self.evidence.held])
        found = wald_columns(beta[:, estimated], whole.variance, whole.freedom)
        if profile := self.profile:
            found |= {"p_value": profile.p_value, "ci_low": profile.low, "ci_high": profile.high}
            found["z"] = np.sign(beta[:, estimated]) * np.sqrt(profile.chi2)
        found |= {f"odds_ratio_{end}": odds_ratios(found[f"ci_{end}"]) for end in ("low", "high")}
        more = {name: np.full(beta.shape, np.nan) for name in found}
        for name, values in found.items():
            more[name][:, estimated] = values
        return coefficient_table(trained, beta, classes, more)

    def of_sums(self, own: np.ndarray, times: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The sums, their ends and their p-values: (4, equations, sums).

        Each sum is of the coefficients at `own`, times a row of `times`. Only a multiple of a
        single coefficient has a profile interval; a sum that needs an aliased one is undefined.
        """
        kept, whole = self.evidence.kept, self.evidence.whole
        is_kept, is_used = np.isin(own, kept), np.abs(times) > 1e-9 * np.abs(times).max(initial=0)
        is_aliased = np.isin(own, self.evidence.trained.aliased)
        sums = np.where(is_used[:, is_aliased].any(axis=1), np.nan, sums)
        at, times, is_used = (
            np.searchsorted(kept, own[is_kept]),
            times[:, is_kept],
            is_used[:, is_kept],
        )
        total = whole.covariance + whole.between
        freedoms = np.broadcast_to(whole.freedom, whole.beta.shape)[:, None, at]
        variance = np.empty(sums.shape)
        for equation in range(len(sums)):
            block = total[np.ix_(*[at + equation * whole.beta.shape[1]] * 2)]
            # With few groups a variance may have been raised to a floor.
            scaled = times * np.sqrt(ratio(whole.variance[equation, at], block.diagonal()))
            variance[equation] = (scaled @ block * scaled).sum(axis=1).clip(0)
        freedom = np.where(is_used, freedoms, np.inf).min(axis=2, initial=np.inf)
        found = wald_columns(sums, variance, freedom)
        result = np.array([sums, found["ci_low"], found["ci_high"], found["p_value"]])
        if profile := self.profile:
            for row in np.flatnonzero((is_used.sum(axis=1) == 1) & ~np.isnan(sums[0])):
                (j,), (factor,) = at[is_used[row]], times[row, is_used[row]]
                ends = sorted([factor * profile.low[j], factor * profile.high[j]])
                result[1:, 0, row] = *ends, profile.p_value[j]
        result[3][:, ~is_used.any(axis=1)] = np.nan
        return result


def wald_columns(
    beta: np.ndarray, variance: np.ndarray, freedom: np.ndarray | float
) -> dict[str, np.ndarray]:
    error = np.sqrt(variance)
    z, reach = ratio(beta, error), stdtrit(freedom, 0.975) * error
    p_value = 2 * stdtr(freedom, -np.abs(z))
    ends = {"ci_low": beta - reach, "ci_high": beta + reach}
    return {"std_error": error, "z": z, "p_value": p_value} | ends
