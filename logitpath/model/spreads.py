"""How the training rows lie over each column: near its deciles, and between its extremes.

The deciles come from a sketch, the rows whose positions hash lowest, which is the same however
the blocks are cut. A second pass weighs the bins exactly. Every stored number is a point of a
coarse grid, so none is a value from a row.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.model.model import Model, Spread
from logitpath.rows.block import Rows, scrambled
from logitpath.rows.moments import level_totals
from logitpath.rows.schema import Schema
from logitpath.terms.term import FEWEST_ROWS

DECILES = np.arange(1, 10) / 10
SKETCH_ROWS, SKETCH_CELLS = (500, 20_000), 1 << 21
CELLS_AT_ONCE = 1 << 17
# Shifts the grid off round numbers, which rows have.
SHIFT = 0.381966
SHARE_DIGITS = 8


def training_spreads(
    columns: list[Column], schema: Schema, rows: Blocks[Rows]
) -> dict[str, Spread]:
    """`columns` may have fewer levels than the schema's."""
    spreads: dict[str, Spread] = {}
    if numbers := [column for column in columns if column.kind == "number"]:
        found = _of_numbers(rows, schema.positions(numbers))
        spreads |= {column.name: spread for column, spread in zip(numbers, found, strict=True)}
    named = {column.name: set(column.levels) for column in columns if column.kind == "category"}
    categories = [column for column in schema.columns if column.name in named]
    totals = level_totals(categories, schema, rows) if categories else []
    for column, (weights, _) in zip(categories, totals, strict=True):
        is_named, shares = np.isin(column.levels, [*named[column.name]]), np.array(weights)
        shares = np.r_[shares[~is_named].sum(), shares[is_named]] / shares.sum()
        spreads[column.name] = Spread([], shares.round(SHARE_DIGITS).tolist(), [])
    return spreads


def score_spread(model: Model, rows: Blocks[Rows]) -> Spread:
    return next(_of_numbers(rows.map(_scored, model).kept(), [0]))._replace(range=[])


def _scored(rows: Rows, model: Model) -> Rows:
    return replace(rows, numbers=model.one_score(model.scores(rows))[:, None])


