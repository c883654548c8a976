"""The model as scales of points, whose total gives back its probability.

A row of the table is a mark on one scale. The last scales are of the target: there `points` is
the total, and `value` the probability of the class in `level` or a higher one.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from logitpath.files import Table, table_of
from logitpath.inference.distribution import Distribution
from logitpath.inference.effects.contrasts import Contrasts, inputs_of
from logitpath.inference.effects.study import Study
from logitpath.model.model import Part
from logitpath.record import Record
from logitpath.terms.basis import Basis

MOST_COLUMNS, MOST_LEVELS, MOST_SCALES = 15, 20, 30  # More would not fit a page.
MOST_GIVEN = 5  # values of a number, on which a pair's other column gets a scale each
LONGEST = 100  # points
FINEST = 4  # the `roundness` of a mark that only traces a curve
# The probabilities to mark, by roundness; each also stands for 1 − itself.
LADDER = (
    (0.5, 0.1, 0.01, 0.001, 0.0001),
    (0.3, 0.05, 0.005, 0.0005),
    (0.4, 0.2, 0.02, 0.002, 0.0002),
    (0.45, 0.35, 0.25, 0.15, 0.07, 0.03, 0.007, 0.003),
)


class Mark(NamedTuple):
    name: str
    value: float
    roundness: float = math.nan  # from 0; a level, a band or a gap has none


def nomogram_table(study: Study, record: Record) -> Table:
    """Empty unless the model has one equation and is small enough to draw."""
    model, offset = study.trained.model, study.trained.model.basis.offset
    parts = [part for part in model.parts() if part.coef.any()]
    parts += [Part(offset, np.ones((1, 1)), np.array(offset.mean))] if offset else []
    names = {name for part in parts for name in part.term.columns}
    if len(model.coef) > 1 or not names:
        return {}
    levels = (len(part.term.mean) for part in parts if len(part.term.columns) == 1)
    groups = []
    if len(names) <= MOST_COLUMNS and max(levels, default=0) <= MOST_LEVELS:
        groups = [list(_scales(study, group)) for group in _grouped(parts, list(study.columns))]
    if not 0 < sum(map(len, groups)) <= MOST_SCALES:
        record.note("no_nomogram", columns=MOST_COLUMNS, levels=MOST_LEVELS, scales=MOST_SCALES)
        return {}
    effects = [np.concatenate([effect for *_, effect in group]) for group in groups]
    if not (widest := max(map(np.ptp, effects))):
        return {}
    factor, rows = LONGEST / widest, []
    for group, own in zip(groups, effects, strict=True):
        for about, marks, effect in group:
            rows += _rows("column", about, marks, (effect - own.min()) * factor)
    highest, lowest = sum(map(np.ptp, effects)), sum(map(np.min, effects))
    for name, intercept in zip(model.classes[1:], model.intercept + lowest, strict=True):
        marks, log_odds = _probabilities(name, intercept, intercept + highest)
        about = {"term": model.target.name, "column": model.target.name, "by": "", "by_level": ""}
        rows += _rows("probability", about, marks, (log_odds - intercept) * factor)
    return table_of(rows)


def _rows(kind: str, about: dict[str, str], marks: list[Mark], points: Any) -> list[dict[str, Any]]:
    return [
        {"kind": kind, **about, "level": mark.name}
        | {"value": math.nan if math.isnan(mark.roundness) else mark.value}
        | {"roundness": mark.roundness, "points": own}
        for mark, own in zip(marks, points.tolist(), strict=True)
    ]


def _grouped(parts: list[Part], order: list[str]) -> list[list[Part]]:
    """A column's own term joins its first pair, as in rms; but a learnt pair has its own bands."""
    alone = {part.term.label: part for part in parts if len(part.term.columns) == 1}
    groups = [
        [part, *(alone.pop(n) for n in part.term.columns if n in alone and not part.term.learnt)]
        for part in parts
        if len(part.term.columns) > 1
    ]
    groups = [[part] for part in alone.values()] + groups
    return sorted(groups, key=lambda group: min(map(order.index, group[0].term.columns)))


