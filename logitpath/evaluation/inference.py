"""What R's `glm` and `multinom` say of an unpenalised fit: standard errors and tests of fit.

With more than two classes, the first is the reference and the others are measured against it.
"""

import math
from dataclasses import dataclass

import numpy as np

from logitpath.blocks import Blocks
from logitpath.files import Table
from logitpath.model.model import Model
from logitpath.rows.block import Rows
from logitpath.solver import loss
from logitpath.solver.aliasing import is_above, without_columns
from logitpath.solver.design import Design, Problem
from logitpath.solver.families import family_of
from logitpath.solver.information import Units, in_units
from logitpath.terms.basis import Basis
from logitpath.training.problem import design_of
from logitpath.training.trained import Trained

# Each group's gradient is summed by itself until there are this many groups and this many sums.
# Further groups share, which adds about 1% of noise to a standard error and no bias.
MANY_GROUPS, MANY_SUMS = 10_000, 4_000_000
FEWEST_GROUPS = 10


@dataclass(frozen=True)
class Inference:
    kind: str  # of standard error, in words
    std_error: np.ndarray  # (classes − 1, p + 1), the intercept last; NaN for aliased terms
    statistics: Table
    few_groups: int  # how many, if too few to trust; otherwise 0


def infer(rows: Blocks[Rows], trained: Trained, weights_are_counts: bool) -> Inference:
    """`rows` are those that were fitted."""
    model = trained.model
    basis, n_classes = model.basis, len(model.classes)
    kept = np.delete(np.arange(len(basis.names)), trained.aliased)
    problem = Problem(rows.map(design_of, basis, trained.class_weights), n_classes, basis.std)
    units = Units(without_columns(problem, trained.aliased))
    beta = units.from_model(model.coef[:, kept], trained.weighted_intercept)
    total_loss, _, information = units.derivatives(beta)
    inverse = np.linalg.inv(information)

    class_weights = np.ones(n_classes) if trained.class_weights is None else trained.class_weights
    groups = np.unique(np.concatenate(rows.collect(_groups)))
    is_classical = weights_are_counts and trained.class_weights is None and not len(groups)
    gradients = _Gradients(basis, kept, units.shift, units.factor, beta, class_weights)

    def sandwich(groups: np.ndarray) -> np.ndarray:
        return inverse @ gradients.scatter(rows, groups, weights_are_counts) @ inverse

    covariance = inverse if is_classical else sandwich(groups)
    std_error = np.full((n_classes - 1, len(basis.names) + 1), np.nan)
    errors = _errors(units, covariance, beta.shape[1])
    # The groups' gradients sum to zero, so few of them leave some directions with no variance.
    few_groups = len(groups) * (len(groups) < max(FEWEST_GROUPS, beta.shape[1] + 1))
    if few_groups:
        errors = np.fmax(errors, _errors(units, sandwich(groups[:0]), beta.shape[1]))
    std_error[:, np.r_[kept, -1]] = errors

    if trained.class_weights is not None:
        total_loss = rows.sum(_loss, model)
    totals = units.class_weights / class_weights
    statistics = _fit_statistics(totals, total_loss)
    statistics["df"] = df = (n_classes - 1) * len(kept)
    gain = statistics["null_deviance"] - statistics["deviance"]
    if not is_classical:
        test, chi2 = "wald", _wald(beta if len(beta) == 1 else beta[1:] - beta[0], covariance)
    elif trained.penalty == "firth":
        test, chi2 = "likelihood_ratio", _firth_ratio(units, total_loss, information)
    else:
        test, chi2 = "likelihood_ratio", gain
        statistics["aic"] = statistics["deviance"] + 2 * len(covariance)
        statistics["bic"] = statistics["deviance"] + math.log(totals.sum()) * len(covariance)
    statistics |= {f"{test}_chi2": chi2, f"{test}_p_value": _chi2_tail(chi2, df)}
    kind = "classical" if is_classical else "cluster-robust" if len(groups) else "robust"
    table = {"statistic": list(statistics), "value": list(statistics.values())}
    return Inference(kind, std_error, table, few_groups)


def _errors(units: Units, covariance: np.ndarray, size: int) -> np.ndarray:
    """Each class's standard errors, in the user's units."""
    parts = (slice(first, first + size) for first in range(0, len(covariance), size))
    variances = [units.to_model(units.to_model(covariance[p, p]).T).diagonal() for p in parts]
    return np.sqrt(np.maximum(variances, 0))


