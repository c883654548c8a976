"""Score a file batch by batch: the user's own columns, followed by the model's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from logitpath.errors import UserError
from logitpath.model.inputs import UNSEEN, Inputs, require_columns
from logitpath.model.model import Model
from logitpath.model.reasons import main_reasons
from logitpath.model.review import Review
from logitpath.solver.loss import probabilities
from logitpath.table.expressions import codes_of, numbers_of
from logitpath.table.read import Batch
from logitpath.table.schema import MISSING

# Reasons and drift need every cell of a wide or sparse batch, so they take it in parts.
CELLS_AT_ONCE = 1 << 20


class Scorer:
    """Scores the batches of one input, and keeps count of what the user should be told."""

    def __init__(self, model: Model, source: str, reasons: int = 0, drift: bool = False) -> None:
        self._model, self._source = model, source
        self._reasons = min(reasons, len(model.features))
        self._review = Review(model) if drift else None
        self._rows = 0
        self._unseen = np.zeros(len(model.categories), np.int64)
        self._renamed: dict[str, str] = {}

    def score(self, batch: Batch) -> pl.DataFrame:
        model, inputs = self._model, self._inputs(batch)
        scores = model.scores(inputs)
        shares = probabilities(scores)
        names, predicted = model.probability_names, model.decide(shares)
        added = [pl.Series(*pair) for pair in zip(names, shares.T[-len(names) :], strict=True)]
        added.append(pl.Series("prediction", model.classes).gather(predicted))
        if self._reasons:
            added += self._reason_columns(inputs, scores)
        if self._review:
            for rows, part in self._parts(inputs):
                self._review.add(batch.frame[rows], part, scores[rows])
        self._rows += len(scores)
        self._unseen += (inputs.codes == UNSEEN).sum(axis=0)
        return self._own(batch.frame, [column.name for column in added]).hstack(added)

    def remarks(self) -> Iterator[str]:
        for old, new in self._renamed.items():
            yield f'The file has its own column "{old}", which is written as "{new}".'
        if self._unseen.any():
            yield self._model.describe_unseen(self._unseen)
        if self._review and self._rows:
            yield self._review.report()

    def _inputs(self, batch: Batch) -> Inputs:
        model, frame = self._model, batch.frame
        codes = np.empty((len(frame), len(model.categories)), np.intp, order="F")
        if batch.sparse is not None:
            # LIBSVM leaves out zeros, so every numbered column is there.
            numbered = [f.column.name for f in model.numbers if f.column.name.isdecimal()]
            require_columns(model.columns, numbered, self._source)
            places = [int(name) for name in numbered]
            sparse = batch.sparse.copy()
            sparse.resize(len(frame), max([sparse.shape[1], *(place + 1 for place in places)]))
            return Inputs(sparse[:, places], codes)
        if not self._rows:
            self._check_positions(frame)
        require_columns(model.columns, frame.columns, self._source)
        for j, feature in enumerate(model.categories):
            codes[:, j] = codes_of(frame[feature.column.name], feature.column)
        columns = [feature.column for feature in model.numbers]
        return Inputs(numbers_of(frame, columns, _first_line(batch)), codes)

    def _check_positions(self, frame: pl.DataFrame) -> None:
        """Without a header, leaving out the labels would shift every later column in silence."""
        target = self._model.target
        positions = [str(position + 1) for position in range(frame.width)]
        if frame.columns != positions or target.name not in positions:
            return
        if any(name.isdecimal() and int(name) > int(target.name) for name in self._model.columns):
            labels = replace(target, levels=list(dict.fromkeys([*target.levels, MISSING])))
            if 2 * (codes_of(frame[target.name], labels) == UNSEEN).sum() > len(frame):
                raise UserError(
                    f"{self._source} has no header, so its columns must stand where they did in "
                    f"training, when column {target.name} held the labels. Keep that column, "
                    "even if it is empty."
                )

    def _parts(self, inputs: Inputs) -> Iterator[tuple[slice, Inputs]]:
        cells = (len(self._model.features) + 1) * len(self._model.intercept)
        size = max(1, CELLS_AT_ONCE // cells)
        for first in range(0, max(1, len(inputs.codes)), size):
            rows = slice(first, first + size)
            numbers = inputs.numbers[rows]
            dense = numbers.toarray() if hasattr(numbers, "toarray") else numbers
            yield rows, Inputs(dense, inputs.codes[rows])

    def _reason_columns(self, inputs: Inputs, scores: np.ndarray) -> Iterator[pl.Series]:
        found = [
            main_reasons(self._model.contributions(part), scores[rows], self._reasons)
            for rows, part in self._parts(inputs)
        ]
        columns, moves = map(np.concatenate, zip(*found, strict=True))
        names = pl.Series(self._model.columns)
        for rank in range(self._reasons):
            yield names.gather(columns[:, rank]).alias(f"reason_{rank + 1}")
            yield pl.Series(f"reason_{rank + 1}_log_odds", moves[:, rank])

    def _own(self, frame: pl.DataFrame, added: list[str]) -> pl.DataFrame:
        """The user's columns, with names that leave room for ours."""
        taken = set(frame.columns)
        for name in filter(taken.__contains__, added):
            self._renamed[name] = name
            while self._renamed[name] in taken:
                self._renamed[name] += "_input"
        return frame.rename(self._renamed) if self._renamed else frame


def _first_line(batch: Batch) -> int:
    return int(batch.lines[0]) if len(batch.lines) else 1
