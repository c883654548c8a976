"""The first pass over the rows: class weights, and each column's mean and spread."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from logitpath.errors import UserError
from logitpath.solver.design import COPIED_ENTRIES, Design, Problem

FULL = 10  # spreads from zero: at least 99% of such a column's cells are not zero
# Two rows are close if their gap is under a tenth of the usual one, as 8% of a normal column's are,
# and very close under a thousandth. A column is uneven if most are close, or several very close.
CLOSE, VERY_CLOSE = 0.1, 1e-3
MOST, SEVERAL, SEVERAL_SHARE = 0.6, 4, 0.02
SAMPLED_ENTRIES, SAMPLED_STORED = 100_000, 30_000  # of the dense columns, and of the sparse
FEWEST_PAIRS, MOST_PAIRS = 24, 256
HEAVY_SHARE, HEAVY_ROWS = 0.01, 20


@dataclass(frozen=True)
class Summary:
    n_rows: int  # that have weight
    n_dense: int
    class_weights: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # weighted sum of squared distances from the mean
    entries: np.ndarray  # stored numbers in each column
    offset: np.ndarray | None  # its mean
    heaviest: float  # row
    # Of a sample of pairs of rows, (3, p): how many differ, are close, and are very close.
    pairs: np.ndarray

    @property
    def weight(self) -> float:
        return float(self.class_weights.sum())

    @property
    def spread(self) -> np.ndarray:
        """Standard deviations; 0 where a column varies by no more than its mean's rounding."""
        spread = np.sqrt(self.squares / self.weight)
        rounding = np.where(np.arange(len(spread)) < self.n_dense, 1e-15, 1e-11)
        return np.where(spread > rounding * np.abs(self.mean), spread, 0.0)

    @property
    def factor(self) -> np.ndarray:
        """What gives each column a spread of 1, or makes a constant one zero."""
        spread = self.spread
        return np.divide(1, spread, np.zeros(len(spread)), where=spread > 0)

    @property
    def shift(self) -> np.ndarray:
        """The means that are taken from the cells. Sparse columns are centred in their sums
        instead, unless they lie so far from zero that they can hardly be sparse."""
        is_dense = np.arange(len(self.mean)) < self.n_dense
        return np.where(is_dense | (np.abs(self.mean) > FULL * self.spread), self.mean, 0)

    @property
    def uneven(self) -> np.ndarray:
        """Columns whose spread is set by a few far rows, and not by the many."""
        return _are_uneven(*self.pairs) & (self.spread > 0)

    @property
    def uneven_weights(self) -> bool:
        """Whether one row has both a large say, and many times an ordinary row's."""
        return self.heaviest > self.weight * max(HEAVY_SHARE, HEAVY_ROWS / self.n_rows)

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
            None if self.offset is None else self.offset + share * (other.offset - self.offset),
            max(self.heaviest, other.heaviest),
            self.pairs + other.pairs,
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
        summary = reduce(Summary.__add__, (_of_chunk(chunk, n_classes) for chunk in chunks))
        return replace(summary, pairs=_pairs(block, summary))


def _pairs(block: Design, summary: Summary) -> np.ndarray:
    rows, d = np.flatnonzero(block.weight), block.dense.shape[1]
    counts = np.zeros((3, block.width))
    if len(rows) < 2:
        return counts
    variance = summary.squares / summary.weight
    wanted = min(max(SAMPLED_ENTRIES // max(d, 1), FEWEST_PAIRS), MOST_PAIRS, len(rows) - 1)
    sample = block.dense[rows[np.arange(wanted + 1) * (len(rows) - 1) // wanted]]
    gaps = np.square(sample[1:] - sample[:-1], dtype=float)
    counts[0, :d] = differing = np.count_nonzero(gaps, axis=0)
    usual = 2 * variance[:d] * wanted / np.maximum(differing, 1)
    for count, near in zip(counts[1:], (CLOSE, VERY_CLOSE), strict=True):
        count[:d] = np.count_nonzero((gaps > 0) & (gaps < near**2 * usual), axis=0)
    if block.sparse is not None:
        stride = 1 + block.sparse.nnz // SAMPLED_STORED
        usual = 2 * variance[d:] / np.clip(2 * summary.entries[d:] / len(rows), 1e-9, 1)
        counts[:, d:] = _sparse_pairs(block.sparse[rows[::stride]], usual)
        # The sample has few cells of each column, so among thousands some look uneven by chance.
        if stride > 1 and len(again := np.flatnonzero(_are_uneven(*counts[:, d:]))):
            counts[:, d + again] = _sparse_pairs(block.sparse[:, again][rows], usual[again])
    return counts


def _sparse_pairs(rows: Any, usual: np.ndarray) -> list[np.ndarray]:
    steps = rows[1:] - rows[:-1]
    gaps, column = np.square(steps.data, dtype=float), steps.indices
    nearness = (np.inf, CLOSE, VERY_CLOSE)
    return [np.bincount(column, gaps / near**2 <= usual[column], len(usual)) for near in nearness]


def _are_uneven(differing: np.ndarray, close: np.ndarray, very_close: np.ndarray) -> np.ndarray:
    several = np.maximum(SEVERAL, SEVERAL_SHARE * differing)
    return (close > MOST * differing) | (very_close > several)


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
    offset = None if chunk.offset is None else np.asarray(weight @ chunk.offset / total)
    n_rows, heaviest = int(np.count_nonzero(weight)), weight.max(initial=0)
    return Summary(n_rows, d, class_weights, mean, squares, entries, offset, heaviest, np.zeros(1))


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