@dataclass(frozen=True)
class _Gradients:
    """Each row's pull on the coefficients. Their scatter is the filling of the sandwich."""

    basis: Basis
    kept: np.ndarray
    shift: np.ndarray
    factor: np.ndarray
    beta: np.ndarray
    class_weights: np.ndarray

    def scatter(self, rows: Blocks[Rows], groups: np.ndarray, counts: bool) -> np.ndarray:
        if not len(groups):
            return rows.sum(self._products, counts)
        count = min(len(groups), max(MANY_GROUPS, MANY_SUMS // self.beta.size))
        bundle = np.random.default_rng(0).permutation(len(groups)) % count
        sums = rows.sum(self._sums_by_group, groups, bundle, count)
        return sums.T @ sums * (count / (count - 1) if count > 1 else np.nan)

    def _residuals(self, rows: Rows) -> tuple[Design, np.ndarray]:
        block = design_of(rows, self.basis)
        block = in_units(block.columns(self.kept), self.shift, self.factor)
        scores = loss.scores(block, self.beta[:, :-1], self.beta[:, -1])
        residuals = family_of(len(self.class_weights)).cross_entropy(scores.T, rows.label)[1]
        residuals *= self.class_weights[rows.label]
        return block, residuals if len(residuals) == 1 else residuals[1:]

    def _products(self, rows: Rows, counts: bool) -> np.ndarray:
        block, residuals = self._residuals(rows)
        # Three copies of a row each add its square once; a sampling weight is squared with it.
        return block.products(residuals * (np.sqrt(rows.weight) if counts else rows.weight))

    def _sums_by_group(
        self, rows: Rows, groups: np.ndarray, bundle: np.ndarray, count: int
    ) -> np.ndarray:
        from scipy.sparse import csr_array

        assert rows.group is not None
        block, residuals = self._residuals(rows)
        # Rows of no weight may belong to no listed group.
        places = bundle[np.searchsorted(groups, rows.group) % len(groups)], np.arange(len(rows))
        parts = []
        for residual in residuals * rows.weight:
            by_group = csr_array((residual, places), shape=(count, len(rows)))
            sparse = [] if block.sparse is None else [(by_group @ block.sparse).toarray()]
            parts += [by_group @ block.dense, *sparse, by_group.sum(axis=1)[:, None]]
        return np.hstack(parts)


def _groups(rows: Rows) -> np.ndarray:
    return np.empty(0, np.int64) if rows.group is None else np.unique(rows.group[rows.weight > 0])


def _loss(rows: Rows, model: Model) -> float:
    scores = loss.scores(design_of(rows, model.basis), model.coef, model.intercept)
    return float(model.family.cross_entropy(scores.T, rows.label)[0] @ rows.weight)


def _fit_statistics(totals: np.ndarray, total_loss: float) -> dict[str, float]:
    totals, n = totals[totals > 0], totals.sum()
    null, deviance = -2 * totals @ np.log(totals / n), 2 * total_loss
    cox_snell = -math.expm1((deviance - null) / n)
    return {
        "observations": n,
        "log_likelihood": -total_loss,
        "null_deviance": null,
        "deviance": deviance,
        "mcfadden_r2": 1 - deviance / null,
        "cox_snell_r2": cox_snell,
        "nagelkerke_r2": cox_snell / -math.expm1(-null / n),
    }


def _wald(beta: np.ndarray, covariance: np.ndarray) -> float:
    """The test that every slope is zero. Undefined with fewer groups than slopes."""
    is_slope = np.tile(np.arange(beta.shape[1]) < beta.shape[1] - 1, len(beta))
    error = np.sqrt(np.maximum(covariance.diagonal()[is_slope], 0))
    if not np.all(error > 0):
        return math.nan
    correlation = covariance[np.ix_(is_slope, is_slope)] / np.outer(error, error)
    z = beta.ravel()[is_slope] / error
    return float(z @ np.linalg.solve(correlation, z)) if is_above(correlation, 1e-12) else math.nan


def _firth_ratio(units: Units, total_loss: float, information: np.ndarray) -> float:
    """Twice the gain in penalised likelihood over the best model whose slopes are all zero."""
    null = np.zeros((1, len(information)))
    null[0, -1] = np.diff(np.log(units.class_weights + len(information) / 2))[0]
    null_loss, _, null_information = units.derivatives(null)
    log_ratio = np.linalg.slogdet(information)[1] - np.linalg.slogdet(null_information)[1]
    return float(2 * (null_loss - total_loss) + log_ratio)


def _chi2_tail(chi2: float, df: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(df, np.maximum(chi2, 0))) if df else math.nan
