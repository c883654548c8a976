"""One pass over some rows: the good and the bad in each band, and at each score."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from logitpath.batch.parsing import by_column
from logitpath.blocks import Blocks, joined
from logitpath.columns.inputs import UNSEEN, Inputs
from logitpath.inference.distribution import Distribution
from logitpath.model.bands import Axis, Bands
from logitpath.model.model import Model
from logitpath.model.points import PointScale
from logitpath.model.spreads import DECILES
from logitpath.rows.block import Rows
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.terms.term import FEWEST_ROWS


@dataclass(frozen=True)
class Banding:
    """A term's bands as the pack lists them: a line is cut at its deciles, and a group is one."""

    axes: list[Axis]
    listed: np.ndarray  # for each band of the axes, its place in `names`
    names: list[str]
    points: np.ndarray  # NaN where they vary within the band

    @classmethod
    def of(cls, model: Model, scale: PointScale, prepared: Prepared) -> list["Banding"]:
        found = []
        for term, bands in zip(model.terms, Bands.of(model), strict=True):
            axes = [_at_deciles(axis, prepared) if axis.degree else axis for axis in bands.axes]
            words = []
            for axis in axes:
                groups = term.grid(axis.column.name).groups
                joint = {level: ", ".join(group) for group in groups for level in group}
                words.append([joint.get(band.words, band.words) or "–" for band in axis.bands])
            every = [" & ".join(each) for each in product(*words)]
            place = {name: at for at, name in enumerate(dict.fromkeys(every))}
            listed, points = np.array([place[name] for name in every]), np.full(len(place), np.nan)
            if not any(axis.degree for axis in bands.axes):
                points[listed] = scale.steps(model, bands.effects()[:, 0]) / scale.unit
            found.append(cls(axes, listed, list(place), points))
        return found

    def places(self, cells: dict[str, np.ndarray]) -> np.ndarray:
        places = [axis.places(cells[axis.column.name]) for axis in self.axes]
        return self.listed[np.ravel_multi_index(places, [len(axis.bands) for axis in self.axes])]


def _at_deciles(axis: Axis, prepared: Prepared) -> Axis:
    known = Distribution.of(prepared.training(), axis.column, prepared.schema).known
    cuts = decile_cuts(known.values, known.weights.sum(axis=1))
    # A cut is a value of the table, so a band of a few rows would give theirs away.
    cuts = [cut for cut in cuts if known.cases[known.values >= cut].sum() >= FEWEST_ROWS]
    places = (
        0 if axis.column.date_format else 3 - math.floor(math.log10(np.ptp(cuts or [0]) or 1e-3))
    )
    return replace(axis, cuts=sorted({round(cut, max(places, 0)) for cut in cuts}))


def decile_cuts(values: np.ndarray, weights: np.ndarray) -> list[float]:
    """The first of some rising values above each decile, so that no band is empty."""
    above = np.unique(np.searchsorted(weights.cumsum(), DECILES * weights.sum() - 1e-9) + 1)
    return values[above[above < len(values)]].tolist()


@dataclass(frozen=True)
class Counts:
    """Weights. The bad class is the one that the points do not favour."""

    by_band: list[np.ndarray]  # for each term, (2, bands): the good, and the bad
    scores: np.ndarray  # each different total of points, rising
    by_score: np.ndarray  # (3, scores): the good, the bad, and the bad that the model expects
    products: np.ndarray  # of what each term adds to a row's log-odds, and last of 1

    @classmethod
    def of(
        cls,
        rows: Blocks[Rows],
        schema: Schema,
        model: Model,
        scale: PointScale,
        bandings: list[Banding],
    ) -> "Counts":
        parts = rows.collect(_of_block, schema, model, scale, bandings)
        scores, amounts = joined((part.scores, part.by_score.T) for part in parts)
        by_band = [
            np.sum(own, axis=0) for own in zip(*(part.by_band for part in parts), strict=True)
        ]
        products = np.sum([part.products for part in parts], axis=0)
        return cls(by_band, *_by_score(scores, amounts.T), products)

    @property
    def total(self) -> float:
        return float(self.by_score[:2].sum())

    def between(self, cuts: list[float]) -> np.ndarray:
        """(3, cuts + 1). A score on a cut belongs above it."""
        return _sums(np.searchsorted(cuts, self.scores, "right"), self.by_score, len(cuts) + 1)


def _of_block(
    rows: Rows, schema: Schema, model: Model, scale: PointScale, bandings: list[Banding]
) -> Counts:
    inputs, bad = _inputs_of(rows, schema, model), int(scale.favoured(model) == model.classes[0])
    expected = model.family.probabilities(model.scores(inputs))[:, bad]
    amounts = np.array([rows.label != bad, rows.label == bad, expected]) * rows.weight
    cells = by_column(model, inputs)
    moves = np.c_[model.contributions(inputs)[:, :, 0], np.ones(len(rows))]
    return Counts(
        [_sums(banding.places(cells), amounts[:2], len(banding.names)) for banding in bandings],
        *_by_score(scale.points(model, inputs)[:, 0], amounts),
        (moves.T * rows.weight) @ moves,
    )


def _inputs_of(rows: Rows, schema: Schema, model: Model) -> Inputs:
    """A shipped model has fewer columns and levels than were prepared."""
    numbers = rows.numbers[:, schema.positions(model.numbers)]
    codes = rows.codes[:, schema.positions(model.categories)].astype(np.intp)
    prepared = {column.name: column.levels for column in schema.categories}
    for at, column in enumerate(model.categories):
        own = {level: code for code, level in enumerate(column.levels)}
        recoded = [*(own.get(level, UNSEEN) for level in prepared[column.name]), UNSEEN]
        codes[:, at] = np.take(recoded, codes[:, at])
    return Inputs(numbers.toarray() if schema.sparse else numbers, codes)


def _by_score(scores: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, places = np.unique(scores, return_inverse=True)
    return distinct, _sums(places, amounts, len(distinct))


def _sums(places: np.ndarray, amounts: np.ndarray, size: int) -> np.ndarray:
    return np.array([np.bincount(places, each, size) for each in amounts], float)
