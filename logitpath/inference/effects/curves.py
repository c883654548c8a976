"""Each column's effect on a grid, with a band and the share of the rows at each point."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from logitpath.files import Table, table_of
from logitpath.inference.effects.contrasts import Contrasts
from logitpath.inference.effects.ratios import given_points
from logitpath.inference.effects.study import Study
from logitpath.terms.term import Term

POINTS = 41
MOST_LEVELS = 12


def curve_table(study: Study, terms: list[Term]) -> Table:
    """Effects are log-odds against the base. A pair has a line for some values of one column."""
    return table_of(row for term in terms for row in _rows(study, term))


def _rows(study: Study, term: Term) -> Iterator[dict[str, Any]]:
    # A number runs along the axis if there is one, and otherwise the column with more levels.
    own, *other = sorted(
        map(study.contrasts, term.columns), key=lambda c: (c.shape == "levels", -len(c.points))
    )
    has_levels = own.shape == "levels"
    points = given_points(study, own.column.name, MOST_LEVELS) if has_levels else []
    x, shares = ([], []) if has_levels else grid(own)
    points = points + ([] if other else own.gaps)
    total = own.distribution.weights.sum()
    shares = [*shares, *(own.distribution.weights[point.members].sum() / total for point in points)]
    values = np.array([*x, *(point.value for point in points)])
    levels = [""] * len(x) + [point.name for point in points]
    by = other[0].column.name if other else ""
    centre = np.nan_to_num(shares) * (np.arange(len(values)) < len(x)) if x and not other else None
    for given in given_points(study, by) if other else [None]:
        held = {by: given.value} if given else {}
        change = study.fitted.band(
            {own.column.name: values} | held, centre, bool(study.schema.time)
        )
        for equation, of_class in study.classes.items():
            for at, level in enumerate(levels):
                yield ({"class": of_class} if of_class else {}) | {
                    "term": term.label,
                    "column": own.column.name,
                    "x": np.nan if level else values[at],
                    "is_date": bool(own.column.date_format),
                    "level": level,
                    "by": by,
                    "by_level": given.name if given else "",
                    "share": shares[at],
                    "log_odds": change.log_odds[equation, at],
                    "low": change.low[equation, at],
                    "high": change.high[equation, at],
                }


def grid(own: Contrasts) -> tuple[list[float], list[float]]:
    """Even steps, which carry the shares; and the points at which the effect jumps or bends."""
    known, (low, high) = own.distribution.known, own.ends
    unit = (high - low) / (POINTS - 1)
    if not (known.values % 1).any():  # Steps of a fraction would hold uneven shares.
        low, high, unit = np.floor(low), np.ceil(high), np.ceil(unit)
    even = low + unit * np.arange(max(round((high - low) / unit), 1) + 1)
    place = np.floor((known.values - low) / unit + 0.5)
    inside = (place >= 0) & (place < len(even))
    weights = np.bincount(place[inside].astype(int), known.weights[inside].sum(axis=1), len(even))
    bends = [*own.cuts, *(cut - unit * 1e-6 for cut in own.cuts), own.base.value]
    bends += own.term.grid(own.column.name).knots
    shares = {x: np.nan for x in bends if low <= x <= even[-1]}
    shares |= dict(zip(even.tolist(), weights / own.distribution.weights.sum(), strict=True))
    return sorted(shares), [shares[x] for x in sorted(shares)]
