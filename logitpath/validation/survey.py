"""One pass over the file. It keeps sums for drift and, of a labelled row, only a few numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from logitpath.batch.drift import bin_weights, number_weights
from logitpath.batch.outcomes import Outcomes, column_in, outcomes, row_weights
from logitpath.batch.parsing import in_parts, parse
from logitpath.batch.seen import Seen
from logitpath.blocks import add
from logitpath.columns.column import MISSING, Column
from logitpath.columns.inputs import Inputs
from logitpath.columns.series import as_text, each_once
from logitpath.columns.values import level_reader, text_of
from logitpath.errors import UserError, listed, nearest
from logitpath.evaluation.tables import SMALLEST_SUBGROUP
from logitpath.limits import MAX_SUBGROUPS
from logitpath.model.model import SCORE, Model
from logitpath.reading.pieces import Batch
from logitpath.validation.periods import UNDATED, Periods

ROWS_IN_A_PERIOD = 50  # on average; with fewer, periods are widened while two are left


@dataclass(frozen=True)
class Sums:
    """Of one model in one period."""

    rows: int
    weight: float
    predicted: float  # the weighted sum of the last class's probability
    bins: dict[str, np.ndarray]

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(add, vars(self).values(), vars(other).values()))


@dataclass
class Survey:
    """The first model says how labels, weights and groups are read."""

    models: Sequence[Model]
    source: str
    periods: Periods | None = None
    group: str | None = None
    subgroups: dict[str, list[str]] = field(default_factory=dict)  # with the levels seen so far
    unlabelled: int = 0
    _kept: dict[Any, list[np.ndarray]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.seen = [Seen() for _ in self.models]
        self.sums: list[dict[float, Sums]] = [{} for _ in self.models]  # by the period's start

    def add(self, batch: Batch) -> None:
        frame, first = batch.frame, self.models[0]
        weight, times = row_weights(first, frame), np.full(len(frame), UNDATED)
        starts, kept = times, dict[Any, np.ndarray]()
        if self.periods:
            kept["time"] = times = self.periods.read(self._cells(frame, self.periods.name))
            self.periods.make_room(np.r_[self.starts, np.unique(times)])
            self._regroup()
            starts = self.periods.starts(times)
        for at in range(len(self.models)):
            kept[at] = np.concatenate([*self._scored(at, batch, weight, starts)])
        for name in self.subgroups:
            kept["subgroup", name] = self._codes(self._cells(frame, name), name)
        if self.group:
            kept["group"] = self._groups(as_text(self._cells(frame, self.group)))
        if found := outcomes(first, frame, weight):
            self._check_labels(found, batch)
            self.unlabelled += int(np.count_nonzero(weight)) - len(np.unique(found.row))
            kept = {key: values[found.row] for key, values in kept.items()}
            for key, values in (kept | {"label": found.label, "weight": found.weight}).items():
                self._kept.setdefault(key, []).append(values)

    def finish(self) -> None:
        """Widen the periods while they are thin, or while that only makes their names shorter."""
        periods = self.periods
        while periods and periods.can_widen:
            now, wider = periods.count(self.starts), periods.count(self.starts, periods.step + 1)
            if wider < 2 or (wider < now and self.rows >= ROWS_IN_A_PERIOD * now):
                break
            if wider == now and not (periods.column and periods.column.date_format):
                break
            periods.step += 1
            self._regroup()

    @property
    def rows(self) -> int:
        return self.seen[0].rows

    @property
    def starts(self) -> np.ndarray:
        return np.array([*self.sums[0]], float)

    def labelled(self, key: Any) -> np.ndarray:
        """One kind of value of all the labelled rows: a model's scores, by its place, or a name."""
        parts = self._kept.get(key, [np.empty(0)])
        if len(parts) > 1:
            parts[:] = [np.concatenate(parts)]
        return parts[0]

    def total(self, at: int) -> Sums:
        return reduce(add, (self.sums[at][start] for start in sorted(self.sums[at])))

    def size(self, sums: Sums) -> float:
        """How many observations they are of."""
        return sums.weight if self.models[0].weight_kind == "counts" else sums.rows

    def is_enough(self, sums: Sums) -> bool:
        """Fewer rows would tell of single people."""
        return sums.weight > 0 and self.size(sums) >= SMALLEST_SUBGROUP

    def _scored(
        self, at: int, batch: Batch, weight: np.ndarray, starts: np.ndarray
    ) -> Iterator[np.ndarray]:
        model = self.models[at]
        parsed, faults = parse(model, batch, self.source)
        if faults:
            raise UserError(f"Row {abs(batch.lines[min(faults)])}: {faults[min(faults)]}")
        self.seen[at].footer += batch.footer
        for rows, inputs in in_parts(model, parsed, dense=True):
            scores = model.scores(inputs)
            self.seen[at] += Seen.of(model, inputs)
            distinct = np.unique(starts[rows]).tolist()
            for start in distinct:
                own: Any = np.flatnonzero(starts[rows] == start) if distinct[1:] else slice(None)
                part = Inputs(inputs.numbers[own], inputs.codes[own])
                sums = _sums(model, part, scores[own], weight[rows][own])
                self.sums[at] = add(self.sums[at], {start: sums})
            yield scores if model.binary else model.family.log_probabilities(scores)

    def _regroup(self) -> None:
        assert self.periods
        for at, old in enumerate(self.sums):
            starts = self.periods.starts(np.array([*old], float)).tolist()
            moved = ({start: sums} for start, sums in zip(starts, old.values(), strict=True))
            self.sums[at] = reduce(add, moved, {})

    def _cells(self, frame: pl.DataFrame, name: str) -> pl.Series:
        if (cells := column_in(frame, name)) is None:
            hint = nearest(name, frame.columns)
            raise UserError(f'There is no column "{name}" in {self.source}.{hint}')
        return cells

    def _groups(self, texts: pl.Series) -> np.ndarray:
        """A row without a group is one by itself."""
        texts = texts.str.strip_chars().fill_null("")
        alone = np.arange(self.rows - len(texts), self.rows, dtype=np.uint64)
        return np.where((texts == "").to_numpy(), alone, texts.hash().to_numpy())

    def _codes(self, cells: pl.Series, name: str) -> np.ndarray:
        """A column of a model is read by its rules."""
        own = (c for model in self.models for c in model.categories if c.name == name)
        levels, level_of = self.subgroups[name], level_reader(next(own, Column(name, "category")))

        def code_of(cell: Any) -> int:
            if (level := level_of(cell) or MISSING) not in levels:
                levels.append(level)
            if len(levels) > MAX_SUBGROUPS:
                raise UserError(
                    f"A subgroup needs a column of at most {MAX_SUBGROUPS} different values, and "
                    f'"{name}" has more.'
                )
            return levels.index(level)

        return each_once(code_of, cells).astype(np.int8)

    def _check_labels(self, found: Outcomes, batch: Batch) -> None:
        """Left out, a label spelt another way would bias every score."""
        if len(found.strange):
            target, row = self.models[0].target, int(found.strange[0])
            text = text_of(self._cells(batch.frame, target.name)[row])
            raise UserError(
                f'Row {abs(batch.lines[row])}: "{target.name}" holds "{text}", but training had '
                f"only {listed([v for v in target.levels if v != MISSING])}. Write the labels as "
                "they were then, and leave unknown ones empty."
            )


def _sums(model: Model, inputs: Inputs, scores: np.ndarray, weight: np.ndarray) -> Sums:
    bins = bin_weights(model, inputs, weight)
    if SCORE in model.spreads and SCORE not in bins:
        bins[SCORE] = number_weights(model.spreads[SCORE], model.one_score(scores), weight)
    predicted = weight @ model.family.probabilities(scores)[:, -1]
    return Sums(len(weight), weight.sum(), predicted, bins)