def _scales(study: Study, group: list[Part]) -> Iterator[tuple[dict, list[Mark], np.ndarray]]:
    """One for a column; for a pair, one for each of some values of its plainer column."""
    term = group[0].term
    found = [(name, _marks(_contrasts(study, group[0], name))) for name in term.columns]
    (name, marks), *other = sorted(found, key=lambda both: -len(both[1]))
    basis = Basis([study.columns[name] for name in term.columns], [part.term for part in group])
    coef, averages = np.hstack([p.coef for p in group]), np.array([p.average for p in group])
    by = other[0][0] if other else ""
    for given in _few(other[0][1]) if other else [Mark("", 0)]:
        values = {by: given.value, name: np.array([mark.value for mark in marks])}
        effect = basis.added(inputs_of(basis.columns, values), basis.effects(coef, averages))
        about = {"term": term.label, "column": name, "by": by, "by_level": given.name}
        yield about, marks, effect[:, 0]


def _contrasts(study: Study, part: Part, name: str) -> Contrasts:
    term: Any = part.term
    if name == study.schema.offset:
        column = study.columns[name]
        return Contrasts(column, term, Distribution.of(study.rows, column, study.schema), False)
    if len(term.columns) == 1 or not term.learnt:
        return replace(study.contrasts(name), side=None)  # Its pair has a scale of its own.
    factor = term.of.factors[term.columns.index(name)]
    alone = replace(factor, mean=[0.0] * len(factor.names()))
    return replace(study.contrasts(name), term=alone, side=None)


def _marks(own: Contrasts) -> list[Mark]:
    gaps = [Mark(point.name, point.value) for point in own.gaps]
    if own.shape == "levels":
        return [Mark(point.name, point.value) for point in own.points] + gaps
    if own.shape == "bands":
        return [Mark(band.words.replace(" to ", "–"), band.example) for band in own.bands] + gaps
    values, reach = own.distribution.known.values, np.ptp(own.ends)
    # One wild value must not squeeze all the others into a corner.
    low, high = max(values[0], own.ends[0] - reach), min(values[-1], own.ends[1] + reach)
    found = _by_ratios(low, high) if own.shape == "log" and high > 10 * low else {}
    found = found or _by_steps(low, high, positive=own.shape == "log")
    if own.column.date_format or not (values % 1).any():
        found = {value: roundness for value, roundness in found.items() if value % 1 == 0}
    return [Mark(own.text(value), value, found[value]) for value in sorted(found)] + gaps


def _by_steps(low: float, high: float, positive: bool) -> dict[float, int]:
    """Round values that cover the range, each with its roundness."""
    power = math.floor(math.log10(high - low))
    unit, outer = 10.0**power / 20, 10 if high - low >= 5 * 10.0**power else 4
    first, last = math.floor(low / unit / outer) * outer, math.ceil(high / unit / outer) * outer
    first = max(math.floor(low / unit), 1) if positive and first <= 0 else first
    return {
        round(at * unit, 2 - power): sum(at % every > 0 for every in (100, 20, 10, 2))
        for at in range(first, last + 1)
    }


def _by_ratios(low: float, high: float) -> dict[float, int]:
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 1)
    found = {
        float(f"{digits}e{power}"): {10: 0, 20: 1, 50: 1}.get(digits, FINEST if digits % 10 else 2)
        for power in powers
        for digits in range(10, 100, 2)
    }
    ends = [value for value, roundness in found.items() if roundness < FINEST]
    first, last = max(v for v in ends if v <= low), min(v for v in ends if v >= high)
    return {value: roundness for value, roundness in found.items() if first <= value <= last}


def _few(marks: list[Mark]) -> list[Mark]:
    """Every level; of a number, both ends and some round values between them."""
    named = [mark for mark in marks if math.isnan(mark.roundness)]
    if not (numbers := [mark for mark in marks if not math.isnan(mark.roundness)]):
        return named
    inner = np.array_split(np.arange(len(numbers)), 2 * (MOST_GIVEN - 1))[1:-1]
    stretches = (np.r_[a, b] for a, b in zip(inner[::2], inner[1::2], strict=True))
    roundest = (min(own, key=lambda at: numbers[at].roundness, default=0) for own in stretches)
    return [numbers[at] for at in sorted({0, *roundest, len(numbers) - 1})] + named


def _probabilities(name: str, low: float, high: float) -> tuple[list[Mark], np.ndarray]:
    """The marks between two log-odds, and the log-odds of each."""
    found = {end: Mark(name, math.exp(-np.logaddexp(0, -end)), FINEST) for end in (low, high)}
    for roundness, shares in enumerate(LADDER):
        for share in (*shares, *(round(1 - share, 4) for share in shares)):
            if low < (log_odds := math.log(share / (1 - share))) < high:
                found[log_odds] = Mark(name, share, roundness)
    return [found[at] for at in sorted(found)], np.array(sorted(found))
