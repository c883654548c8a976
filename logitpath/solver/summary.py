"""The first pass over the rows: class weights, and each column's mean and spread."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from logitpath.errors import UserError
from logitpath.solver.design import COPIED_ENTRIES, Design, Problem


@dataclass(frozen=True)
class Summary:
    n_rows: int  # that have weight
    n_dense: int
    class_weights: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # weighted sum of squared distances from the mean
    entries: np.ndarray  # stored numbers in each column
    has_offset: bool

    @property
    def weight(self) -> float:
        return float(self.class_weights.sum())

    @property
    def spread(self) -> np.ndarray:
        """Standard deviations; 0 where a column varies by no more than its mean's rounding."""
        spread = np.sqrt(self.squares / self.weight)
        rounding = np.where(np.arange(len(spread)) < self.n_dense, 1e-15, 1e-11)
        return np.where(spread > rounding * np.abs(self.mean), spread, 0.0)

    def __add__(self, other: "Summary") -> "Summary":
        share = other.weight / (self.weight + other.weight) if other.weight else 0.0
        gap = other.mean - self.mean
        return Summary(
            self.n_rows + other.n_rows,
            self.n_dense,
            self.class_weights + other.class_weights,
            self.mean + share * gap,
            self.squares + other.squares + self.weight * share * gap * gap,
            self.entries + other.entries,
            self.has_offset or other.has_offset,
        )


def summarise(problem: Problem) -> Summary:
    summary = problem.rows.sum(_of_block, problem.n_classes)
    if not summary.weight > 0:
        raise UserError("There is nothing to fit: no row has a weight above zero.")
    unusable = np.flatnonzero(~np.isfinite(summary.squares))
    if len(unusable):
        raise UserError(
            f"Column {unusable[0]} (counting from 0) holds NaN, infinity or a number too large "
            "to square. Fill, rescale or drop it."
        )
    return summary


def _of_block(block: Design, n_classes: int) -> Summary:
    read_in_place = block.sparse is None and block.dense.dtype == np.float64
    chunks = block.chunks() if read_in_place else block.chunks(COPIED_ENTRIES)
    with np.errstate(invalid="ignore", over="ignore"):
        return reduce(Summary.__add__, (_of_chunk(chunk, n_classes) for chunk in chunks))


def _of_chunk(chunk: Design, n_classes: int) -> Summary:
    (n, d), weight = chunk.dense.shape, chunk.weight
    mean, squares = np.zeros(chunk.width), np.zeros(chunk.width)
    entries = np.full(chunk.width, n)
    total = weight.sum() or 1.0
    if n and d:
        mean[:d], squares[:d] = _dense_moments(chunk.dense, weight, total)
    if chunk.sparse is not None:
        column, width = chunk.sparse.indices.astype(np.intp), chunk.sparse.shape[1]
        stored = np.repeat(weight, np.diff(chunk.sparse.indptr))
        entries[d:] = np.bincount(column, minlength=width)
        mean[d:] = np.bincount(column, stored * chunk.sparse.data, width) / total
        gaps = chunk.sparse.data - mean[d:][column]
        at_zero = total - np.bincount(column, stored, width)
        at_zero[at_zero < 1e-11 * total] = 0
        squares[d:] = np.bincount(column, stored * gaps * gaps, width) + at_zero * mean[d:] ** 2
    class_weights = np.bincount(chunk.label, weight, n_classes).astype(float)
    n_rows, has_offset = int(np.count_nonzero(weight)), chunk.offset is not None
    return Summary(n_rows, d, class_weights, mean, squares, entries, has_offset)


def _dense_moments(X: np.ndarray, weight: np.ndarray, total: float) -> tuple[np.ndarray, ...]:
    X = X.astype(np.float64, copy=False)
    mean = weight @ X / total
    if weight.min() == weight.max():
        raw = weight[0] * np.einsum("ij,ij->j", X, X)
    else:
        step = max(16, COPIED_ENTRIES // 4 // X.shape[1])
        raw = sum(weight[i : i + step] @ X[i : i + step] ** 2 for i in range(0, len(X), step))
    squares = raw - total * mean * mean
    # Where that subtraction cancelled, measure again from one of the column's own values,
    # which gives a constant column exactly zero.
    again = np.flatnonzero(squares < 1e-6 * raw)
    if len(again):
        origin = X[weight.argmax(), again]
        gaps = X[:, again] - origin
        offset = weight @ gaps / total
        mean[again], squares[again] = origin + offset, weight @ (gaps - offset) ** 2
    return mean, squares
