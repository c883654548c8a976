"""The Hessian: as a matrix, or as products when that is too big. Both act on a flat `beta`."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from logitpath.solver import loss
from logitpath.solver.design import Design
from logitpath.solver.families import Family
from logitpath.solver.newton.objective import Objective
from logitpath.solver.newton.views import UnitChunk, View

SMALL_MATRIX, LARGEST_MATRIX = 150, 4000  # coefficients
TALL_MATRIX = 600  # formed on any tall data, whose indicators make valleys that products miss
TALL = 25  # rows for each coefficient
LARGEST_BLOCK = 160  # columns, for which inverting each class's block costs less than it saves
BLOCK_ROWS = 40  # for each column, in the sample that a class's block is made from
BLOCK_DAMPING = 1e-3  # of the diagonal, since a sample's block can be singular
SHARED_STIFFNESS = 0.01  # the least assumed, of the diagonal: a lasso has no ridge at all
LEAST_RESISTANCE = 1e-4  # of the diagonal, to classes that rise together: it bounds rounding
BELIEVED = 10  # a step that shows a curvature so many times off went too far to learn from

Model = tuple[np.ndarray, np.ndarray]  # coef and intercept


def matrix_is_cheaper(
    objective: Objective, beta: np.ndarray, share: float, products: float
) -> bool:
    """Than so many products for each Newton step. Costs are in BLAS's multiplications."""
    k, size, rows = objective.family.k, len(beta), objective.summary.n_rows
    if not SMALL_MATRIX < size <= LARGEST_MATRIX:
        return size <= SMALL_MATRIX
    is_tall = rows > TALL * k * len(objective.summary.mean)  # the data, and not a working set
    if size <= TALL_MATRIX and (is_tall or objective.is_uneven):
        return True
    entries = float(objective.entries.sum())
    dense_width = int(objective.is_dense.sum())
    sparse_width = entries / rows - dense_width
    forming = share * rows * k * k * (dense_width**2 + 100 * sparse_width * entries / rows)
    one_product = 30 * (50_000 + rows * (k * (5 + sparse_width) + (1 + k / 4) * dense_width))
    # Under a lasso, a column in the model is often free for only a few of the classes.
    free = min(size, 2 * int(np.count_nonzero(beta)))
    return 3 * free**3 + 200 * size**2 + forming / 2 < products * one_product


