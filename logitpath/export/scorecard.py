"""The model as a table of points."""

from collections.abc import Iterator

import numpy as np

from logitpath.errors import UserError, listed
from logitpath.files import Table
from logitpath.model.bands import Bands
from logitpath.model.model import Model
from logitpath.model.points import PointScale

BASE, PER_UNIT, AT_ZERO = "(base)", "(per unit)", "(at 0)"


def scorecard(model: Model, scale: PointScale) -> Table:
    """`column`, `level` and `points`; where each class has its own, a `class` comes first."""
    lines = [(BASE, "", scale.base(model))]
    for term, bands in zip(model.terms, Bands.of(model), strict=True):
        lines += [(term.label, *line) for line in _lines(model, scale, bands)]
    rows = [
        (model.classes[k], column, level, _plain(float(steps[k]) / scale.unit))
        for k in range(model.family.k)
        for column, level, steps in lines
    ]
    table = dict(zip(("class", "column", "level", "points"), zip(*rows, strict=True), strict=True))
    return {
        key: list(cells) for key, cells in table.items() if key != "class" or model.family.k > 1
    }


def how_to_read(model: Model, scale: PointScale) -> str:
    words = [f"Add {BASE} and one line for each column."]
    if any(axis.degree for bands in Bands.of(model) for axis in bands.axes):
        words.append(
            f"Multiply {PER_UNIT} by the value and round it; to have bands instead, fit with "
            "scale.shape: bins."
        )
    if favoured := scale.favoured(model):
        words.append(
            f'The odds of "{favoured}" are {scale.base_odds:g} × 2^((total − {scale.base_score:g}) '
            f"/ {scale.pdo:g}), and its probability is odds / (1 + odds)."
        )
    else:
        words.append(f"Each class's probability is in proportion to 2^(total / {scale.pdo:g}).")
    if idle := _idle_terms(model, scale):
        words.append(f"Every line of {listed(idle)} is 0; train.choose keeps fewer columns.")
    return " ".join(words)


def _idle_terms(model: Model, scale: PointScale) -> list[str]:
    return [
        term.label
        for term, bands in zip(model.terms, Bands.of(model), strict=True)
        if not any(steps.any() for _, steps in _lines(model, scale, bands))
    ]


def _lines(model: Model, scale: PointScale, bands: Bands) -> Iterator[tuple[str, np.ndarray]]:
    sloping = [axis for axis in bands.axes if axis.degree]
    if sum(axis.degree for axis in sloping) > 1:
        raise UserError(
            f'The effect of "{sloping[0].column.name}" is a curve, which a scorecard cannot list. '
            "Give it the shape bins in scale.terms, and fit again."
        )
    factor = scale.factor(model)
    for each, effect, shifted in zip(bands.each, bands.effects(), bands.effects(1), strict=True):
        words = [band.words for band in each]
        if all(words):
            yield " & ".join(words), scale.steps(model, effect)
            continue
        yield " & ".join(word or PER_UNIT for word in words), factor * (shifted - effect)
        if effect.any():
            yield " & ".join(word or AT_ZERO for word in words), factor * effect


def _plain(points: float) -> float:
    return int(points) if points.is_integer() else points
