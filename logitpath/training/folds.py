"""Training rows with their folds. A fold's own training rows have folds again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.rows.block import Rows, scrambled
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema

DEALT_FOLDS = 5


@dataclass(frozen=True)
class Folded:
    schema: Schema
    rows: Blocks[Rows]
    folds: tuple[int, ...]
    timed: bool  # whether a fold is fitted on the earlier ones alone

    @classmethod
    def of(cls, prepared: Prepared) -> "Folded":
        schema = prepared.schema
        return cls(schema, prepared.training(), tuple(range(schema.folds)), bool(schema.time))

    def without(self, fold: int) -> "Folded":
        """The rows that one fold is fitted on."""
        folds = tuple(f for f in self.folds if f < fold or (f > fold and not self.timed))
        return replace(self.map(_fitted_for, fold, self.timed), folds=folds)

    def held_out(self, fold: int) -> Blocks[Rows]:
        return self.rows.map(Rows.in_fold, fold)

    def for_choosing(self) -> "Folded":
        """Choosing needs two folds, which the rows of a fold may no longer have."""
        if len(self.folds) >= 2:
            return self
        for by_group in (True, False):  # The groups too may be too few.
            rows = self.rows.map(_dealt, by_group)
            if len(folds := np.flatnonzero(rows.sum(_fold_sizes))) >= 2:
                break
        return Folded(self.schema, rows, tuple(folds.tolist()), timed=False)

    def map(self, function: Callable[..., Rows], *args: Any) -> "Folded":
        return replace(self, rows=self.rows.map(function, *args))


def _fitted_for(rows: Rows, fold: int, timed: bool) -> Rows:
    return rows.where(rows.fold < fold if timed else rows.fold != fold)


def _dealt(rows: Rows, by_group: bool) -> Rows:
    unit = np.asarray(rows.group if by_group and rows.group is not None else rows.position)
    return replace(rows, fold=(scrambled(unit) % np.uint64(DEALT_FOLDS)).astype(np.int8))


def _fold_sizes(rows: Rows) -> np.ndarray:
    return np.bincount(rows.fold, minlength=DEALT_FOLDS)
