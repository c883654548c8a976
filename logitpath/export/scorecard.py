"""The model as a table of points: a linear rescaling of its log-odds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logitpath.columns.column import MISSING
from logitpath.errors import UserError, nearest
from logitpath.files import Table
from logitpath.model.model import Model
from logitpath.terms.kinds.linear import Linear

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
    for term, coef, average in model.parts():
        if isinstance(term, Linear):
            slope = coef[:, 0] * term.slope
            if term.slope:
                largest = abs(term.mean[0]) + REACH * term.std[0]
                yield term.label, PER_UNIT, slope, math.ceil(math.log10(max(largest, 1)))
            yield term.label, MISSING, slope * term.mean[0] + coef[:, -1] * term.indicator, 0
        else:
            effects = [term.effect(*each).data for each in zip(coef, average, strict=True)]
            for level in next(c.levels for c in model.categories if c.name == term.label):
                yield term.label, level, np.array([each[1][level] for each in effects]), 0
            yield term.label, UNSEEN, np.array([each[2] for each in effects]), 0
