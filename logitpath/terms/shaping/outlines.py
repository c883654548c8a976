"""The knots, bands and groups on which a column's shape is then fitted."""

import math
from dataclasses import replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING, Column
from logitpath.params.settings import Scale
from logitpath.rows.block import Rows
from logitpath.rows.moments import level_totals
from logitpath.rows.schema import Schema
from logitpath.terms.curve import Values
from logitpath.terms.kinds.bands import Bands, Groups
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.polyline import Polyline
from logitpath.terms.shaping import merging, points
from logitpath.terms.shaping.sample import Sample
from logitpath.terms.tallies import class_counts, gaps_seen
from logitpath.terms.term import Term

MOST_KNOTS, MOST_SHARED_KNOTS = 32, 128
NARROW_BANDS = 40
MOST_LEVELS = 1000  # that are grouped; rarer ones score as the average
MOST_SIDE_BANDS, MOST_SIDE_LEVELS = 32, 12  # along one side of a pair


class Outlines:
    def __init__(self, schema: Schema, rows: Blocks[Rows], sample: Sample) -> None:
        self.schema, self.rows, self.sample = schema, rows, sample
        numbers = schema.numbers
        self._gaps = dict(
            zip((c.name for c in numbers), gaps_seen(numbers, schema, rows), strict=True)
        )
        self._places = {column.name: at for at, column in enumerate(numbers)}

    def curve(self, column: Column) -> Polyline | None:
        """None where the column has too few values to bend."""
        root = math.sqrt(self.sample.evidence.sum() / (len(self.schema.classes) - 1))
        count = int(np.clip(root / 2, 8, MOST_KNOTS))
        knots = points.knots(self._values(column), count, min(int(root), MOST_SHARED_KNOTS))
        curve = Polyline([column.name], [], [], knots, *self._gaps[column.name])
        return curve if len(knots) > 2 else None

    def bands(self, columns: list[Column], settings: Scale, has_order: bool) -> list[Term]:
        """`has_order`: whether the classes have one, without which nothing can rise or fall."""
        narrow: list[Term] = [self._ranges(c, NARROW_BANDS) for c in columns if c.kind == "number"]
        most = MOST_LEVELS // (1 if has_order else len(self.schema.classes))
        for name, levels in self._levels(columns, most).items():
            narrow.append(Groups([name], [], [], [[level] for level in levels[0]]))
        merged: list[Term] = []
        for term, counts in zip(narrow, class_counts(narrow, self.schema, self.rows), strict=True):
            counts = counts / self.sample.inflation
            if isinstance(term, Bands):
                trend = settings.of(term.label).get("trend")
                way = (trend or "auto") if has_order else None
                own = counts[: len(term.cuts) + 1]
                starts = merging.merged_ranges(own, counts.sum(), way, turns=not trend)
                merged.append(replace(term, cuts=[term.cuts[at - 1] for at in starts[1:]]))
            elif isinstance(term, Groups):
                merged.append(_grouped(term, counts))
        return merged

    def sides(self, names: set[str]) -> dict[str, Term]:
        """Of pairs, in the table's order. They are coarser in a small table."""
        count = int(np.clip(math.sqrt(self.sample.evidence.sum()) / 2, 4, MOST_SIDE_BANDS))
        columns = [column for column in self.schema.columns if column.name in names]
        groups = {
            name: Groups([name], [], [], [[level] for level in common] + [rest] * bool(rest))
            for name, (common, rest) in self._levels(columns, MOST_SIDE_LEVELS - 1).items()
        }
        sides = (groups.get(column.name) or self._ranges(column, count) for column in columns)
        return {side.label: side for side in sides if len(side.names()) > 1}

    def _ranges(self, column: Column, count: int) -> Bands:
        cuts = points.cuts(self._values(column), count)
        return Bands([column.name], [], [], cuts, *self._gaps[column.name])

    def _values(self, column: Column) -> Values:
        return Values.among(
            self.sample.rows.numbers[:, self._places[column.name]], self.sample.cases
        )

    def _levels(self, columns: list[Column], most: int) -> dict[str, tuple[list[str], list[str]]]:
        """Of each category, the commonest levels that a model may name, and the rest of them."""
        found, categories = {}, [column for column in columns if column.kind == "category"]
        totals = level_totals(categories, self.schema, self.rows) if categories else []
        for column, both in zip(categories, totals, strict=True):
            named = Levels.of(column, *both).named
            weight = dict(zip(column.levels, both[0], strict=True))
            common = set(sorted(named, key=weight.__getitem__, reverse=True)[:most])
            found[column.name] = (
                [n for n in named if n in common],
                [n for n in named if n not in common],
            )
        return found


def _grouped(term: Groups, counts: np.ndarray) -> Groups:
    known = [at for at, group in enumerate(term.groups) if group != [MISSING]]
    found = merging.merged_levels(counts[known], counts.sum()) if known else []
    groups = [[term.groups[known[at]][0] for at in group] for group in found]
    return replace(term, groups=groups + [[MISSING]] * (len(known) < len(term.groups)))