def _of_numbers(rows: Blocks[Rows], positions: list[int]) -> Iterator[Spread]:
    size = int(np.clip(SKETCH_CELLS // len(positions), *SKETCH_ROWS))
    sketch = rows.sum(_Sketch.of, positions, size)
    parts = (sketch.numbers[:, part] for part in _in_parts(*sketch.numbers.shape))
    edges = np.vstack([_edges(part, sketch.weight) for part in parts])
    found = rows.sum(_Weighed.of, positions, edges)
    shares = (found.weights / found.weights.sum(axis=1, keepdims=True)).round(SHARE_DIGITS)
    counts = np.isfinite(edges).sum(axis=1)
    known = found.weights[:, :-1].sum(axis=1) >= FEWEST_ROWS
    middle = edges[np.arange(len(edges)), counts // 2]
    least, most = np.where(known, [found.least, found.most], 0)
    middle = np.where(known & (counts > 0), middle, least / 2 + most / 2)
    ranges = np.c_[
        -_just_above(-least, (middle - least) / 8), _just_above(most, (most - middle) / 8)
    ]
    for count, cuts, bins, ends, told in zip(
        *(each.tolist() for each in (counts, edges, shares, ranges, known)), strict=True
    ):
        yield Spread(cuts[:count], bins[: count + 1] + bins[-1:], ends if told else [])


@dataclass(frozen=True)
class _Sketch:
    size: int
    keys: np.ndarray
    numbers: Any
    weight: np.ndarray

    @classmethod
    def of(cls, rows: Rows, positions: list[int], size: int) -> _Sketch:
        keys = scrambled(np.arange(len(rows)) if rows.position is None else rows.position)
        kept = np.argsort(keys)[:size]
        return cls(size, keys[kept], rows.numbers[kept][:, positions], rows.weight[kept])

    def __add__(self, other: _Sketch) -> _Sketch:
        keys, weight = np.r_[self.keys, other.keys], np.r_[self.weight, other.weight]
        kept = np.argsort(keys)[: self.size]
        if isinstance(self.numbers, np.ndarray):
            numbers = np.vstack([self.numbers, other.numbers])[kept]
        else:
            from scipy.sparse import vstack

            numbers = vstack([self.numbers, other.numbers])[kept]
        return _Sketch(self.size, keys[kept], numbers, weight[kept])


def _edges(numbers: Any, weight: np.ndarray) -> np.ndarray:
    """(columns, 9), rising and padded with infinity: the steps in value nearest the deciles."""
    values = np.ascontiguousarray(
        (numbers if isinstance(numbers, np.ndarray) else numbers.toarray()).T
    )
    order, each = values.argsort(axis=1), np.arange(len(values))[:, None]
    values = values[each, order]
    below = (weight[order] * ~np.isnan(values)).cumsum(axis=1)
    below, known = below[:, :-1], below[:, -1:]
    steps = (values[:, :-1] < values[:, 1:]) & (np.minimum(below, known - below) >= FEWEST_ROWS)
    below = np.where(steps, below, np.inf)
    at = np.column_stack([np.abs(below - share * known).argmin(axis=1) for share in DECILES])
    is_edge = steps[each, at] & (np.diff(at, prepend=-1) != 0)
    low, high = np.where(is_edge, [values[each, at], values[each, at + 1]], 0)
    return np.sort(np.where(is_edge, _just_above(low, high - low), np.inf))


def _just_above(values: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The next point of a grid whose step, a power of two, is within the room."""
    step = 2 ** np.floor(np.log2(np.where(room > 0, room, np.abs(values) / 8 + 1e-9)))
    return (np.floor(values / step - SHIFT) + 1 + SHIFT) * step


@dataclass(frozen=True)
class _Weighed:
    weights: np.ndarray  # (columns, 11): in each bin, and last in the gaps
    least: np.ndarray
    most: np.ndarray

    @classmethod
    def of(cls, rows: Rows, positions: list[int], edges: np.ndarray) -> _Weighed:
        width, bins = len(positions), edges.shape[1] + 2
        weights, least, most = np.zeros((width, bins)), *np.full((2, width), np.nan)
        if not isinstance(rows.numbers, np.ndarray):
            stored = rows.numbers[:, positions].tocoo()
            weight = rows.weight[stored.row]
            zeros = np.maximum(rows.weight.sum() - np.bincount(stored.col, weight, width), 0)
            blank = np.flatnonzero(np.bincount(stored.col, minlength=width) < len(rows))
            column, values = np.r_[stored.col, blank], np.r_[stored.data, 0 * blank]
            at = sum(values >= edge[column] for edge in edges.T)
            np.add.at(weights, (column, at), np.r_[weight, zeros[blank]])
            np.fmin.at(least, column, values)
            np.fmax.at(most, column, values)
            return cls(weights, least, most)
        for part in _in_parts(len(rows), width) if len(rows) else ():
            values = np.ascontiguousarray(rows.numbers.T[positions[part]])
            at = np.isnan(values) * np.int8(bins - 1)
            for edge in edges[part].T:
                at += values >= edge[:, None]
            cells = (at + np.arange(len(at))[:, None] * bins).ravel()
            sums = np.bincount(cells, np.tile(rows.weight, len(at)), len(at) * bins)
            weights[part] = sums.reshape(-1, bins)
            least[part], most[part] = np.fmin.reduce(values, 1), np.fmax.reduce(values, 1)
        return cls(weights, least, most)

    def __add__(self, other: _Weighed) -> _Weighed:
        ends = np.fmin(self.least, other.least), np.fmax(self.most, other.most)
        return _Weighed(self.weights + other.weights, *ends)


def _in_parts(n: int, width: int) -> list[slice]:
    size = max(1, CELLS_AT_ONCE // n)
    return [slice(first, first + size) for first in range(0, width, size)]
