"""The rows as passes read them: a float32 working copy, or the original in float64."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import Any

import numpy as np

from logitpath.blocks import Blocks, add
from logitpath.solver.design import COPIED_ENTRIES, Design, with_values

TILE_ENTRIES = 40_000  # standardised at once


@dataclass
class Passes:
    count: int = 0


@dataclass(frozen=True)
class UnitChunk(Design):
    """A chunk of the working copy. Its sparse part is stored by column."""

    reach: np.ndarray = field(kw_only=True)  # squared length, a stand-in for leverage


@dataclass(frozen=True)
class View:
    """Rows in one precision, and how their columns become unit ones: (x − centre) · factor."""

    blocks: Blocks[Any]  # each a Design or a list of chunks
    passes: Passes
    dtype: type
    weight: float
    centre: np.ndarray
    factor: np.ndarray
    shift: np.ndarray | None = None  # taken from the columns on the way, before `centre`
    unit: bool = False  # the columns are unit ones already

    def model(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `coef` and `intercept` for these rows, of a `beta` with k rows."""
        p = len(self.factor)
        if self.unit:
            beta = beta.astype(self.dtype, copy=False)
            return beta[:, :p], beta[:, p:].ravel()
        coef = beta[:, :p] * self.factor
        intercept = beta[:, p:].ravel() - coef @ self.centre
        return coef.astype(self.dtype), intercept.astype(self.dtype)

    def to_units(self, sums: np.ndarray) -> np.ndarray:
        """Sums over rows, for each column and then the intercepts, become means, in place."""
        sums /= self.weight
        if not self.unit:
            p = len(self.factor)
            sums[..., :p] -= sums[..., p:].sum(axis=-1, keepdims=True) * self.centre
            sums[..., :p] *= self.factor
        return sums

    def columns(self, chosen: np.ndarray) -> "View":
        return replace(
            self.mapped(Design.columns, chosen),
            centre=self.centre[chosen],
            factor=self.factor[chosen],
        )

    def sum(self, function: Callable[..., Any], *args: Any) -> Any:
        self.passes.count += 1
        return self.blocks.sum(_sum_chunks, self.shift, function, *args)

    def most(self, function: Callable[..., Any], *args: Any) -> Any:
        self.passes.count += 1
        by_block = self.blocks.collect(_map_chunks, self.shift, function, *args)
        return reduce(np.maximum, chain.from_iterable(by_block))

    def mapped(self, function: Callable[..., Any], *args: Any) -> "View":
        self.passes.count += 1
        blocks = self.blocks.map(_map_chunks, self.shift, function, *args).kept()
        return View(
            blocks, self.passes, self.dtype, self.weight, self.centre, self.factor, None, self.unit
        )


def _chunks(block: Design | list[Design], shift: np.ndarray | None) -> Iterable[Design]:
    if isinstance(block, list):
        return block
    if shift is None and block.dense.dtype == np.float64:
        return block.chunks() if block.sparse is None else [block]
    shift = np.zeros(block.width) if shift is None else shift
    return (chunk.shifted(shift) for chunk in block.chunks(COPIED_ENTRIES))


def _sum_chunks(block: Any, shift: Any, function: Callable[..., Any], *args: Any) -> Any:
    return reduce(add, (function(chunk, *args) for chunk in _chunks(block, shift)))


def _map_chunks(block: Any, shift: Any, function: Callable[..., Any], *args: Any) -> list[Any]:
    return [function(chunk, *args) for chunk in _chunks(block, shift)]


def working_copy(
    block: Design, shift: np.ndarray, factor: np.ndarray, mean_weight: float, dtype: type
) -> list[UnitChunk]:
    """(x − shift) · factor, with weights that average 1."""
    chunks = []
    for chunk in block.chunks():
        # Rows without weight, such as a fold's held-out ones, are left behind.
        kept = np.flatnonzero(chunk.weight)
        every = len(kept) == len(chunk.weight)
        n, d = len(kept), chunk.dense.shape[1]
        # Wide data is read a few columns at a time, and tall data a sample of rows at a time.
        dense: np.ndarray = np.empty((n, d), dtype, order="F" if d > n else "C")
        for some, columns in _tiles(n, d, by_column=d > n):
            unit = chunk.dense[some if every else kept[some], columns] - shift[columns]
            unit *= factor[columns]
            dense[some, columns] = unit
        reach = 1 + np.einsum("ij,ij->i", dense, dense)
        sparse = None
        if chunk.sparse is not None:
            sparse = chunk.shifted_sparse(shift)
            sparse = _scaled(sparse if every else sparse[kept], factor[d:], dtype)
            reach += with_values(sparse, sparse.data**2) @ np.ones(sparse.shape[1], dtype)
            sparse = sparse.tocsc()
        weight = (chunk.weight[kept] / mean_weight).astype(dtype)
        label = chunk.label[kept].astype(np.int16)
        offset: Any = None if chunk.offset is None else chunk.offset[kept].astype(dtype)
        chunks.append(UnitChunk(dense, sparse, label, weight, offset, reach=reach))
    return chunks


def _tiles(n: int, d: int, by_column: bool) -> list[tuple[slice, slice]]:
    """Pieces that stay in the processor's cache, even while turned from rows to columns."""
    across = max(1, min(d, TILE_ENTRIES // 128) if by_column else d)
    down = max(16, TILE_ENTRIES // across)
    return [
        (slice(top, top + down), slice(left, min(left + across, d)))
        for left in range(0, d, across)
        for top in range(0, n, down)
    ]


def _scaled(rows: Any, factor: np.ndarray, dtype: type) -> Any:
    values: np.ndarray = np.empty(rows.nnz, dtype)
    for first in range(0, rows.nnz, COPIED_ENTRIES):
        some = slice(first, first + COPIED_ENTRIES)
        values[some] = rows.data[some] * factor.take(rows.indices[some])
    return with_values(rows, values)
