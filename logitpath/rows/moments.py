"""Weighted means, spreads and level counts of a table's columns, in one pass."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema


@dataclass(frozen=True)
class Moments:
    """Of each number column's known values. A constant column's `squares` is exactly 0."""

    known: np.ndarray  # their weight
    gaps: np.ndarray  # the weight of the others
    mean: np.ndarray
    squares: np.ndarray  # about the mean

    def __add__(self, other: Moments) -> Moments:
        known = self.known + other.known
        share = other.known / np.where(known > 0, known, 1)
        step = other.mean - self.mean
        squares = self.squares + other.squares + step**2 * self.known * share
        return Moments(known, self.gaps + other.gaps, self.mean + step * share, squares)


def moments(numbers: Any, weight: np.ndarray) -> Moments:
    total, width = weight.sum(), numbers.shape[1]
    if not len(weight):
        return Moments(*np.zeros((4, width)))
    if not isinstance(numbers, np.ndarray):
        return _sparse_moments(numbers, weight)
    # Measured from one of the column's own values, so that large constants lose no digits.
    origin = np.nan_to_num(np.fmax.reduce(numbers, axis=0))
    centred = numbers - origin
    absent = np.isnan(centred)
    gappy = np.flatnonzero(absent.any(axis=0))
    known, gaps = np.full(width, total), np.zeros(width)
    known[gappy] = np.einsum("i,ij->j", weight, ~absent[:, gappy])
    gaps[gappy] = np.einsum("i,ij->j", weight, absent[:, gappy])
    np.copyto(centred, 0, where=absent)
    # einsum, since the last digits of a BLAS product depend on its number of threads.
    shift = np.einsum("i,ij->j", weight, centred) / np.where(known > 0, known, 1)
    centred -= shift
    np.copyto(centred, 0, where=absent)
    return Moments(known, gaps, origin + shift, np.einsum("i,ij,ij->j", weight, centred, centred))


def _sparse_moments(numbers: Any, weight: np.ndarray) -> Moments:
    total, width = weight.sum(), numbers.shape[1]
    column, stored = numbers.indices, np.repeat(weight, np.diff(numbers.indptr))
    full = np.bincount(column, minlength=width) == len(weight)
    zeros = np.where(full, 0, total - np.bincount(column, stored, width))
    origin = np.where(full, numbers[:1].toarray()[0], 0)
    mean = origin + np.bincount(column, stored * (numbers.data - origin[column]), width) / total
    squares = np.bincount(column, stored * (numbers.data - mean[column]) ** 2, width)
    return Moments(np.full(width, total), np.zeros(width), mean, squares + zeros * mean**2)


def level_starts(sizes: list[int]) -> np.ndarray:
    """Where each column's levels start in one list of all levels, and then where it ends.

    Each column's run begins with a slot for the code -1, so `starts[:-1] + 1 + codes` finds a cell.
    """
    return np.cumsum([0, *(size + 1 for size in sizes)])


def level_weights(codes: np.ndarray, weight: np.ndarray, starts: np.ndarray) -> np.ndarray:
    slots = codes + (starts[:-1] + 1)
    return np.bincount(slots.ravel(), np.repeat(weight, codes.shape[1]), starts[-1])


def number_moments(rows: Rows, positions: list[int]) -> Moments:
    every = len(positions) == rows.numbers.shape[1]
    return moments(rows.numbers if every else rows.numbers[:, positions], rows.weight)


def level_totals(
    columns: list[Column], schema: Schema, rows: Blocks[Rows]
) -> list[tuple[list[float], list[float]]]:
    """For each category, its levels' weights and their numbers of cases."""
    starts = level_starts([len(column.levels) for column in columns])
    sampled = schema.weight_kind == "sampling"
    both = rows.sum(_level_totals, schema.positions(columns), starts, sampled).tolist()
    return [(both[0][a + 1 : b], both[-1][a + 1 : b]) for a, b in pairwise(starts)]


def _level_totals(rows: Rows, at: list[int], starts: np.ndarray, sampled: bool) -> np.ndarray:
    weights = [rows.weight, np.ones(len(rows))] if sampled else [rows.weight]
    return np.array([level_weights(rows.codes[:, at], each, starts) for each in weights], float)
