"""What the solver is given: blocks of rows, with dense columns followed by sparse ones."""

from __future__ import annotations

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.solver.families import Family, family_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Few enough numbers to stay in the processor's cache between two products, and enough that
# threads spend their time outside the interpreter.
CACHED_ENTRIES = 3_000_000
WORTH_A_THREAD, SCORES_WORTH_A_THREAD = 400_000, 60_000
COPIED_ENTRIES = 150_000  # in a chunk that is converted as it is read
WORTH_FILLING = 0.04  # the density above which BLAS multiplies the zeros too, and is still quicker


@dataclass(frozen=True)
class Design:
    """One block of rows, unscaled and uncentred. It may have no rows."""

    dense: np.ndarray  # (n, d); d may be 0
    sparse: csr_array | None  # (n, s); its columns follow the dense ones
    label: np.ndarray  # 0..K-1; of two classes, 1 is the positive one
    weight: np.ndarray  # row weight times class weight
    offset: np.ndarray | None = None  # added to the scores: (n,), or (n, s) for each its own

    @property
    def width(self) -> int:
        return self.dense.shape[1] + (0 if self.sparse is None else self.sparse.shape[1])

    def rows(self, chosen: slice | np.ndarray) -> Design:
        sparse = None if self.sparse is None else _sparse_rows(self.sparse, chosen)
        offset = None if self.offset is None else self.offset[chosen]
        return Design(self.dense[chosen], sparse, self.label[chosen], self.weight[chosen], offset)

    def columns(self, chosen: np.ndarray) -> Design:
        """Only the columns at these increasing positions."""
        if len(chosen) == self.width:
            return self
        d = self.dense.shape[1]
        cut = np.searchsorted(chosen, d)
        sparse = None if self.sparse is None else self.sparse[:, chosen[cut:] - d]
        return replace(self, dense=self.dense[:, chosen[:cut]], sparse=sparse)

    def shifted(self, shift: np.ndarray) -> Design:
        """X − shift, in float64. A sparse column that is shifted becomes full."""
        dense = self.dense - shift[: self.dense.shape[1]]
        return Design(dense, self.shifted_sparse(shift), self.label, self.weight, self.offset)

    def shifted_sparse(self, shift: np.ndarray) -> Any:
        shift = shift[self.dense.shape[1] :]
        if self.sparse is None or not shift.any():
            return self.sparse
        matrix = type(self.sparse)
        return self.sparse - matrix(np.ones((len(self.label), 1))) @ matrix(shift[None])

    def chunks(self, entries: int | None = None) -> Iterator[Design]:
        """The same rows, not copied, in pieces of about so many numbers; at least one piece."""
        stored = self.dense.size + (0 if self.sparse is None else self.sparse.nnz)
        # Each piece gives a sum for every column, which only pays if it has many rows.
        most = len(self.label) // (1 if entries else 1000)
        count = min(math.ceil(stored / (entries or CACHED_ENTRIES)), most)
        return iter([self]) if count <= 1 else map(self.rows, _slices(len(self.label), count))

    def pieces(self, k: int) -> list[Design]:
        """For threads, where each row's k scores make work that its few cells would not."""
        n = len(self.label)
        pairs = min(n * (k - 1) // (2 * SCORES_WORTH_A_THREAD), n // (8 * self.width + 1), 2)
        return [*map(self.rows, _slices(n, 2 * pairs))] if pairs else [self]

    def times(self, coef: np.ndarray) -> np.ndarray:
        """coef·Xᵀ: (k, p) to (k, n), in coef's precision unless X has more."""
        if self.sparse is None:
            if self.dense.flags.f_contiguous and self.width > 500:
                used = (coef != 0).any(axis=0).nonzero()[0]
                if 4 * len(used) < self.width:
                    return coef[:, used] @ self.dense[:, used].T
            return coef @ self.dense.T
        d = self.dense.shape[1]
        sparse, slopes = self.sparse, coef[:, d:]
        if sparse.format == "csc" and sparse.nnz * len(coef) > WORTH_A_THREAD:
            used = np.flatnonzero(slopes.any(axis=0))
            if np.diff(sparse.indptr)[used].sum() * (len(coef) + 2) < sparse.nnz * len(coef):
                sparse, slopes = sparse[:, used], slopes[:, used]
        product = np.ascontiguousarray((sparse @ slopes.T).T)
        return product + coef[:, :d] @ self.dense.T if d else product

    def column_sums(self, by_row: np.ndarray) -> np.ndarray:
        """by_row·[X 1]: (k, n) to (k, p + 1) in float64. The last column is the intercept's."""
        d = self.dense.shape[1]
        sums = np.empty((len(by_row), self.width + 1))
        if d:
            sums[:, :d] = by_row @ self.dense
        if self.sparse is not None:
            sums[:, d:-1] = (self._transposed @ by_row.T).T
        sums[:, -1] = by_row.sum(axis=1)
        return sums

    def square_sums(self, by_row: np.ndarray) -> np.ndarray:
        """by_row·X², cell by cell: (k, n) to (k, p) in float64."""
        d = self.dense.shape[1]
        sums = np.empty((len(by_row), self.width))
        sums[:, :d] = by_row @ self.dense**2
        if self.sparse is not None:
            sums[:, d:] = (with_values(self._transposed, self.sparse.data**2) @ by_row.T).T
        return sums

    @cached_property
    def _transposed(self) -> Any:
        """SciPy takes longer to check a transpose than to multiply by a small one."""
        return self.sparse is not None and self.sparse.T

    def products(self, shares: np.ndarray) -> np.ndarray:
        """ZᵀZ in float64, where Z holds a copy of [X 1] times each class's shares."""
        if self.sparse is not None and self.sparse.nnz > WORTH_FILLING * np.prod(self.sparse.shape):
            parts = (self._filled(some).products(shares[:, some]) for some in self._runs())
            return reduce(np.add, parts)
        (n, d), k, size = self.dense.shape, len(shares), self.width + 1
        step = max(1024, 200_000 // (k * (d + 1)))
        for first in range(0, max(n, 1), step):
            Z = _shared_out(self.dense[first : first + step], shares[:, first : first + step])
            if first == 0:
                sums = (Z.T @ Z).astype(np.float64, copy=False)
            else:
                sums += Z.T @ Z
        if self.sparse is None:
            return sums

        from scipy.sparse import hstack

        S = hstack([self.sparse.multiply(share[:, None]) for share in shares], format="csr")
        position = np.arange(k * size).reshape(k, size)
        dense, sparse = position[:, np.r_[:d, -1]].ravel(), position[:, d:-1].ravel()
        crossed = S.T @ _shared_out(self.dense, shares)
        whole = np.empty((k * size, k * size))
        whole[np.ix_(dense, dense)] = sums
        whole[np.ix_(sparse, dense)] = crossed
        whole[np.ix_(dense, sparse)] = crossed.T
        whole[np.ix_(sparse, sparse)] = (S.T @ S).toarray()
        return whole

    def _runs(self) -> list[slice]:
        return _slices(
            len(self.label), math.ceil(len(self.label) * self.width / CACHED_ENTRIES * 4)
        )

    def _filled(self, some: slice) -> Design:
        rows = self if some == slice(0, len(self.label)) else self.rows(some)
        assert rows.sparse is not None
        filled = rows.sparse.toarray()
        dense = np.hstack([rows.dense, filled]) if rows.dense.size else filled
        return Design(dense, None, rows.label, rows.weight)


@dataclass(frozen=True)
class Problem:
    rows: Blocks[Design]
    n_classes: int
    # The penalty applies to scale·w: the columns' standard deviations for a standardised fit,
    # ones for X as given, and 0 for an unpenalised column.
    scale: np.ndarray
    bounds: tuple[np.ndarray, np.ndarray] | None = None  # on w: lower and upper, each (p,)
    ordered: bool = False  # the classes are, and share their coefficients: proportional odds

    @property
    def limits(self) -> tuple[np.ndarray, np.ndarray]:
        """The bounds, which are infinite if there are none."""
        return self.bounds or (np.full(len(self.scale), -np.inf), np.full(len(self.scale), np.inf))

    @property
    def family(self) -> Family:
        return family_of(self.n_classes, self.ordered)


def in_blocks(
    X: Any, label: np.ndarray, weight: np.ndarray, offset: np.ndarray | None = None
) -> Blocks[Design]:
    """Cut an array (without copying it) or a SciPy sparse matrix into blocks, by its shape."""
    if isinstance(X, np.ndarray):
        whole, entries = Design(X, None, label, weight, offset), X.size
    else:
        from scipy.sparse import csr_array

        sparse = csr_array(X)
        if not sparse.has_canonical_format:
            sparse = sparse.copy()
            sparse.sum_duplicates()
        whole = Design(np.empty((len(label), 0)), sparse, label, weight, offset)
        entries = sparse.nnz
    # Most passes over wide data read only the columns in the model, which are fewer than the rows.
    if min(entries, 2 * len(label) ** 2) < 2 * WORTH_A_THREAD:
        return Blocks([whole])
    count = 2 * math.ceil(entries / CACHED_ENTRIES / 2)
    # Each block sends back a number for every column, so it should hold many more than that.
    count = min(count, max(2, entries // (1000 * whole.width)))
    return Blocks(map(whole.rows, _slices(len(label), count)))


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Other numbers in the same places, which are shared and not copied."""
    twin = copy(matrix)
    twin.data = values
    return twin


def _shared_out(dense: np.ndarray, shares: np.ndarray) -> np.ndarray:
    (n, d), k = dense.shape, len(shares)
    by_column = dense.strides[0] < dense.strides[1]
    Z = np.empty((n, k * (d + 1)), shares.dtype, order="F" if by_column else "C")
    for first, share in zip(range(0, k * (d + 1), d + 1), shares, strict=True):
        np.einsum("ij,i->ij", dense, share, out=Z[:, first : first + d], casting="same_kind")
        Z[:, first + d] = share
    return Z


def _sparse_rows(matrix: csr_array, chosen: slice | np.ndarray) -> csr_array:
    """A run of rows shares the matrix's memory, where SciPy would copy it."""
    if not isinstance(chosen, slice) or chosen.step or matrix.format != "csr":
        return matrix[chosen]
    first, last, _ = chosen.indices(matrix.shape[0])
    ends = matrix.indptr[first : max(first, last) + 1]
    run = type(matrix)((len(ends) - 1, matrix.shape[1]), dtype=matrix.dtype)
    run.data, run.indices = matrix.data[ends[0] : ends[-1]], matrix.indices[ends[0] : ends[-1]]
    run.indptr = ends - ends[0]
    return run


def _slices(length: int, count: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(length * i // count for i in range(count + 1))]
