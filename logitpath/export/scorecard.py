"""The model as a table of points: a linear rescaling of its log-odds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logitpath.columns.column import MISSING
from logitpath.errors import UserError, nearest
from logitpath.files import Table
from logitpath.model.features import NumberFeature
from logitpath.model.model import Model

BASE = "(base)"
PER_UNIT = "(per unit)"
UNSEEN = "(any other)"
# Points per unit keep enough digits for values this many standard deviations from the mean.
REACH = 100


@dataclass(frozen=True)
class Scale:
    """`base_score` points mean odds of `base_odds` to 1, and `pdo` more points double them."""

    base_score: float = 600
    base_odds: float = 50
    pdo: float = 20
    odds_of: str | None = None  # None: the positive class.
    decimals: int = 2

    def __post_init__(self) -> None:
        if not (0 < self.base_odds < math.inf and 0 < self.pdo < math.inf):
            raise UserError("The base odds and the points to double the odds must be above 0.")
        if not math.isfinite(self.base_score):
            raise UserError("The base score must be a finite number.")
        if not 0 <= self.decimals <= 15:
            raise UserError("The number of decimals must be from 0 to 15.")


def scorecard(model: Model, scale: Scale) -> Table:
    """`column`, `level` and `points`; with more than two classes, a `class` comes first."""
    per_log_odds = scale.pdo / math.log(2)
    factor = per_log_odds if _scored_class(model, scale) == model.classes[-1] else -per_log_odds
    offset = scale.base_score - (per_log_odds * math.log(scale.base_odds) if model.binary else 0)
    lines = [(BASE, "", offset + factor * model.intercept, scale.decimals)]
    lines += [(c, level, factor * e, scale.decimals + more) for c, level, e, more in _lines(model)]
    rows = [
        (model.classes[k], column, level, round(float(points[k]), decimals) + 0.0)
        for k in range(len(model.intercept))
        for column, level, points, decimals in lines
    ]
    table = dict(zip(("class", "column", "level", "points"), zip(*rows, strict=True), strict=True))
    return {
        name: list(cells) for name, cells in table.items() if name != "class" or not model.binary
    }


def how_to_read(model: Model, scale: Scale) -> str:
    adding = f"Add {BASE} and one line for each column; {PER_UNIT} is multiplied by the value."
    if not model.binary:
        return f"{adding} Each class's probability is in proportion to 2^(total / {scale.pdo:g})."
    return (
        f'{adding} The odds of "{_scored_class(model, scale)}" are {scale.base_odds:g} × '
        f"2^((total − {scale.base_score:g}) / {scale.pdo:g}), and its probability is "
        "odds / (1 + odds)."
    )


def _scored_class(model: Model, scale: Scale) -> str:
    if scale.odds_of is None:
        return model.classes[-1]
    if not model.binary:
        raise UserError("With more than two classes each has its own points: leave out --odds-of.")
    if scale.odds_of not in model.classes:
        raise UserError(
            f'"{scale.odds_of}" is not one of the classes, {" and ".join(model.classes)}.'
            + nearest(scale.odds_of, model.classes)
        )
    return scale.odds_of


def _lines(model: Model) -> Iterator[tuple[str, str, np.ndarray, int]]:
    """Column, level, effect, and how many more decimals its points need."""
    for feature in model.features:
        name = feature.column.name
        if isinstance(feature, NumberFeature):
            largest = abs(feature.mean) + REACH * feature.std
            yield name, PER_UNIT, feature.coef, math.ceil(math.log10(max(largest, 1)))
            yield name, MISSING, feature.missing, 0
        else:
            for level, effect in zip(feature.column.levels, feature.effects, strict=True):
                yield name, level, effect, 0
            yield name, UNSEEN, feature.average, 0
