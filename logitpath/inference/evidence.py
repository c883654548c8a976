"""The rows that an unpenalised model was fitted on, to estimate it or any part of it from."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitpath.blocks import Blocks
from logitpath.inference.estimate import Estimate, pooled
from logitpath.inference.sandwich import Pulls
from logitpath.params.settings import Params
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.solver.design import Design, Problem
from logitpath.solver.firth import fit_firth
from logitpath.solver.fit import Fit, fit
from logitpath.solver.information import Units
from logitpath.training.folds import Folded
from logitpath.training.gaps import fitted_rows
from logitpath.training.problem import Posed, trend_bounds
from logitpath.training.trained import Trained

FEWEST_GROUPS = 10


@dataclass(frozen=True)
class Evidence:
    trained: Trained
    schema: Schema
    params: Params
    versions: list[Blocks[Rows]]  # one, or one for each imputation

    @classmethod
    def of(cls, prepared: Prepared, trained: Trained, params: Params) -> "Evidence":
        versions = fitted_rows(Folded.of(prepared), params, len(trained.fits))
        return cls(trained, prepared.schema, params, versions)

    @cached_property
    def kept(self) -> np.ndarray:
        """The design columns that are neither aliased nor held."""
        size = len(self.trained.model.basis.mean)
        return np.delete(np.arange(size), [*self.trained.aliased, *self.held])

    @cached_property
    def held(self) -> list[int]:
        """The coefficients that a trend holds at 0. The tests are of the model without them."""
        model = self.trained.model
        bounds = trend_bounds(model.basis, self.params, len(model.classes))
        held = np.flatnonzero((model.coef[0] == bounds).any(axis=0)).tolist() if bounds else []
        return [at for at in held if at not in self.trained.aliased]

    @cached_property
    def groups(self) -> np.ndarray:
        return np.unique(np.concatenate(self.versions[0].collect(_groups)))

    @cached_property
    def cases(self) -> float:
        return self.versions[0].sum(Rows.count_cases, self.schema.weight_kind)

    @property
    def kind(self) -> str:
        """Of standard error."""
        weighted = self.schema.weight_kind == "sampling" or self.trained.class_weights is not None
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
    def whole(self) -> Estimate:
        """Of the `kept` columns."""
        size = len(self.trained.model.basis.mean)
        fits = [(each[:, self.kept], each[:, size:].ravel()) for each in self.trained.fits]
        both = zip(self.versions, fits, strict=True)
        return pooled([self._estimate(rows, self.kept, *at) for rows, at in both], self.cases)

    def part(self, columns: np.ndarray) -> Estimate:
        """Of a new fit, with only these design columns."""
        estimates = []
        for rows in self.versions:
            result = self.refit(self.problem(rows, columns))
            estimates.append(self._estimate(rows, columns, result.coef, result.intercept))
        return pooled(estimates, self.cases)

    def refit(self, problem: Problem) -> Fit:
        return (
            fit_firth(problem) if self.trained.penalty == "firth" else fit(problem, math.inf, 0.0)
        )

    def likelihood_ratio(self, tested: np.ndarray) -> float:
        """χ² against the best fit with no effect of the `kept` columns in this mask."""
        if self.trained.penalty != "firth":
            return max(2 * (self.part(self.kept[~tested]).loss - self.whole.loss), 0)
        # Firth's penalty depends on the columns, so they stay, and are held at zero.
        problem, reach = self.problem(self.versions[0], self.kept), np.where(tested, 0, np.inf)
        held, beta = fit_firth(replace(problem, bounds=(-reach, reach))), self.whole.beta
        units, deviances = Units(problem), []
        for at in ((held.coef, held.intercept), (beta[:, :-1], beta[:, -1])):
            total, _, information = units.derivatives(units.from_model(*at))
            deviances.append(2 * total - np.linalg.slogdet(information)[1])
        return max(deviances[0] - deviances[1], 0)

    def as_fitted(self) -> tuple[Problem, Fit]:
        """Of the `kept` columns, on the first version of the rows."""
        beta, size = self.trained.fits[0], len(self.trained.model.basis.mean)
        fitted = Fit(beta[:, self.kept], beta[:, size:].ravel(), iterations=0, kkt=0, passes=0)
        return self.problem(self.versions[0], self.kept), fitted

    def problem(self, rows: Blocks[Rows], columns: np.ndarray) -> Problem:
        whole = self._problems[self.versions.index(rows)]
        blocks = whole.rows.map(Design.columns, columns)
        return replace(whole, rows=blocks, scale=whole.scale[columns], bounds=None)

    @cached_property
    def _problems(self) -> list[Problem]:
        basis = self.trained.model.basis
        return [Posed.of(basis, self.schema, rows, self.params).problem for rows in self.versions]

    def _estimate(
        self, rows: Blocks[Rows], columns: np.ndarray, coef: np.ndarray, intercept: np.ndarray
    ) -> Estimate:
        units, model = Units(self.problem(rows, columns)), self.trained.model
        beta = units.from_model(coef, intercept)
        total, _, information = units.derivatives(beta)
        inverse = covariance = floor = np.linalg.inv(information)
        scaled = units.shift, units.factor, model.family, beta
        pulls = Pulls(model.basis, columns, *scaled, self.trained.class_weights)
        if self.kind == "robust" or self.few_groups:
            counts = self.schema.weight_kind != "sampling"
            covariance = floor = inverse @ pulls.scatter(rows, counts) @ inverse
            covariance = covariance * (1 if counts else self.cases / (self.cases - 1))
        if len(self.groups):
            covariance = inverse @ pulls.scatter_of_groups(rows, self.groups) @ inverse

        beta = units.to_model(beta[1:] - beta[0] if model.family.redundant else beta)
        covariance = _as_given(units, covariance, beta.shape[1])
        variance = covariance.diagonal()
        if self.few_groups:
            variance = np.fmax(variance, _as_given(units, floor, beta.shape[1]).diagonal())
        return Estimate(beta, covariance, np.maximum(variance, 0).reshape(beta.shape), total)


def _as_given(units: Units, covariance: np.ndarray, size: int) -> np.ndarray:
    for _ in range(2):
        covariance = units.to_model(covariance.reshape(-1, size)).reshape(covariance.shape).T
    return covariance


def _groups(rows: Rows) -> np.ndarray:
    return np.empty(0, np.int64) if rows.group is None else np.unique(rows.group)
