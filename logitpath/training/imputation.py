"""Multiple imputation by chained equations, with predictive mean matching.

In turn, each column with gaps is regressed on all the others and on the class. A gap takes the
value of one of the rows whose prediction is nearest its own, which is made with coefficients drawn
from their posterior. So filled values are real ones, and vary as much as is unknown.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from logitpath.blocks import Blocks, Remade, joined
from logitpath.errors import UserError
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.training.gaps import gap_cells

# The first rounds only bring the columns into line, for which normal draws do, at less cost.
ROUGH_ROUNDS, MATCHED_ROUNDS = 4, 4
DONORS = 5
RIDGE = 1e-5  # of each predictor's sum of squares, so that repeated columns do no harm
COMMONEST_LEVELS = 20  # of a category; the others share the last indicator
MOST_PREDICTORS, MOST_CELLS = 1000, 100_000_000


class _Gappy(NamedTuple):
    """One column with gaps."""

    at: int  # among the numbers and then the categories
    own: slice  # among the predictors
    absent: np.ndarray  # rows
    known: np.ndarray


def imputed(blocks: Blocks[Rows], schema: Schema, times: int, seed: int) -> list[Blocks[Rows]]:
    cells = blocks.sum(Rows.count_cases, schema.weight_kind) * len(schema.columns)
    if cells > MOST_CELLS or len(schema.columns) > MOST_PREDICTORS:
        raise UserError(
            f"train.gaps impute takes at most {MOST_PREDICTORS:,} columns and {MOST_CELLS:,} "
            "cells. Set it to complete or indicator."
        )
    rows = Rows(*joined(vars(block).values() for block in blocks.collect(_as_cases, schema)))
    gaps = gap_cells(rows, schema)
    parts = [_scaled(values) for values in rows.numbers.T]
    parts += map(_indicators, rows.codes.T, gaps.T[len(parts) :])
    ends = np.cumsum([0, *(part.shape[1] for part in parts)])
    gappy = [
        _Gappy(at, slice(*ends[at : at + 2]), *map(np.flatnonzero, (gaps[:, at], ~gaps[:, at])))
        for at in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)).tolist()
    ]
    predictors = np.hstack([*parts, _indicators(rows.label), _scaled(np.log(rows.weight))])
    predictors = np.column_stack([predictors, np.ones(len(rows))])
    chains = Blocks(np.random.default_rng(seed).spawn(times)).collect(_chain, predictors, gappy)
    first, *others = (Remade([donors], partial(_filled, rows, gappy)) for donors in chains)
    return [first.kept(), *others]  # or each would hold a copy of the table, and of its design


def _as_cases(rows: Rows, schema: Schema) -> Rows:
    """Each case that a row counts has a gap of its own to fill."""
    if schema.weight_kind != "counts":
        return rows
    each = rows.take(np.repeat(np.arange(len(rows)), rows.weight.astype(int)))
    return replace(each, weight=np.ones(len(each)))


def _scaled(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        return np.empty((len(values), 0))
    return np.nan_to_num((values - known.mean()) / known.std())[:, None]


def _indicators(codes: np.ndarray, gaps: np.ndarray | bool = False) -> np.ndarray:
    """Of each level but the commonest."""
    known = np.ones(len(codes)) - gaps
    rank = np.argsort(np.argsort(-np.bincount(codes, known), kind="stable"))[codes]
    rank = np.minimum(rank, COMMONEST_LEVELS) * known
    return (rank[:, None] == np.arange(1, rank.max() + 1)) * 1.0


def _chain(random: np.random.Generator, start: np.ndarray, gappy: list[_Gappy]) -> list[np.ndarray]:
    """For each column, the rows whose values fill its gaps."""
    X, donors = start.copy(), [random.choice(each.known, len(each.absent)) for each in gappy]
    for each, chosen in zip(gappy, donors, strict=True):
        X[each.absent, each.own] = X[chosen, each.own]
    products = X.T @ X
    for matching in [False] * ROUGH_ROUNDS + [True] * MATCHED_ROUNDS if gappy[1:] else [True]:
        for at, each in enumerate(gappy):
            if each.own.start == each.own.stop:
                continue
            to_fill = X[each.absent]
            products -= to_fill.T @ to_fill
            best, drawn, noise = _regression(products, each, random)
            values = to_fill @ drawn
            if matching:
                donors[at] = each.known[_matches((X @ best)[each.known], values, random)]
                values = X[donors[at], each.own]
            else:
                values += noise * random.normal(size=values.shape)
            X[each.absent, each.own] = to_fill[:, each.own] = values
            products += to_fill.T @ to_fill
    return donors


def _regression(
    products: np.ndarray, column: _Gappy, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One column's own predictors from the rest: least squares, a draw, and the drawn noise."""
    gram, crossed = products.copy(), products[:, column.own].copy()
    gram[column.own] = gram[:, column.own] = crossed[column.own] = 0
    is_used = gram.diagonal() > RIDGE
    np.fill_diagonal(gram, np.where(is_used, gram.diagonal() * (1 + RIDGE), 1))
    root = np.linalg.inv(np.linalg.cholesky(gram)).T * is_used[:, None]
    best = root @ (root.T @ crossed)
    left = np.maximum(products.diagonal()[column.own] - (best * crossed).sum(axis=0), 0)
    freedom = max(len(column.known) - is_used.sum(), 1)
    noise = np.sqrt(left / random.chisquare(freedom, len(left)))
    return best, best + root @ random.normal(size=best.shape) * noise, noise


def _matches(known: np.ndarray, wanted: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each wanted prediction, one of the nearest known ones."""
    # Among many equal predictions, the jitter lets every row be a donor.
    known = known + random.uniform(-1e-7, 1e-7, known.shape)
    rank = random.integers(min(DONORS, len(known)), size=len(wanted))
    if known.shape[1] > 1:
        from scipy.spatial import KDTree

        nearest = KDTree(known).query(wanted, np.arange(1, DONORS + 1))[1]
        nearest = nearest[np.arange(len(wanted)), rank]
    else:
        order = np.argsort(known[:, 0])
        rising, size = known[order, 0], min(DONORS, len(known))
        # The nearest are a run, which moves on where its first and the next beyond are as near.
        first = np.searchsorted(rising[:-size] + rising[size:], 2 * wanted[:, 0])
        nearest = order[first + rank]
    return nearest


def _filled(rows: Rows, gappy: list[_Gappy], donors: list[np.ndarray]) -> Rows:
    numbers, codes = rows.numbers.copy(), rows.codes.copy()
    for each, chosen in zip(gappy, donors, strict=True):
        width = numbers.shape[1]
        column = numbers[:, each.at] if each.at < width else codes[:, each.at - width]
        column[each.absent] = column[chosen]
    return replace(rows, numbers=numbers, codes=codes)
