"""What the user should be told of the rows that were scored. Those of two batches add up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from logitpath.batch.drift_report import Observed
from logitpath.blocks import add
from logitpath.columns.inputs import Inputs
from logitpath.columns.values import shown
from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.model.oddities import Oddities, counted

# Fewer could all lie outside the training range by chance, or by the user's choice.
FEWEST_ROWS, FEWEST_VALUES = 20, 10
OTHER_UNITS = 25  # times larger or smaller than in training
RESCALED_SHOWN, FIRST_ROWS = 8, 1000


@dataclass
class Seen:
    rows: int = 0
    footer: int = 0
    # Counts, by column.
    gaps: Any = 0
    outside: Any = 0
    oddities: tuple[Any, Any, Any] = (0, 0, 0)
    observed: Observed = field(default_factory=lambda: ({}, []))
    rejects: list[pl.DataFrame] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    first: np.ndarray | None = None  # numbers of the first rows

    @classmethod
    def of(cls, model: Model, inputs: Inputs) -> "Seen":
        numbers, n = inputs.numbers, len(inputs.codes)
        if not isinstance(numbers, np.ndarray):
            outside, far = (model.ranges.stored_outside(numbers, far) for far in (False, True))
            return cls(n, 0, 0 * far, outside, (0, far, 0))
        gaps, outside = np.isnan(numbers).sum(axis=0), model.ranges.outside(numbers).sum(axis=0)
        oddities = Oddities.of(inputs, model.ranges)
        return cls(n, 0, gaps, outside, oddities, first=numbers[:FIRST_ROWS].copy())

    def __add__(self, other: "Seen") -> "Seen":
        counts = (name for name in vars(self) if name not in ("renamed", "first"))
        sums = {name: add(getattr(self, name), getattr(other, name)) for name in counts}
        first = self.first if self.rows else other.first
        return Seen(**sums, renamed=self.renamed | other.renamed, first=first)

    def check_units(self, model: Model) -> None:
        """Dates have none, and those of new rows are always later than training's."""
        known = (self.rows - self.gaps) * np.array([not c.date_format for c in model.numbers])
        suspect = np.flatnonzero((2 * self.outside > known) & (known >= FEWEST_VALUES))
        if self.rows >= FEWEST_ROWS and len(suspect):
            column, count = model.numbers[suspect[0]], self.outside[suspect[0]]
            ends = model.spreads[column.name].range
            digits = 1 - math.floor(math.log10(ends[1] - ends[0]))
            low, high = (shown(column, round(end, digits)) for end in ends)
            raise UserError(
                f'{count:,} of {self.rows:,} values of "{column.name}" lie outside all that '
                f"training saw, about {low} to {high}. Are they in other units? To score them as "
                "they are, add --extrapolate."
            )

    def remarks(self, model: Model) -> Iterator[str]:
        for old, new in self.renamed.items():
            yield f'The file has its own column "{old}", which is written as "{new}".'
        if self.footer:
            yield f"Rows of totals or notes below the table were left out: {self.footer}."
        oddities = Oddities(*self.oddities)
        yield from map(str, oddities.warnings(model.numbers, model.categories))
        had_none = np.array([not model.spreads[c.name].shares[-1] for c in model.numbers], bool)
        if found := counted(model.numbers, (self.gaps - oddities.runs) * had_none):
            yield f"Gaps where training had none scored as their column's mean: {found}."
        if self.first is not None and (rescaled := [*_rescaled(model, self.first)]):
            first = "; ".join(rescaled[:RESCALED_SHOWN])
            yield f"Check the units, such as 23% against 0.23: {first}."


def _rescaled(model: Model, numbers: np.ndarray) -> Iterator[str]:
    """A few words on each column whose values look to be in other units than in training."""
    for column, values in zip(model.numbers, np.abs(numbers.T), strict=True):
        new, old = values[values > 0], np.abs(model.spreads[column.name].edges)
        if len(new) >= 5 and len(old) >= 5:
            usual, before = (np.sort(each)[len(each) // 2] for each in (new, old))
            if not before / OTHER_UNITS < usual < before * OTHER_UNITS:
                yield f'"{column.name}" is near {usual:.3g} here, but {before:.3g} in training'
