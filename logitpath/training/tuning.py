"""Choose C and l1_ratio by cross-validated log loss. A larger C is a WEAKER penalty."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.errors import UserError
from logitpath.progress import progress
from logitpath.solver.design import Problem
from logitpath.solver.families import Family
from logitpath.solver.fit import Fit
from logitpath.solver.newton.objective import Objective
from logitpath.solver.path import (
    GRID_SIZE,
    Follower,
    Path,
    check_penalty,
    follow,
    rounded,
    solve_path,
)
from logitpath.solver.threads import one_blas_thread
from logitpath.training.metrics import mean_and_error

L1_RATIOS = (0.0, 0.25, 0.5, 0.75, 1.0)

MAX_EXTENSIONS = 3
EXTENSION_SPAN = 100.0
FLAT = 1e-4  # a fall in log loss, over the grid's last step, that is not worth following
# Losses this close, relatively, are equal: paths are not solved finely enough to rank them.
# Of equals, the first is taken: the strongest penalty, and the first l1_ratio given.
TIE, LEAST_TIE = 1e-5, 1e-7
SCORES_AT_ONCE = 16  # for each held-out row


@dataclass(frozen=True)
class Fold:
    """Each fold may have columns of its own. It uses the same C as the final fit."""

    train: Problem
    held_out: Blocks[Any]  # blocks with .label and .weight
    # (block, coef (..., k, p), intercept (..., s)) to scores (n, ..., s)
    scores: Callable[[Any, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Choice:
    C: float
    l1_ratio: float
    at_edge: bool  # C is the first or last of its grid, even after any extension
    curve: dict[str, np.ndarray]  # columns: l1_ratio, C, log_loss, std_error
    # The path on all the rows, at the chosen l1_ratio.
    Cs: np.ndarray  # (m,), increasing
    coef: np.ndarray  # (m, k, p)
    intercept: np.ndarray  # (m, s)
    # At the chosen l1_ratio, whichever was selected: the best C, and the smallest that is within
    # one standard error of it.
    C_min: float
    C_1se: float
    lambdas: np.ndarray  # glmnet's, for each of `Cs`

    def lambda_at(self, C: float) -> float:
        """glmnet's λ for one of `Cs`: at `C_min` it is lambda.min, and at `C_1se` lambda.1se."""
        return float(self.lambdas[np.searchsorted(self.Cs, C)])

    @property
    def start(self) -> Fit:
        """The path's point at C: an uncertified warm start for the final fit."""
        i = np.searchsorted(self.Cs, self.C)
        return Fit(self.coef[i], self.intercept[i], iterations=0, kkt=np.inf, passes=0)


@dataclass(frozen=True)
class Curve:
    Cs: np.ndarray
    log_loss: np.ndarray
    std_error: np.ndarray

    def joined(self, other: "Curve") -> "Curve":
        order = np.argsort(np.append(self.Cs, other.Cs))
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Curve(*(np.append(*pair)[order] for pair in pairs))

    def pick(self, select: str) -> int:
        best = _first_of_lowest(self.log_loss)
        return _first_of_lowest(self.log_loss, self.std_error[best]) if select == "1se" else best

    def beyond_edge(self) -> np.ndarray:
        """More Cs at the same spacing, if the loss is lowest at an end and still falling there."""
        for end, inner in ((0, 1), (-1, -2)) if len(self.Cs) > 1 else ():
            lowest = _first_of_lowest(np.append(self.log_loss[end], self.log_loss)) == 0
            if lowest and self.log_loss[inner] - self.log_loss[end] > FLAT:
                ratio = self.Cs[end] / self.Cs[inner]
                # A spacing often divides the span exactly, which must not be a close call.
                count = np.ceil(np.log(EXTENSION_SPAN) / abs(np.log(ratio)) - 0.01)
                return rounded(np.sort(self.Cs[end] * ratio ** np.arange(1, max(count, 1) + 1)))
        return np.empty(0)


