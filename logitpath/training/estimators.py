"""The solver behind scikit-learn's interface. A larger C is a WEAKER penalty."""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from logitpath.errors import UserError, nearest
from logitpath.solver import loss
from logitpath.solver.arrays import checked_rows, penalty_scale
from logitpath.solver.design import Problem, in_blocks
from logitpath.solver.families import family_of
from logitpath.solver.fit import Fit, fit
from logitpath.solver.path import GRID_SIZE
from logitpath.training.tuning import L1_RATIOS, Fold, choose

PENALTIES = ("l2", "l1", "elasticnet", "none")


class _Classifier(ClassifierMixin, BaseEstimator):
    penalty: str | None
    l1_ratio: Any
    class_weight: Any
    unpenalized: Sequence[int | str]

    def decision_function(self, X: Any) -> np.ndarray:
        """Log-odds of `classes_[1]`, (n,); for three or more classes, softmax scores (n, K)."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return family_of(len(self.classes_)).log_probabilities(scores)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        return X @ self.coef_.T + self.intercept_

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
        """X, class numbers and row weights."""
        # The solver's first pass finds NaN and infinity, so none is spent on that here.
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False
        )
        if y.dtype.kind not in "biu":
            check_classification_targets(y)
        X, self.classes_, label, weight = checked_rows(X, y, sample_weight)
        return X, label, weight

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

    def _problem(self, X: Any, label: np.ndarray, weight: np.ndarray) -> Problem:
        names = list(getattr(self, "feature_names_in_", ()))
        wanted = [self.unpenalized] if isinstance(self.unpenalized, str) else self.unpenalized
        for name in wanted:
            if isinstance(name, str) and name not in names:
                raise UserError(f'unpenalized: X has no column "{name}".{nearest(name, names)}')
        positions = [names.index(item) if isinstance(item, str) else item for item in wanted]
        scale = penalty_scale(X.shape[1], positions)
        return Problem(in_blocks(X, label, weight), len(self.classes_), scale)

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

    def _keep(self, result: Fit) -> Self:
        self.coef_, self.intercept_ = result.coef, result.intercept
        self.n_iter_, self.kkt_ = np.array([result.iterations]), result.kkt
        return self


class LogisticRegression(_Classifier):
    """Logistic regression, solved to its exact optimum. X is used as given: scale it first.

    C: as in scikit-learn. Larger is a WEAKER penalty.
    penalty: "l2", "l1", "elasticnet" (with `l1_ratio`, by default 0.5) or None.
    class_weight: None, "balanced" or {class: weight}.
    unpenalized: positions or names of columns that the penalty spares.
    solver: "auto"; scikit-learn's "lbfgs" or "saga"; or "gd", which reads `learning_rate`.
    learning_rate, tol, max_iter: None takes the solver's own.

    After `fit`: `coef_`, `intercept_`, `classes_` and `n_iter_` as in scikit-learn; `kkt_`, the
    optimality residual; and `loss_curve_`, which only "gd" fills.
    """

    def __init__(
        self,
        C: float = 1.0,
        penalty: str | None = "l2",
        l1_ratio: float | None = None,
        *,
        class_weight: Any = None,
        unpenalized: Sequence[int | str] = (),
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
        self.solver = solver
        self.learning_rate = learning_rate
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        l1_ratio = self._l1_ratio(default=0.5)
        if not isinstance(self.C, Real) or not isinstance(l1_ratio, Real | None):
            raise UserError("C and l1_ratio must be numbers. LogisticRegressionCV chooses them.")
        X, label, weight = self._rows(X, y, sample_weight)
        result = fit(
            self._problem(X, label, weight * self._class_weights(label, weight)[label]),
            math.inf if l1_ratio is None else float(self.C),
            float(l1_ratio or 0),
            solver=self.solver,
            learning_rate=self.learning_rate,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        self.loss_curve_ = result.losses
        return self._keep(result)


class LogisticRegressionCV(_Classifier):
    """Chooses C, and l1_ratio, by cross-validated log loss, then fits all rows.

    Cs: a list, or how many to derive from the data. Larger is a WEAKER penalty.
    l1_ratio: for "elasticnet", a number, a list, or "auto" (the default) for `L1_RATIOS`.
    cv: a number of stratified folds, a splitter, or a list of (train, test) positions.
    select: "min", or "1se" for the strongest penalty within one standard error of it.
    The rest is as in `LogisticRegression`.

    After `fit`, also: `C_`, `l1_ratio_`, `at_edge_`, `cv_curve_` (a dict of columns), and the path
    on all rows at `l1_ratio_`: `Cs_`, `coef_path_` and `intercept_path_`.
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
    ) -> None:
        self.Cs = Cs
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.select = select
        self.class_weight = class_weight
        self.unpenalized = unpenalized

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        ratios = self._l1_ratio(default="auto")
        if ratios is None:
            raise UserError("With no penalty there is no C to choose. Use LogisticRegression.")
        if isinstance(ratios, str) and ratios != "auto":
            raise UserError(f'l1_ratio must be a number, a list or "auto", not {ratios!r}.')
        X, label, weight = self._rows(X, y, sample_weight)
        weight = weight * self._class_weights(label, weight)[label]
        whole = self._problem(X, label, weight)
        splits = check_cv(self.cv, label, classifier=True).split(X, label, groups)
        size = int(self.Cs) if isinstance(self.Cs, int | np.integer) else 0
        choice = choose(
            whole,
            [partial(self._fold, X, label, weight, *split) for split in splits],
            None if size else np.asarray(self.Cs),
            L1_RATIOS if isinstance(ratios, str) else np.atleast_1d(ratios).tolist(),
            self.select,
            grid_size=size,
        )
        self.C_, self.l1_ratio_, self.at_edge_ = choice.C, choice.l1_ratio, choice.at_edge
        self.cv_curve_, self.Cs_ = choice.curve, choice.Cs
        self.coef_path_, self.intercept_path_ = choice.coef, choice.intercept
        return self._keep(fit(whole, choice.C, choice.l1_ratio, start=choice.start))

    def _fold(
        self, X: Any, label: np.ndarray, weight: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> Fold:
        held_out = in_blocks(X[test], label[test], weight[test])
        # Rows are left out by their weight, which spares a copy of X.
        in_train = np.bincount(np.arange(len(label))[train], minlength=len(label))
        return Fold(self._problem(X, label, weight * in_train), held_out, loss.scores)
