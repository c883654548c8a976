"""The scatter of the rows' pulls on the coefficients: the filling of a robust covariance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.rows.block import Rows
from logitpath.solver import loss
from logitpath.solver.design import COPIED_ENTRIES, Design
from logitpath.solver.families import Family
from logitpath.solver.information import in_units
from logitpath.terms.basis import Basis
from logitpath.training.problem import design_of

# Each group's gradient is summed by itself until there are this many groups and this many sums.
# Further groups share, which adds about 1% of noise to a standard error and no bias.
MANY_GROUPS, MANY_SUMS = 10_000, 4_000_000


@dataclass(frozen=True)
class Pulls:
    basis: Basis
    kept: np.ndarray  # of its design columns
    shift: np.ndarray
    factor: np.ndarray
    family: Family
    beta: np.ndarray  # in units
    class_weights: np.ndarray | None

    def scatter(self, rows: Blocks[Rows], counts: bool) -> np.ndarray:
        return rows.sum(self._products, counts)

    def scatter_of_groups(self, rows: Blocks[Rows], groups: np.ndarray) -> np.ndarray:
        count = min(len(groups), max(MANY_GROUPS, MANY_SUMS // self.beta.size))
        bundle = np.random.default_rng(0).permutation(len(groups)) % count
        sums = rows.sum(self._sums_by_group, groups, bundle, count)
        return sums.T @ sums * (count / (count - 1) if count > 1 else np.nan)

    def _products(self, rows: Rows, counts: bool) -> np.ndarray:
        total = np.zeros((1, 1))
        for part in self._parts(rows):
            # Three copies of a row each add its square once; a sampling weight is squared with it.
            pulls = self._of_rows(part, np.sqrt(part.weight) if counts else part.weight)
            total = total + _dense(pulls.T @ pulls)
        return total

    def _sums_by_group(
        self, rows: Rows, groups: np.ndarray, bundle: np.ndarray, count: int
    ) -> np.ndarray:
        from scipy.sparse import csr_array

        total = np.zeros((1, 1))
        for part in self._parts(rows):
            n, own = len(part), bundle[np.searchsorted(groups, np.asarray(part.group))]
            by_group = csr_array((np.ones(n), (own, np.arange(n))), shape=(count, n))
            total = total + _dense(by_group @ self._of_rows(part, part.weight))
        return total

    def _parts(self, rows: Rows) -> list[Rows]:
        step = max(MANY_GROUPS, COPIED_ENTRIES // self.beta.size)
        return [rows.take(slice(at, at + step)) for at in range(0, max(len(rows), 1), step)]

    def _of_rows(self, rows: Rows, weight: np.ndarray) -> Any:
        """(n, free coefficients): each row's gradient."""
        block = in_units(design_of(rows, self.basis).columns(self.kept), self.shift, self.factor)
        slopes, intercepts = np.hsplit(self.beta, [len(self.kept)])
        scores = loss.scores(block, slopes, intercepts.ravel())
        residuals = self.family.cross_entropy(scores.T, rows.label)[1] * weight
        if self.class_weights is not None:
            residuals *= self.class_weights[rows.label]
        by_equation = residuals.reshape(*intercepts.shape, len(rows))[int(self.family.redundant) :]
        parts = [part for own in by_equation for part in (*_times(block, own.sum(axis=0)), own.T)]
        if block.sparse is None:
            return np.hstack(parts)
        from scipy.sparse import csr_array, hstack

        return hstack(list(map(csr_array, parts)), format="csr")


def _times(block: Design, by_row: np.ndarray) -> list[Any]:
    sparse = [] if block.sparse is None else [block.sparse.multiply(by_row[:, None])]
    return [block.dense * by_row[:, None], *sparse]


def _dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
