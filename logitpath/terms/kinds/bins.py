"""Bands at the user's cuts. Each is compared with the first or, under a trend, the one below."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from logitpath.columns.values import number_text
from logitpath.terms.expression import ONE
from logitpath.terms.kinds.bands import Bands
from logitpath.terms.tallies import class_counts, gaps_seen
from logitpath.terms.term import AVERAGE, NOTHING, Entry, one_way

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.columns.column import Column
    from logitpath.params.settings import Scale
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema


@dataclass
class Bins(Bands):
    trend: str | None

    @classmethod
    def learn(
        cls, columns: list[Column], schema: Schema, rows: Blocks[Rows], settings: Scale
    ) -> list[Bins]:
        terms = []
        for column, seen in zip(columns, gaps_seen(columns, schema, rows), strict=True):
            own = settings.of(column.name)
            bands, trend = Bands([column.name], [], [], own["cuts"], *seen), own.get("trend")
            if trend == "auto":
                counts = class_counts([bands], schema, rows)[0][: len(bands.cuts) + 1]
                excess = counts - np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1e-9)
                together = np.arange(len(counts)) @ excess @ np.arange(counts.shape[1])
                trend = "up" if together >= 0 else "down"
            terms.append(cls(**vars(bands), trend=trend))
        return terms

    def names(self) -> list[str]:
        steps = [f"{self.label}≥{number_text(cut)}" for cut in self.cuts]
        return (steps if self.trend else self.range_names()[1:]) + self.gap_names()

    def entries(self) -> list[Entry]:
        count = len(self.cuts)
        gaps = self.gap_slots(count, AVERAGE)
        if not self.trend:
            return [Entry(ONE, [NOTHING, *range(count), *gaps], self.key())]
        steps = [[NOTHING] * (at + 1) + [at] * (count - at) for at in range(count)]
        rests = [gaps] + [[NOTHING] * len(gaps)] * (count - 1)
        return [Entry(ONE, a + b, self.key()) for a, b in zip(steps, rests, strict=True)]

    def bounds(self, trend: str) -> tuple[list[float], list[float]]:
        is_step = [True] * len(self.cuts) + [False] * len(self.gap_names())
        return one_way(self.trend or trend, is_step)
