"""The solver behind scikit-learn's interface. A larger C is a WEAKER penalty."""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from logitpath.errors import UserError, nearest
from logitpath.solver import loss
from logitpath.solver.arrays import (
    checked_bounds,
    checked_offset,
    checked_rows,
    in_order,
    penalty_scale,
)
from logitpath.solver.design import Problem, in_blocks
from logitpath.solver.families import Family, family_of
from logitpath.solver.fit import Fit, fit
from logitpath.solver.path import GRID_SIZE, glmnet_lambda
from logitpath.training.tuning import L1_RATIOS, Fold, choose

PENALTIES = ("l2", "l1", "elasticnet", "none")


class Arrays(NamedTuple):
    X: Any
    label: np.ndarray
    weight: np.ndarray  # the row's times its class's
    offset: np.ndarray | None


class _Classifier(ClassifierMixin, BaseEstimator):
    penalty: str | None
    l1_ratio: Any
    class_weight: Any
    unpenalized: Sequence[int | str]
    bounds: Any
    ordered: bool

    def decision_function(self, X: Any, offset: Any = None) -> np.ndarray:
        """Log-odds of `classes_[1]`, (n,). For three or more classes, softmax scores (n, K), or if
        they are ordered the log-odds of being above each but the last, (n, K − 1)."""
        scores = self._scores(X, offset)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any, offset: Any = None) -> np.ndarray:
        return np.exp(self.predict_log_proba(X, offset))

    def predict_log_proba(self, X: Any, offset: Any = None) -> np.ndarray:
        scores = self._scores(X, offset)
        return self._family().log_probabilities(scores)

    def predict(self, X: Any, offset: Any = None) -> np.ndarray:
        best = self.predict_log_proba(X, offset).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _family(self) -> Family:
        return family_of(len(self.classes_), bool(self.ordered))

    def _scores(self, X: Any, offset: Any) -> np.ndarray:
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        scores = X @ self.coef_.T + self.intercept_
        offset = checked_offset(offset, len(scores), self._family())
        if offset is not None:
            return scores + offset.reshape(len(scores), -1)
        if getattr(self, "has_offset_", False):
            raise UserError(
                "This model was fitted with an offset. Give offset= here too, or zeros."
            )
        return scores

    def _rows(self, X: Any, y: Any, sample_weight: Any, offset: Any) -> Arrays:
        # The solver's first pass finds NaN and infinity, so none is spent on that here.
        given = y
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False
        )
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        X, self.classes_, label, weight = checked_rows(X, y, sample_weight)
        if self.ordered:
            self.classes_, label = in_order(self.classes_, label, given)
        self.has_offset_ = offset is not None
        weight = weight * self._class_weights(label, weight)[label]
        return Arrays(X, label, weight, checked_offset(offset, len(label), self._family()))

    def _class_weights(self, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
        factors = np.ones(len(self.classes_))
        if self.class_weight is not None:
            seen = weight > 0 if self.class_weight == "balanced" else slice(None)
            present = np.unique(label[seen])
            factors[present] = compute_class_weight(
                self.class_weight,
                classes=self.classes_[present],
                y=self.classes_[label[seen]],
                sample_weight=weight[seen],
            )
        if not np.all(np.isfinite(factors) & (factors >= 0)):
            raise UserError("class_weight needs finite numbers, none of them negative.")
        return factors

    def _problem(self, rows: Arrays) -> Problem:
        names = list(getattr(self, "feature_names_in_", ()))
        wanted = [self.unpenalized] if isinstance(self.unpenalized, str) else self.unpenalized
        for name in wanted:
            if isinstance(name, str) and name not in names:
                raise UserError(f'unpenalized: X has no column "{name}".{nearest(name, names)}')
        positions = [names.index(item) if isinstance(item, str) else item for item in wanted]
        p = rows.X.shape[1]
        scale, bounds = penalty_scale(p, positions), checked_bounds(self.bounds, p)
        return Problem(in_blocks(*rows), len(self.classes_), scale, bounds, bool(self.ordered))

    def _l1_ratio(self, default: Any) -> Any:
        """The l1_ratio that takes effect, or None for no penalty."""
        penalty = str(self.penalty).lower()
        if penalty not in PENALTIES:
            raise UserError(f"penalty must be one of {', '.join(PENALTIES)}, not {self.penalty!r}.")
        if penalty == "elasticnet":
            return default if self.l1_ratio is None else self.l1_ratio
        ratio = {"l2": 0.0, "l1": 1.0}.get(penalty)
        if self.l1_ratio is not None and np.any(self.l1_ratio != ratio):
            message = f'l1_ratio is read only by penalty="elasticnet", not by {self.penalty!r}.'
            warnings.warn(message, stacklevel=3)
        return ratio

    def _keep(self, result: Fit, C: float, rows: Arrays) -> Self:
        self.lambda_ = glmnet_lambda(C, float(rows.weight.sum()))
        self.coef_, self.intercept_ = result.coef, result.intercept
        self.n_iter_, self.kkt_ = np.array([result.iterations]), result.kkt
        return self


class LogisticRegression(_Classifier):
    """Logistic regression, solved to its exact optimum. X is used as given: scale it first.

    C: as in scikit-learn. Larger is a WEAKER penalty.
    penalty: "l2", "l1", "elasticnet" (with `l1_ratio`, by default 0.5) or None.
    class_weight: None, "balanced" or {class: weight}.
    unpenalized: positions or names of columns that the penalty spares.
    bounds: (lower, upper) for the coefficients, each None, a number, or one for each column.
    ordered: fit proportional odds. y must then be numbers, or an ordered pandas Categorical.
    solver: "auto"; scikit-learn's "lbfgs" or "saga"; or "gd", which reads `learning_rate`.
    learning_rate, tol, max_iter: None takes the solver's own.

    After `fit`: `coef_`, `intercept_`, `classes_` and `n_iter_` as in scikit-learn; `kkt_`, the
    optimality residual; `lambda_`, which is glmnet's; and `loss_curve_`, which only "gd" fills.
    """

    def __init__(
        self,
        C: float = 1.0,
        penalty: str | None = "l2",
        l1_ratio: float | None = None,
        *,
        class_weight: Any = None,
        unpenalized: Sequence[int | str] = (),
        bounds: Any = None,
        ordered: bool = False,
        solver: str = "auto",
        learning_rate: float | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.class_weight = class_weight
        self.unpenalized = unpenalized
        self.bounds = bounds
        self.ordered = ordered
        self.solver = solver
        self.learning_rate = learning_rate
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        l1_ratio = self._l1_ratio(default=0.5)
        if not isinstance(self.C, Real) or not isinstance(l1_ratio, Real | None):
            raise UserError("C and l1_ratio must be numbers. LogisticRegressionCV chooses them.")
        rows = self._rows(X, y, sample_weight, offset)
        C = math.inf if l1_ratio is None else float(self.C)
        result = fit(
            self._problem(rows),
            C,
            float(l1_ratio or 0),
            solver=self.solver,
            learning_rate=self.learning_rate,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        self.loss_curve_ = result.losses
        return self._keep(result, C, rows)


class LogisticRegressionCV(_Classifier):
    """Chooses C, and l1_ratio, by cross-validated log loss, then fits all rows.

    Cs: a list, or how many to derive from the data. Larger is a WEAKER penalty.
    l1_ratio: for "elasticnet", a number, a list, or "auto" (the default) for `L1_RATIOS`.
    cv: a number of stratified folds, a splitter, or a list of (train, test) positions.
    select: "min", or "1se" for the strongest penalty within one standard error of it.
    The rest is as in `LogisticRegression`.

    After `fit`, also: `C_`, `l1_ratio_`, `at_edge_`, `cv_curve_` (a dict of columns), and the path
    on all rows at `l1_ratio_`: `Cs_`, `coef_path_` and `intercept_path_`. glmnet's lambda.min and
    lambda.1se are `lambda_min_` and `lambda_1se_`.
    """

    def __init__(
        self,
        Cs: int | Sequence[float] = GRID_SIZE,
        penalty: str = "l2",
        l1_ratio: float | Sequence[float] | str | None = None,
        *,
        cv: Any = 5,
        select: str = "min",
        class_weight: Any = None,
        unpenalized: Sequence[int | str] = (),
        bounds: Any = None,
        ordered: bool = False,
    ) -> None:
        self.Cs = Cs
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.select = select
        self.class_weight = class_weight
        self.unpenalized = unpenalized
        self.bounds = bounds
        self.ordered = ordered

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, offset: Any = None
    ) -> Self:
        ratios = self._l1_ratio(default="auto")
        if ratios is None:
            raise UserError("With no penalty there is no C to choose. Use LogisticRegression.")
        if isinstance(ratios, str) and ratios != "auto":
            raise UserError(f'l1_ratio must be a number, a list or "auto", not {ratios!r}.')
        rows = self._rows(X, y, sample_weight, offset)
        whole = self._problem(rows)
        splits = check_cv(self.cv, rows.label, classifier=True).split(rows.X, rows.label, groups)
        size = int(self.Cs) if isinstance(self.Cs, int | np.integer) else 0
        choice = choose(
            whole,
            [partial(self._fold, rows, *split) for split in splits],
            None if size else np.asarray(self.Cs),
            L1_RATIOS if isinstance(ratios, str) else np.atleast_1d(ratios).tolist(),
            self.select,
            grid_size=size,
        )
        self.C_, self.l1_ratio_, self.at_edge_ = choice.C, choice.l1_ratio, choice.at_edge
        self.cv_curve_, self.Cs_ = choice.curve, choice.Cs
        self.coef_path_, self.intercept_path_ = choice.coef, choice.intercept
        self.lambda_min_, self.lambda_1se_ = map(choice.lambda_at, (choice.C_min, choice.C_1se))
        return self._keep(fit(whole, choice.C, choice.l1_ratio, start=choice.start), self.C_, rows)

    def _fold(self, rows: Arrays, train: np.ndarray, test: np.ndarray) -> Fold:
        held_out = in_blocks(*Arrays._make(None if part is None else part[test] for part in rows))
        # Rows are left out by their weight, which spares a copy of X.
        n = len(rows.label)
        weight = rows.weight * np.bincount(np.arange(n)[train], minlength=n)
        return Fold(self._problem(rows._replace(weight=weight)), held_out, loss.scores)