@one_blas_thread()
def choose(
    whole: Problem,
    folds: Iterable[Callable[[], Fold]],
    Cs: Sequence[float] | np.ndarray | None,
    l1_ratios: Sequence[float],
    select: str,
    *,
    grid_size: int = GRID_SIZE,
) -> Choice:
    """The l1_ratio with the lowest loss and its best C, or for "1se" its strongest penalty
    within one standard error of that.

    Without `Cs`, the grid is derived from `whole`, and grows where the best C is at its edge.
    Folds are made one at a time, and again for each extension.
    """
    if select not in ("min", "1se"):
        raise UserError(f'select must be "min" or "1se", not {select!r}.')
    if not len(l1_ratios):
        raise UserError("Give at least one l1_ratio.")
    folds = list(folds)
    if Cs is None:
        grids = _derived_grids(whole, l1_ratios, grid_size)
    else:
        check_penalty(Cs, 0)
        grids = {float(ratio): np.unique(Cs).astype(float) for ratio in l1_ratios}
    curves = _cross_validate(folds, grids)
    for _ in range(MAX_EXTENSIONS if Cs is None else 0):
        grids = {r: more for r, curve in curves.items() if len(more := curve.beyond_edge())}
        if not grids:
            break
        curves |= {r: curves[r].joined(more) for r, more in _cross_validate(folds, grids).items()}

    ratio = list(curves)[_first_of_lowest(np.array([c.log_loss.min() for c in curves.values()]))]
    curve = curves[ratio]
    chosen, last = curve.pick(select), len(curve.Cs) - 1
    path = solve_path(whole, curve.Cs, ratio)
    columns = {
        "l1_ratio": np.repeat(list(curves), [len(curve.Cs) for curve in curves.values()]),
        "C": np.concatenate([curve.Cs for curve in curves.values()]),
        "log_loss": np.concatenate([curve.log_loss for curve in curves.values()]),
        "std_error": np.concatenate([curve.std_error for curve in curves.values()]),
    }
    at_edge = last > 0 and chosen in (0, last)
    C_min, C_1se = (float(curve.Cs[curve.pick(rule)]) for rule in ("min", "1se"))
    C, fits = float(curve.Cs[chosen]), (path.Cs, path.coef, path.intercept)
    return Choice(C, ratio, at_edge, columns, *fits, C_min, C_1se, path.lambdas)


def _first_of_lowest(losses: np.ndarray, allowance: float = 0.0) -> int:
    return int(np.argmax(losses <= losses.min() * (1 + TIE) + LEAST_TIE + allowance))


def _derived_grids(
    whole: Problem, l1_ratios: Sequence[float], size: int
) -> dict[float, np.ndarray]:
    objective = Objective(whole)
    return {float(ratio): Follower(objective, ratio).grid(size) for ratio in l1_ratios}


def _cross_validate(
    folds: list[Callable[[], Fold]], grids: dict[float, np.ndarray]
) -> dict[float, Curve]:
    results = [_score(make(), grids) for make in progress(folds, "Choosing C", unit="fold")]
    results = [(weight, sums) for weight, sums in results if weight > 0]
    if len(results) < 2:
        raise UserError("Choosing C needs at least two folds that hold rows. Use more folds.")
    weights = np.array([weight for weight, _ in results])
    curves = {}
    for ratio, Cs in grids.items():
        by_fold = np.array([sums[ratio] / weight for weight, sums in results])
        curves[ratio] = Curve(Cs, *mean_and_error(by_fold, weights))
    return curves


def _score(fold: Fold, grids: dict[float, np.ndarray]) -> tuple[float, dict[float, np.ndarray]]:
    """The held-out rows' weight, and their summed loss at each C of each l1_ratio."""
    objective = Objective(fold.train)
    paths = {ratio: follow(objective, Cs, ratio) for ratio, Cs in grids.items()}
    return fold.held_out.sum(_held_out_loss, fold.train.family, fold.scores, paths)


def _held_out_loss(
    block: Any, family: Family, scores: Callable[..., np.ndarray], paths: dict[float, Path]
) -> tuple[float, dict[float, np.ndarray]]:
    sums = {}
    for ratio, path in paths.items():
        losses = []
        step = max(1, SCORES_AT_ONCE // path.intercept.shape[1])
        for first in range(0, len(path.Cs), step):
            some = slice(first, first + step)
            for z in np.moveaxis(scores(block, path.coef[some], path.intercept[some]), 0, -1):
                losses.append(family.cross_entropy(z, block.label)[0] @ block.weight)
        sums[ratio] = np.array(losses)
    return float(block.weight.sum()), sums
