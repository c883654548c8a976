"""The rows that shapes are learnt from: all of them or, of a large table, a fixed sample."""

from dataclasses import dataclass, replace

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.rows.block import Rows, scrambled
from logitpath.rows.schema import Schema

MOST_ROWS, MOST_CELLS = 100_000, 20_000_000
MOST_BANDED_ROWS = 300_000  # Bands alone cost about a third as much a row.


@dataclass(frozen=True)
class Sample:
    rows: Rows  # weighted to stand for all the training rows
    cases: np.ndarray  # how many observations each row is
    evidence: np.ndarray  # its weight in a likelihood
    inflation: float  # of variances, by groups or sampling weights: the design effect

    @classmethod
    def of(cls, schema: Schema, rows: Blocks[Rows], ordered: bool, only_bands: bool) -> "Sample":
        """A rare class is kept whole, which moves only an unordered model's intercepts."""
        counts = rows.sum(_rows_by_class, len(schema.classes))
        most = min(MOST_BANDED_ROWS if only_bands else MOST_ROWS, MOST_CELLS / len(schema.columns))
        crowds = np.full(len(counts), counts.sum()) if ordered else counts * len(counts)
        shares = most / np.maximum(crowds if counts.sum() > most else 0 * crowds, most)
        drawn = Rows(*joined(rows.collect(_drawn, shares)))
        if drawn.position is not None:  # so that how the rows lie in blocks changes nothing
            drawn = drawn.take(np.lexsort([drawn.label, drawn.position]))
        inflation = _design_effect(drawn, schema.weight_kind)
        whole = replace(
            drawn,
            numbers=np.asfortranarray(drawn.numbers),
            weight=drawn.weight / shares[drawn.label],
        )
        return cls(whole, drawn.cases(schema.weight_kind), drawn.weight / inflation, inflation)


def _rows_by_class(rows: Rows, n_classes: int) -> np.ndarray:
    return np.bincount(rows.label, minlength=n_classes)


def _drawn(rows: Rows, shares: np.ndarray) -> list[np.ndarray | None]:
    lots = scrambled(np.arange(len(rows)) if rows.position is None else rows.position) / 2.0**64
    return list(vars(rows.where((lots <= shares[rows.label]) & (rows.weight > 0))).values())


def _design_effect(rows: Rows, weight_kind: str | None) -> float:
    """Rows of one group repeat each other's evidence, and unequal sampling weights waste some."""
    if rows.group is None and weight_kind != "sampling":
        return 1.0
    unit = np.arange(len(rows)) if rows.group is None else rows.group
    unit, clustered, independent = np.unique(unit, return_inverse=True)[1], 0.0, 0.0
    for label in np.unique(rows.label):
        residual = (rows.label == label) - np.average(rows.label == label, weights=rows.weight)
        clustered += (np.bincount(unit, rows.weight * residual) ** 2).sum()
        independent += rows.weight @ residual**2
    return max(1.0, clustered / independent) if independent else 1.0
