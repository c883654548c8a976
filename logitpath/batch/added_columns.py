"""One batch with the model's columns after the user's own, and what was in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from logitpath.batch.drift_report import observe
from logitpath.batch.parsing import in_parts, parse
from logitpath.batch.reasons import Reasons
from logitpath.batch.seen import Seen
from logitpath.columns.inputs import Inputs
from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.model.points import PointScale
from logitpath.reading.pieces import Batch


@dataclass(frozen=True)
class AddedColumns:
    model: Model
    source: str  # the table, for messages
    reasons: int = 0
    points: PointScale | None = None
    drift: bool = False
    rejects: bool = False  # whether to set an unreadable row aside, rather than stop
    reasons_for: int | None = None  # a class; None for each row's prediction

    def to(self, batch: Batch) -> Iterator[tuple[pl.DataFrame, Seen]]:
        """In parts, of which there is at least one."""
        (inputs, faults), frame = parse(self.model, batch, self.source), batch.frame
        seen = Seen(footer=batch.footer)
        if self.rejects:
            bad = np.array(sorted(faults), np.intp)
            why = pl.Series("reason", [faults[row] for row in bad], pl.String)
            lines = pl.Series("row", np.abs(batch.lines[bad]))
            seen.rejects = [_beside(frame[bad], [lines, why], {})]
            if faults:
                good = np.delete(np.arange(len(frame)), bad)
                frame, inputs = frame[good], Inputs(inputs.numbers[good], inputs.codes[good])
        elif faults:
            row, cure = min(faults), "To score the other rows, add --rejects FILE."
            raise UserError(f"Row {abs(batch.lines[row])}: {faults[row]} {cure}")
        for rows, part in in_parts(
            self.model, inputs, bool(self.reasons or self.points or self.drift)
        ):
            scored, found = self._scored(frame[rows], part)
            yield scored, found + seen
            seen = Seen()

    def _scored(self, frame: pl.DataFrame, inputs: Inputs) -> tuple[pl.DataFrame, Seen]:
        model, names = self.model, self.model.probability_names
        scores, seen = model.scores(inputs), Seen.of(model, inputs)
        shares = model.family.probabilities(scores)
        predicted = model.decide(shares)
        added = [*map(pl.Series, names, shares.T[-len(names) :])]
        added.append(pl.Series("prediction", model.classes).gather(predicted))
        if scale := self.points:
            points = map(pl.Series, scale.names(model), scale.points(model, inputs).T)
            added += (each if scale.decimals else each.cast(int, strict=False) for each in points)
        if self.reasons:
            own = self.reasons_for
            classes = predicted if own is None else np.full(len(predicted), own)
            added += self._reasons.columns(inputs, scores, classes)
        if self.drift:
            seen.observed = observe(model, frame, inputs, scores)
        return _beside(frame, added, seen.renamed), seen

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.model, self.reasons)


def _beside(frame: pl.DataFrame, added: list[pl.Series], renamed: dict[str, str]) -> pl.DataFrame:
    """The user's columns, with names that leave room for ours, and then ours."""
    taken = set(frame.columns)
    for name in (column.name for column in added if column.name in taken):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += "_input"
    return (frame.rename(renamed) if renamed else frame).hstack(added)
