"""The objective as solvers see it: the mean loss, on centred columns of unit size.

In these units a model is one array `beta`, (k, p + 1) with the intercept last, and the penalty
is a pair of factors for each column.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from logitpath.blocks import Blocks, add
from logitpath.solver.design import COPIED_ENTRIES, Design, Problem, with_values
from logitpath.solver.families import Family
from logitpath.solver.loss import loss_and_gradient
from logitpath.solver.summary import summarise

SMALL = 40_000  # entries, below which float32 saves nothing
TILE_ENTRIES = 40_000  # standardised at once


@dataclass(frozen=True)
class Penalty:
    l1: np.ndarray  # (p + 1,)
    l2: np.ndarray
    smooth: bool  # there is no l1 part

    def __call__(self, beta: np.ndarray) -> float:
        return sum(float(row @ (self.l2 * row)) / 2 + float(np.abs(row) @ self.l1) for row in beta)

    def moved(self, beta: np.ndarray, change: np.ndarray) -> np.ndarray:
        """beta + change, except that an l1 penalty holds at zero what is there or would pass it."""
        moved = beta + change
        return moved if self.smooth else np.where((moved * beta <= 0) & (self.l1 > 0), 0, moved)

    def violations(self, beta: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """How far each coefficient is from its optimality (KKT) condition."""
        if self.smooth:
            return np.abs(gradient + self.l2 * beta)
        slope = np.abs(gradient + self.l2 * beta + self.l1 * np.sign(beta))
        return np.maximum(slope - self.l1 * (beta == 0), 0)


@dataclass(frozen=True)
class Point:
    beta: np.ndarray
    loss: float
    gradient: np.ndarray


@dataclass(frozen=True)
class UnitChunk(Design):
    """A chunk of the working copy. Its sparse part is stored by column, and is not centred."""

    reach: np.ndarray = field(kw_only=True)  # squared length, a stand-in for leverage


@dataclass(frozen=True)
class View:
    """Rows in one precision, and how their columns become unit ones: (x − centre) · factor."""

    blocks: Blocks[Any]  # each a Design or a list of chunks
    dtype: type
    weight: float
    centre: np.ndarray
    factor: np.ndarray
    shift: np.ndarray | None = None  # taken from the dense columns on the way, before `centre`
    unit: bool = False  # the columns are unit ones already

    def model(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.unit:
            beta = beta.astype(self.dtype, copy=False)
            return beta[:, :-1], beta[:, -1]
        coef = beta[:, :-1] * self.factor
        return coef.astype(self.dtype), (beta[:, -1] - coef @ self.centre).astype(self.dtype)

    def to_units(self, sums: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        """Sums over rows, one for each of `columns` and the intercept, become means, in place."""
        sums /= self.weight
        if not self.unit:
            sums[..., :-1] -= sums[..., -1:] * self.centre[columns]
            sums[..., :-1] *= self.factor[columns]
        return sums

    def sum(self, function: Callable[..., Any], *args: Any) -> Any:
        return self.blocks.sum(_sum_chunks, self.shift, function, *args)

    def map(self, function: Callable[..., Any], *args: Any) -> Blocks[list[Any]]:
        return self.blocks.map(_map_chunks, self.shift, function, *args)


class Objective:
    """A problem's passes over its rows, which it counts."""

    def __init__(self, problem: Problem) -> None:
        self.summary = summary = summarise(problem)
        self.passes = 1
        self.present = np.flatnonzero(summary.class_weights)
        self.whole_family, self.family = problem.family, problem.family.among(self.present)
        self.k = self.family.k
        self.model_shape = problem.family.k, len(problem.scale)
        self.rows = problem.rows
        if self.family != self.whole_family:
            self.rows = self.rows.map(_among, problem.family, self.present)
        self.spread = summary.spread
        self.factor = np.divide(1, self.spread, np.zeros_like(self.spread), where=self.spread > 0)
        self.penalty_scale = np.append(problem.scale * self.factor, 0)
        self.entries = int(summary.entries.sum())
        self.is_dense = np.arange(len(self.spread)) < summary.n_dense

    @cached_property
    def rough(self) -> View:
        """A standardised working copy, in float32 unless it is small: half the bytes to read."""
        summary, dtype = self.summary, np.float32 if self.entries > SMALL else np.float64
        self.passes += 1
        mean_weight = summary.weight / summary.n_rows
        blocks = self.rows.map(_standardise, summary.mean, self.factor, mean_weight, dtype).kept()
        centre = np.where(self.is_dense, 0, summary.mean * self.factor)
        unit = bool(self.is_dense.all())
        return View(blocks, dtype, summary.n_rows, centre, np.sign(self.factor), unit=unit)

    @cached_property
    def centred(self) -> View:
        """The rows as given, centred in float64 as they are read: the most precise, and slowest."""
        if self.entries <= SMALL:
            return self.rough
        mean = self.summary.mean
        centre = np.where(self.is_dense, 0, mean)
        shift = mean[self.is_dense]
        return View(self.rows, np.float64, self.summary.weight, centre, self.factor, shift)

    @cached_property
    def exact(self) -> View:
        """Float64 on all rows, centring the sums rather than the rows where that loses little."""
        if self.entries <= SMALL or (np.abs(self.summary.mean) * self.factor > 1e3).any():
            return self.centred
        return replace(self.centred, centre=self.summary.mean, shift=None)

    @cached_property
    def longest_row(self) -> float:
        """In unit columns, so that no score changes by more than this times a step's length."""
        uncentred = np.linalg.norm(self.rough.centre)
        return float(np.sqrt(max(self.rough.blocks.collect(_largest_reach))) + uncentred)

    def at(self, beta: np.ndarray, view: View) -> Point:
        self.passes += 1
        loss, sums = view.sum(loss_and_gradient, self.family, *view.model(beta))
        gradient = view.to_units(sums)
        if self.family.redundant:
            gradient -= gradient.mean(axis=0)  # zero but for rounding, which nothing would resist
        return Point(beta, loss / view.weight, gradient)

    def penalty(self, C: float, l1_ratio: float) -> Penalty:
        strength = 1 / (C * self.summary.weight)
        scale = self.penalty_scale
        l1, l2 = strength * l1_ratio * scale, strength * (1 - l1_ratio) * scale * scale
        return Penalty(l1, l2, smooth=not l1.any())

    def base_rate(self) -> np.ndarray:
        """The fully shrunk model."""
        beta = np.zeros((self.k, len(self.spread) + 1))
        class_weights = self.summary.class_weights
        beta[:, -1] = self.family.null_intercept(
            class_weights if self.family == self.whole_family else class_weights[self.present]
        )
        return beta

    def to_model(self, beta: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and intercepts for the columns as given."""
        if self.family.redundant:
            # Softmax ignores what all classes share: where no penalty decides, they sum to zero.
            beta = beta - beta.mean(axis=0) * ((self.penalty_scale == 0) | np.isinf(C))
        coef = beta[:, :-1] * self.factor + 0.0  # adding zero clears the sign of -0.0
        coef, intercept = self.whole_family.widened(coef, beta[:, -1], self.present)
        intercept = intercept - coef @ self.summary.mean
        return coef, intercept - intercept.mean() if self.family.redundant else intercept

    def from_model(self, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
        beta = np.column_stack([coef * self.spread, intercept + coef @ self.summary.mean])
        return beta[self.whole_family.scores_among(self.present)]


def _chunks(block: Design | list[Design], shift: np.ndarray | None) -> Iterable[Design]:
    if isinstance(block, list):
        return block
    if shift is None and block.dense.dtype == np.float64:
        return block.chunks() if block.sparse is None else [block]
    shift = np.zeros(1) if shift is None else shift
    return (replace(chunk, dense=chunk.dense - shift) for chunk in block.chunks(COPIED_ENTRIES))


def _sum_chunks(block: Any, shift: Any, function: Callable[..., Any], *args: Any) -> Any:
    return reduce(add, (function(chunk, *args) for chunk in _chunks(block, shift)))


def _map_chunks(block: Any, shift: Any, function: Callable[..., Any], *args: Any) -> list[Any]:
    return [function(chunk, *args) for chunk in _chunks(block, shift)]


def _largest_reach(chunks: list[UnitChunk]) -> float:
    return max(chunk.reach.max(initial=0) for chunk in chunks)


def _among(block: Design, family: Family, present: np.ndarray) -> Design:
    label, offset = np.searchsorted(present[:-1], block.label), block.offset
    if offset is not None and offset.ndim > 1:
        offset = offset[:, family.scores_among(present)]
    return replace(block, label=label, offset=offset)


def _standardise(
    block: Design, mean: np.ndarray, factor: np.ndarray, mean_weight: float, dtype: type
) -> list[UnitChunk]:
    chunks = []
    for chunk in block.chunks():
        # Rows without weight, such as a fold's held-out ones, are left behind.
        kept = np.flatnonzero(chunk.weight)
        every = len(kept) == len(chunk.weight)
        n, d = len(kept), chunk.dense.shape[1]
        # Wide data is read a few columns at a time, and tall data a sample of rows at a time.
        dense: np.ndarray = np.empty((n, d), dtype, order="F" if d > n else "C")
        for some, columns in _tiles(n, d, by_column=d > n and chunk.dense.flags.f_contiguous):
            unit = chunk.dense[some if every else kept[some], columns] - mean[columns]
            unit *= factor[columns]
            dense[some, columns] = unit
        reach = 1 + np.einsum("ij,ij->i", dense, dense)
        sparse = None
        if chunk.sparse is not None:
            sparse = _scaled(chunk.sparse if every else chunk.sparse[kept], factor[d:], dtype)
            reach += with_values(sparse, sparse.data**2) @ np.ones(sparse.shape[1], dtype)
            sparse = sparse.tocsc()
        weight = (chunk.weight[kept] / mean_weight).astype(dtype)
        label = chunk.label[kept].astype(np.int16)
        offset = None if chunk.offset is None else chunk.offset[kept].astype(dtype)
        chunks.append(UnitChunk(dense, sparse, label, weight, offset, reach=reach))
    return chunks


def _tiles(n: int, d: int, by_column: bool) -> list[tuple[slice, slice]]:
    """Runs of rows, or of columns, that stay in the processor's cache."""
    step = max(16, TILE_ENTRIES // max(n if by_column else d, 1))
    if by_column:
        return [(slice(n), slice(first, min(first + step, d))) for first in range(0, d, step)]
    return [(slice(first, first + step), slice(d)) for first in range(0, n if d else 0, step)]


def _scaled(rows: Any, factor: np.ndarray, dtype: type) -> Any:
    values: np.ndarray = np.empty(rows.nnz, dtype)
    for first in range(0, rows.nnz, COPIED_ENTRIES):
        some = slice(first, first + COPIED_ENTRIES)
        values[some] = rows.data[some] * factor[rows.indices[some]]
    return with_values(rows, values)
