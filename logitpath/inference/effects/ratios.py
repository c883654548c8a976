"""Odds ratios as a paper gives them: a row for each level, step or percentile of each column."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from logitpath.files import Table, table_of
from logitpath.inference.coefficients import odds_ratios
from logitpath.inference.effects.changes import Change, Fitted
from logitpath.inference.effects.contrasts import Point
from logitpath.inference.effects.study import Study
from logitpath.terms.term import Term

MOST_GIVEN = 6  # values of a pair's second column
BLANK = dict.fromkeys(("odds_ratio", "low", "high", "p_value"), np.nan)


def odds_ratio_table(study: Study, terms: list[Term], crude: Mapping[str, Fitted]) -> Table:
    """A column in a pair is told of with its partner at the base, and the pair tells the rest."""
    rows = [row for term in terms for row in _rows(study, term, crude)]
    return table_of(sorted(rows, key=lambda row: row.pop("equation")))


def given_points(study: Study, name: str, most: int = MOST_GIVEN) -> list[Point]:
    """The base, and the commonest other levels or the outer percentiles."""
    own = study.contrasts(name)
    if own.shape not in ("levels", "bands"):
        low, high = own.points[0], own.points[-1]
        if own.side:  # A learnt pair may act only in the tails.
            low, high = (Point(own.text(end), end) for end in own.rounded(own.ends).tolist())
        return list({p.name: p for p in (low, own.base, high)}.values())
    rarest = sorted(
        own.points, key=lambda p: (p is not own.base, -own.distribution.cases[p.members].sum())
    )
    return [point for point in own.points if any(point is kept for kept in rarest[:most])]


def _rows(study: Study, term: Term, crude: Mapping[str, Fitted]) -> Iterator[dict[str, Any]]:
    name, *other = term.columns
    own, fitted = study.contrasts(name), study.fitted
    points = [p for p in own.compared() if not (other and np.isnan(p.value))]
    values = np.array([point.value for point in points])
    for given in given_points(study, other[0]) if other else [None]:
        held = {other[0]: given.value} if given else {}
        adjusted = fitted.change({name: values} | held, held) if fitted.has(term) else None
        alone = crude[term.label].change({name: values}, {}) if term.label in crude else None
        partners = {o: study.contrasts(o).base for o in fitted.partners(name)}
        partners |= {other[0]: given} if given else {}
        where = "; ".join(_condition(study, *both) for both in partners.items())
        for equation, of_class in study.classes.items():
            for at, point in enumerate(points):
                row: dict[str, Any] = {"equation": equation}
                row |= {"class": of_class} if of_class else {}
                row |= {"term": term.label, "column": name, "shape": own.shape}
                row |= {"level": point.name, "reference": own.base.name if point.name else ""}
                row |= {"step": np.nan if point.name else own.step, "given": where}
                is_counted = point.members is not None and not given
                cases = own.distribution.cases[point.members].sum(axis=0)
                row["share"] = cases.sum() / own.distribution.cases.sum() if is_counted else np.nan
                if study.for_paper:
                    row["rows"] = cases.sum() if is_counted else np.nan
                    mine = study.schema.classes.index(of_class) if of_class else -1
                    row["cases"] = cases[mine] if is_counted else np.nan
                    numbers = _numbers(alone, equation, at)
                    row |= {f"crude_{key}": value for key, value in numbers.items()}
                yield row | _numbers(adjusted, equation, at)


def _condition(study: Study, name: str, point: Point) -> str:
    own = study.contrasts(name)
    return (
        point.name
        if own.shape == "bands" and not np.isnan(point.value)
        else f"{own.column.label or name} = {point.name}"
    )


def _numbers(change: Change | None, equation: int, at: int) -> dict[str, float]:
    if change is None:
        return BLANK
    *log_odds, p_value = (each[equation, at] for each in change)
    return dict(zip(BLANK, [*odds_ratios(np.array(log_odds)), p_value], strict=True))
