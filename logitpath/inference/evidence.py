"""An unpenalised fit beside the rows that it was fitted on, and how sure they make its terms."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitpath.blocks import Blocks
from logitpath.inference.sandwich import Pulls
from logitpath.inference.wald import Wald
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.solver.aliasing import without_columns
from logitpath.solver.design import Problem
from logitpath.solver.firth import Profile, fit_firth, profile_firth
from logitpath.solver.fit import Fit, fit
from logitpath.solver.information import Units
from logitpath.solver.loss import loss_and_gradient
from logitpath.terms.basis import Basis
from logitpath.training.problem import Posed

FEWEST_GROUPS = 10
# Rows × coefficients³, beyond which profiles would take minutes, and Wald's intervals stand in.
MOST_PROFILE_WORK = 2e10


@dataclass(frozen=True)
class Evidence:
    schema: Schema
    by_firth: bool
    # Of each of these there is one, or one for each imputation.
    versions: list[Blocks[Rows]]
    posed: list[Posed]
    betas: np.ndarray  # as `Trained.fits`
    aliased: list[int]

    @property
    def basis(self) -> Basis:
        return self.posed[0].basis

    @cached_property
    def held(self) -> list[int]:
        """The coefficients that a trend holds at 0. The tests are of the model without them."""
        coef = self.betas.mean(axis=0)[0, : len(self.basis.mean)]
        held = np.flatnonzero((coef == self.posed[0].problem.limits).any(axis=0))
        return np.setdiff1d(held, self.aliased).tolist()

    @cached_property
    def kept(self) -> np.ndarray:
        """The design columns that are neither aliased nor held. All below is of these alone."""
        return np.delete(np.arange(len(self.basis.mean)), [*self.aliased, *self.held])

    @cached_property
    def fits(self) -> list[tuple[Problem, Fit]]:
        left_out, size = [*self.aliased, *self.held], len(self.basis.mean)
        return [
            (
                replace(without_columns(posed.problem, left_out), bounds=None),
                Fit(beta[:, self.kept], beta[:, size:].ravel(), iterations=0, kkt=0, passes=0),
            )
            for posed, beta in zip(self.posed, self.betas, strict=True)
        ]

    @cached_property
    def groups(self) -> np.ndarray:
        return np.unique(np.concatenate(self.versions[0].collect(_groups)))

    @cached_property
    def cases(self) -> float:
        return self.versions[0].sum(Rows.count_cases, self.schema.weight_kind)

    @property
    def kind(self) -> str:
        """Of standard error."""
        weighted = self.schema.weight_kind == "sampling" or self.posed[0].class_weights is not None
        return "cluster-robust" if len(self.groups) else "robust" if weighted else "classical"

    @property
    def has_likelihood(self) -> bool:
        """Whether the loss is a log-likelihood, so that ratios of it make tests."""
        return self.kind == "classical" and len(self.versions) == 1

    @property
    def few_groups(self) -> bool:
        """The groups' gradients sum to zero, so few of them leave directions with no variance."""
        return 0 < len(self.groups) < max(FEWEST_GROUPS, len(self.kept) + 2)

    @cached_property
    def wald(self) -> Wald:
        both = zip(self.versions, self.fits, strict=True)
        return Wald.pooled([self._wald(rows, *fitted) for rows, fitted in both], self.cases)

    @cached_property
    def profile(self) -> Profile | None:
        is_quick = self.cases * self.wald.beta.size**3 <= MOST_PROFILE_WORK
        is_wanted = self.by_firth and self.has_likelihood
        return profile_firth(*self.fits[0]) if is_wanted and is_quick else None

    def of_sums(self, own: np.ndarray, times: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """The sums, their ends and their p-values: (4, equations, sums).

        Each sum is of the coefficients at `own`, times a row of `times`. Only a multiple of a
        single coefficient has a profile interval; a sum that needs an aliased one is undefined.
        """
        is_used = np.abs(times) > 1e-9 * np.abs(times).max(initial=0)
        sums = np.where(is_used[:, np.isin(own, self.aliased)].any(axis=1), np.nan, sums)
        is_kept = np.isin(own, self.kept)
        times, is_used = times[:, is_kept], is_used[:, is_kept]
        at = np.searchsorted(self.kept, own[is_kept])
        by_equation = at + self.wald.beta.shape[1] * np.arange(len(sums))[:, None]

        def variances(covariance: np.ndarray) -> np.ndarray:
            blocks = covariance[by_equation[:, :, None], by_equation[:, None]]
            return (times @ blocks * times).sum(axis=-1)

        found = self.wald.intervals(sums, variances)
        result = np.array([sums, found["ci_low"], found["ci_high"], found["p_value"]])
        if profile := self.profile:
            for row in np.flatnonzero((is_used.sum(axis=1) == 1) & ~np.isnan(sums[0])):
                (j,), (factor,) = at[is_used[row]], times[row, is_used[row]]
                ends = sorted([factor * profile.low[j], factor * profile.high[j]])
                result[1:, 0, row] = *ends, profile.p_value[j]
        result[3][:, ~is_used.any(axis=1)] = np.nan
        return result

    def likelihood_ratio(self, tested: np.ndarray) -> float:
        """χ² against the best fit with no effect of the columns in this mask."""
        problem, fitted = self.fits[0]
        if self.by_firth:
            # His penalty depends on the columns, so they stay, and are held at zero.
            reach = np.where(tested, 0, np.inf)
            held = fit_firth(replace(problem, bounds=(-reach, reach)))
            return max(_firth_deviance(problem, held) - _firth_deviance(problem, fitted), 0)
        smaller = without_columns(problem, np.flatnonzero(tested).tolist())
        return max(deviance(smaller, self.refit(smaller)) - deviance(problem, fitted), 0)

    def refit(self, problem: Problem) -> Fit:
        return fit_firth(problem) if self.by_firth else fit(problem, math.inf, 0.0)

    def _wald(self, rows: Blocks[Rows], problem: Problem, fitted: Fit) -> Wald:
        units, family = Units(problem), problem.family
        beta = units.from_model(fitted.coef, fitted.intercept)
        inverse = np.linalg.inv(units.derivatives(beta)[2])
        scaled = units.shift, units.factor, family, beta
        pulls, scatters = Pulls(self.basis, self.kept, *scaled, self.posed[0].class_weights), []
        if len(self.groups):
            scatters.append(pulls.scatter_of_groups(rows, self.groups))
        if self.kind == "robust" or self.few_groups:
            counts = self.schema.weight_kind != "sampling"
            correction = 1 if counts else self.cases / (self.cases - 1)
            scatters.append(pulls.scatter(rows, counts) * correction)
        covariances = [inverse @ scatter @ inverse for scatter in scatters] or [inverse]
        beta = units.to_model(beta[1:] - beta[0] if family.redundant else beta)
        return Wald(beta, np.array([_as_given(units, own, beta.shape[1]) for own in covariances]))


def deviance(problem: Problem, fitted: Fit) -> float:
    return 2 * problem.rows.sum(loss_and_gradient, problem.family, fitted.coef, fitted.intercept)[0]


def _firth_deviance(problem: Problem, fitted: Fit) -> float:
    units = Units(problem)
    total, _, information = units.derivatives(units.from_model(fitted.coef, fitted.intercept))
    return 2 * total - np.linalg.slogdet(information)[1]


def _as_given(units: Units, covariance: np.ndarray, size: int) -> np.ndarray:
    for _ in range(2):
        covariance = units.to_model(covariance.reshape(-1, size)).reshape(covariance.shape).T
    return covariance


def _groups(rows: Rows) -> np.ndarray:
    return np.empty(0, np.int64) if rows.group is None else np.unique(rows.group)
