"""Score a file batch by batch: the user's own columns, followed by the model's."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from logitpath.batch.drift import rescaled_columns
from logitpath.batch.drift_report import Observed, Review
from logitpath.batch.parsing import parse
from logitpath.batch.reasons import main_reasons
from logitpath.blocks import add
from logitpath.columns.inputs import UNSEEN, Inputs
from logitpath.errors import UserError
from logitpath.model.model import Model, tally
from logitpath.reading.read import Batch

# A batch is small as text, but each of its cells has an effect on every class.
CELLS_AT_ONCE = 1 << 22
RESCALED_SHOWN = 8


@dataclass
class Seen:
    """What the user should be told of the rows that were scored."""

    rows: int
    gaps: np.ndarray  # in each number column
    unseen: np.ndarray  # in each category
    renamed: dict[str, str] = field(default_factory=dict)
    observed: Observed = field(default_factory=lambda: ({}, []))
    rescaled: dict[str, str] = field(default_factory=dict)
    footer: int = 0

    def __add__(self, other: "Seen") -> "Seen":
        counts = self.rows + other.rows, self.gaps + other.gaps, self.unseen + other.unseen
        observed = add(self.observed, other.observed)
        rescaled, footer = other.rescaled | self.rescaled, self.footer + other.footer
        return Seen(*counts, self.renamed | other.renamed, observed, rescaled, footer)


class Scorer:
    """Scores the batches of one input, and keeps count of what the user should be told."""

    def __init__(self, model: Model, source: str, reasons: int = 0, drift: bool = False) -> None:
        self._model, self._source = model, source
        self._reasons = min(reasons, len(model.terms))
        self._review = Review(model) if drift else None
        self._names = pl.Series([term.label for term in model.terms])
        self.seen = Seen(0, np.zeros(len(model.numbers), int), np.zeros(len(model.categories), int))

    def score(self, batch: Batch) -> Iterator[pl.DataFrame]:
        parsed, faults = parse(self._model, batch, self._source)
        for row, fault in faults.items():
            raise UserError(f"Row {batch.lines[row]}: {fault}")
        self.seen.footer += batch.footer
        for rows, inputs in self._parts(parsed):
            yield self._scored(batch.frame[rows], inputs)

    def remarks(self) -> Iterator[str]:
        for old, new in self.seen.renamed.items():
            yield f'The file has its own column "{old}", which is written as "{new}".'
        if self.seen.footer:
            yield f"Rows of totals or notes below the table were left out: {self.seen.footer}."
        if self.seen.unseen.any():
            yield self._model.describe_unseen(self.seen.unseen)
        gaps = zip(self._model.numbers, self.seen.gaps.tolist(), strict=True)
        if odd := [
            (f, count) for f, count in gaps if count and not self._model.spreads[f.name].shares[-1]
        ]:
            yield f"Gaps where training had none scored as their column's mean: {tally(odd)}."
        if self.seen.rescaled:
            yield (
                "Check the units, such as 23% against 0.23: "
                f"{'; '.join(list(self.seen.rescaled.values())[:RESCALED_SHOWN])}."
            )
        if self._review and self.seen.rows:
            yield self._review.report(self.seen.rows, self.seen.observed)

    def _parts(self, inputs: Inputs) -> Iterator[tuple[slice, Inputs]]:
        """Sparse rows stay sparse, unless reasons or drift need their every cell."""
        sparse = not isinstance(inputs.numbers, np.ndarray)
        dense = bool(self._reasons or self._review or not sparse)
        cells = (len(self._model.terms) * dense + 1) * len(self._model.classes)
        size = max(1, CELLS_AT_ONCE // cells)
        for first in range(0, max(1, len(inputs.codes)), size):
            rows = slice(first, first + size)
            numbers: Any = inputs.numbers[rows]
            yield (
                rows,
                Inputs(numbers.toarray() if sparse and dense else numbers, inputs.codes[rows]),
            )

    def _scored(self, frame: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
        model, names = self._model, self._model.probability_names
        scores = model.scores(inputs)
        shares = model.family.probabilities(scores)
        added = [pl.Series(*pair) for pair in zip(names, shares.T[-len(names) :], strict=True)]
        added.append(pl.Series("prediction", model.classes).gather(model.decide(shares)))
        if self._reasons:
            columns, moves = main_reasons(model.contributions(inputs), scores, self._reasons)
            for rank in range(self._reasons):
                added.append(self._names.gather(columns[:, rank]).alias(f"reason_{rank + 1}"))
                added.append(pl.Series(f"reason_{rank + 1}_log_odds", moves[:, rank]))
        if self._review:
            observed = self._review.observe(frame, inputs, scores)
            self.seen.observed = add(self.seen.observed, observed)
        if isinstance(inputs.numbers, np.ndarray):
            self.seen.gaps += np.isnan(inputs.numbers).sum(axis=0)
            if not self.seen.rows:
                self.seen.rescaled = rescaled_columns(model, inputs.numbers)
        self.seen.rows += len(scores)
        self.seen.unseen += (inputs.codes == UNSEEN).sum(axis=0)
        return self._own(frame, [column.name for column in added]).hstack(added)

    def _own(self, frame: pl.DataFrame, added: list[str]) -> pl.DataFrame:
        """The user's columns, with names that leave room for ours."""
        taken, renamed = set(frame.columns), self.seen.renamed
        for name in filter(taken.__contains__, added):
            renamed[name] = name
            while renamed[name] in taken:
                renamed[name] += "_input"
        return frame.rename(renamed) if renamed else frame