class Matrix:
    """Built from a share of the rows, and corrected by BFGS updates for as long as it serves."""

    def __init__(self, objective: Objective, view: View, beta: np.ndarray, share: float) -> None:
        self.objective, model = objective, view.model(objective.by_row(beta))
        sums = view.sum(_sampled_hessian, objective.family, *model, share)
        self.matrix = _to_units(view, sums, objective.family.k)
        self.diagonal = self.matrix.diagonal().copy()

    def moments(self) -> np.ndarray:
        """The sums of curvature times each column, and times each intercept's column of ones."""
        k, p = self.objective.family.k, self.objective.width
        by_class = self.matrix.reshape(k, -1, k, len(self.matrix) // k)
        return np.einsum("aiaj->j", by_class[:, p:])

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self.matrix @ vector

    def solve(self, free: np.ndarray, ridge: np.ndarray, target: np.ndarray) -> np.ndarray:
        """x, zero outside the mask `free`, such that (H + ridge)·x = target inside it."""
        chosen = free.nonzero()[0]
        every = len(chosen) == len(free)
        system = self.matrix.copy() if every else self.matrix.take(chosen, 0).take(chosen, 1)
        system.ravel()[:: len(chosen) + 1] += ridge[chosen]
        solution = np.zeros(len(free))
        solution[chosen] = np.linalg.solve(system.T, target[chosen])
        return solution

    def learn(self, step: np.ndarray, change: np.ndarray) -> None:
        """Agree with the change in gradient that a step was seen to make."""
        expected = self.matrix @ step
        seen, modelled = step @ change, step @ expected
        if 0 < modelled / BELIEVED < seen < BELIEVED * modelled:
            pair = np.array([change, expected])
            self.matrix += (pair.T / (seen, -modelled)) @ pair


class Root(Matrix):
    """The Hessian as RᵀR, from a QR factorisation of the rows. It is never sampled."""

    def __init__(self, objective: Objective, view: View, beta: np.ndarray, share: float) -> None:
        p = objective.width
        model, unit = view.model(objective.by_row(beta)), view.model(np.eye(p, p + 1))
        roots = view.sum(_roots, objective.family, model, unit)
        self.objective, self.root = objective, _triangle(*roots) / np.sqrt(view.weight)
        self.matrix = self.root.T @ self.root
        self.diagonal = self.matrix.diagonal()

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self.root @ vector @ self.root

    def solve(self, free: np.ndarray, ridge: np.ndarray, target: np.ndarray) -> np.ndarray:
        stacked = _triangle(self.root[:, free], np.diag(np.sqrt(ridge[free])))
        inverse, solution = np.linalg.inv(stacked), np.zeros(len(free))
        solution[free] = inverse @ (target[free] @ inverse)
        return solution


class Products:
    """Never formed: each product with a vector is a pass over the rows."""

    def __init__(
        self, objective: Objective, view: View, beta: np.ndarray, blocks: np.ndarray | None = None
    ) -> None:
        """`blocks` are those of an earlier one, to be used again."""
        self.objective, self.family = objective, objective.family
        self.view = view.mapped(_with_shares, self.family, *view.model(objective.by_row(beta)))
        self.blocks = blocks
        self.inverses: np.ndarray | None = None
        if blocks is None and self.family.k > 1 and objective.width <= LARGEST_BLOCK:
            sums = self.view.sum(_class_blocks, self.family, objective.summary.n_rows)
            self.blocks = np.array([_to_units(view, block, 1) for block in sums])

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        view, p = self.view, self.objective.width
        firsts, seconds = view.sum(_moments, self.family)
        total = firsts[:, p:].sum(axis=1, keepdims=True)
        seconds[:, :p] += view.centre * (view.centre * total - 2 * firsts[:, :p])
        seconds[:, :p] *= view.factor * view.factor
        return view.to_units(firsts).sum(axis=0), np.maximum(seconds.ravel() / view.weight, 0)

    @property
    def diagonal(self) -> np.ndarray:
        return self._moments[1]

    def moments(self) -> np.ndarray:
        return self._moments[0]

    def times(self, vector: np.ndarray) -> np.ndarray:
        direction = self.view.model(self.objective.by_row(vector))
        return self.view.to_units(self.view.sum(_times, self.family, *direction)).ravel()

    def remainder(self, step: np.ndarray, farthest: float) -> float:
        """The most that the quadratic model can miss, at the end of a step that moves no row's
        log-odds beyond `farthest`: a row's share of the gain, times half its move squared."""
        direction = self.view.model(self.objective.by_row(step))
        return self.view.sum(_remainder, self.family, farthest, *direction) / self.view.weight

    def preconditioner(
        self, free: np.ndarray, ridge: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Roughly solves (H + ridge)·x = target inside the mask `free`."""
        if self.blocks is None:
            return self._by_column(free / (self.diagonal + ridge))
        free, ridge, diagonal = map(self.objective.by_row, (free, ridge, self.diagonal))
        if self.inverses is None:  # what comes free later is taken to be uncorrelated
            # The blocks give the columns' correlations, which age slowly. The sizes are today's.
            was = np.einsum("aii->ai", self.blocks)
            size = np.sqrt(np.divide(diagonal, was, np.zeros(was.shape), where=was > 0)) * free
            systems = self.blocks * size[:, :, None] * size[:, None, :]
            np.einsum("aii->ai", systems)[:] = diagonal * (1 + BLOCK_DAMPING) + ridge
            self.inverses = np.linalg.inv(systems)
        inverses = self.inverses
        # What all classes share meets only the ridge, so it is solved apart.
        shared = free.all(axis=0) / len(free)
        stiffness = np.maximum(ridge, SHARED_STIFFNESS * diagonal).mean(axis=0)

        def solve(target: np.ndarray) -> np.ndarray:
            target = target.reshape(free.shape) * free
            common = target.sum(axis=0) * shared
            x = (inverses @ (target - common)[:, :, None])[:, :, 0] * free
            return (x + (common / stiffness - x.sum(axis=0) * shared)).ravel()

        return solve

    def _by_column(self, inverse: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Takes columns to be uncorrelated. `inverse` is that of the diagonal with its ridge.

        In softmax, a column's block is near diag(d) − ddᵀ/Σd for its diagonal d: the classes that
        a level has can rise together almost freely. Sherman and Morrison's formula inverts that.
        While some coefficients are pinned, such long moves would only be cut short.
        """
        if not self.family.redundant or not inverse.all():
            # Not inverse.__mul__: NumPy would take a large `inverse` for a temporary, and reuse it.
            return lambda target: inverse * target
        diagonal = self.objective.by_row(self.diagonal)
        together = diagonal * self.objective.by_row(inverse)
        stiffness = (diagonal * np.maximum(1 - together, LEAST_RESISTANCE)).sum(axis=0)
        give = np.divide(together, stiffness, np.zeros(together.shape), where=stiffness > 0)

        def solve(target: np.ndarray) -> np.ndarray:
            pull = np.einsum("ij,ij->j", together, target.reshape(together.shape))
            return inverse * target + (give * pull).ravel()

        return solve


def _to_units(view: View, sums: np.ndarray, k: int) -> np.ndarray:
    view.to_units(sums.reshape(len(sums), k, -1))
    if not view.unit:
        sums = np.multiply(sums.T, view.weight, order="C")
        view.to_units(sums.reshape(len(sums), k, -1))
    return sums


def _sample(
    chunk: Design, shares: np.ndarray, curvature: np.ndarray, share: float
) -> tuple[Design, np.ndarray]:
    """Rows are taken in proportion to what they add, so rare events and levels are kept."""
    if not isinstance(chunk, UnitChunk) or not curvature.any():
        return chunk, shares
    # Rows of a level that is all but separated add little, yet are all that it has.
    importance = (curvature + 0.5 * curvature.mean() * chunk.weight) * chunk.reach
    wanted = max(share * len(importance), 32)
    chance = np.minimum(importance * (wanted / importance.sum(dtype=float)), 1)
    passed = np.cumsum(chance).astype(np.int32)
    taken = np.diff(passed, prepend=np.int32(0)).astype(bool).nonzero()[0]
    return chunk.rows(taken), shares[:, taken] / np.sqrt(chance[taken]).astype(shares.dtype)


def _sampled_hessian(
    chunk: Design, family: Family, coef: np.ndarray, intercept: np.ndarray, share: float
) -> np.ndarray:
    shares = loss.shares(chunk, family, coef, intercept)
    if share < 1:
        chunk, shares = _sample(chunk, shares, family.curvatures(shares).sum(axis=0), share)
    return family.hessian(chunk, shares)


def _triangle(*parts: np.ndarray) -> np.ndarray:
    """R of the QR factorisation of these rows, one under another."""
    return np.asarray(np.linalg.qr(np.vstack(parts), "r"))


def _roots(chunk: Design, family: Family, model: Model, unit: Model) -> list[np.ndarray]:
    x = chunk.times(unit[0]).T + unit[1]
    (n, p), k, m = x.shape, family.k, family.n_intercepts
    root = np.empty((0, k * (p + m)))
    for by_score in family.roots(chunk, loss.shares(chunk, family, *model)):
        intercepts = by_score.T.reshape(n, k, m)
        slopes = intercepts.sum(axis=2, keepdims=True) * x[:, None, :]
        rows = np.concatenate([slopes, intercepts], axis=2).reshape(n, root.shape[1])
        root = _triangle(root, rows)
    return [root]


def _class_blocks(shared: tuple[Design, np.ndarray], family: Family, n_rows: int) -> np.ndarray:
    """The Hessian's blocks within each class."""
    chunk, share = shared[0], BLOCK_ROWS * (shared[0].width + 1) / n_rows
    samples = (_sample(chunk, np.sqrt(c)[None], c, share) for c in family.curvatures(shared[1]))
    return np.array([rows.products(shares) for rows, shares in samples])


def _with_shares(
    chunk: Design, family: Family, coef: np.ndarray, intercept: np.ndarray
) -> tuple[Design, np.ndarray]:
    return chunk, loss.shares(chunk, family, coef, intercept)


def _times(shared: tuple[Design, np.ndarray], family: Family, *direction: np.ndarray) -> np.ndarray:
    return loss.hessian_times(shared[0], family, shared[1], *direction)


def _remainder(
    shared: tuple[Design, np.ndarray],
    family: Family,
    farthest: float,
    coef: np.ndarray,
    intercept: np.ndarray,
) -> float:
    change = shared[0].times(coef) + intercept[:, None]
    moved = np.abs(change).max(axis=0) * family.drift_factor
    if moved.max(initial=0) > farthest:
        return np.inf
    gains = (family.bend(*shared, change.copy()) * change).sum(axis=0) / 2
    return float(gains @ (moved * moved)) / 2


def _moments(shared: tuple[Design, np.ndarray], family: Family) -> tuple[np.ndarray, np.ndarray]:
    chunk, curvatures = shared[0], family.curvatures(shared[1])
    firsts, seconds = chunk.column_sums(curvatures), chunk.square_sums(curvatures)
    return firsts, np.hstack([seconds, family.intercept_curvatures(*shared, firsts[:, -1:])])
