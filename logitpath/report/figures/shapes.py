"""Each column's effect over the spread of its rows, and each pair's as several lines."""

from collections.abc import Mapping

import numpy as np

from logitpath.files import Table
from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import NAME_ROOM, ROW_HEIGHT, Chart, Picture
from logitpath.report.paper.odds import against
from logitpath.report.paper.printed import odds_ratio_text
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped, rows_of
from logitpath.report.text import defined, level_name, listing, percent, say

MOST_LINES, MOST_COMPARED = 6, 4

Lines = Mapping[str, list[Row]]  # rows of the table of effects, by the name of their line


def shapes(results: Results) -> list[Picture]:
    """Odds ratios tell all of a model of lines and levels, and all but the curves of a paper's."""
    shaped = {":".join(shape["columns"]) for shape in results.evaluate.facts["shapes"]}
    drawn = [
        (term, rows)
        for term, rows in grouped(results.rows("effects"), "term").items()
        if (term in shaped if results.has_tests else shaped) and _says_more(rows)
    ]
    return [_shape(results, place, *both) for place, both in enumerate(drawn, 1)]


def across_runs(name: str, tables: Mapping[str, Table]) -> list[Picture]:
    """The numbers on which the runs differ most. Their references differ, so each is centred."""
    by_column: dict[tuple[str, str], dict[str, list[Row]]] = {}
    for run, table in tables.items():
        curves = [r for r in rows_of(table) if defined(r["x"]) and r["term"] == r["column"]]
        for column, of_column in grouped(curves, "column").items():
            of_class, rows = list(grouped(of_column, "class").items())[-1]
            middle = _even(rows, "log_odds") @ _even(rows, "share") / _even(rows, "share").sum()
            plain = {"level": "", "low": np.nan, "high": np.nan}
            centred = [row | plain | {"log_odds": row["log_odds"] - middle} for row in rows]
            by_column.setdefault((column, of_class), {})[run] = centred

    def disagreement(key: tuple[str, str]) -> float:
        first, *_ = curves = list(by_column[key].values())
        heights = [
            np.interp(_even(first, "x"), _even(c, "x"), _even(c, "log_odds")) for c in curves
        ]
        return np.var(heights, axis=0) @ _even(first, "share")

    shared = sorted((key for key in by_column if len(by_column[key]) > 1), key=disagreement)
    pictures = []
    for place, (column, of_class) in enumerate(shared[::-1][:MOST_COMPARED]):
        lines, title = by_column[column, of_class], ": ".join(filter(None, [column, of_class]))
        is_date = bool(next(iter(lines.values()))[0]["is_date"])
        chart = _effect_chart(title, column, lines, is_date, is_ratio=not of_class)
        pictures.append(chart.picture(f"{name}-{place}", say("shapes.runs")))
    return pictures


def _even(rows: list[Row], key: str) -> np.ndarray:
    """At the grid's even steps, which are the points that have a share."""
    return np.array([row[key] for row in rows if defined(row["share"])])


def _effect_chart(title: str, column: str, lines: Lines, is_date: bool, is_ratio: bool) -> Chart:
    """The first line's shares are drawn as bars beneath."""
    lines = dict(list(lines.items())[:MOST_LINES])
    if all(row["level"] for rows in lines.values() for row in rows):
        return _of_levels(title, lines, is_ratio)
    curves = {
        name: _arrays([r for r in rows if not r["level"]], is_ratio) for name, rows in lines.items()
    }
    x, share = (next(iter(curves.values()))[key] for key in ("x", "share"))
    y = _effect_axis(list(curves.values()), is_ratio, room_below=0.25)
    across = axis.dates(column, x) if is_date else axis.linear(column, x, 0.03)
    chart = Chart(title, across, y, height=170)
    at, share = x[share >= 0], share[share >= 0]
    tops = y.low + 0.17 * (y.high - y.low) * share / (share.max() or 1)
    edges = np.append(at, 2 * at[-1] - at[-2]) - (at[1] - at[0]) / 2
    chart.area(
        np.column_stack([edges.repeat(2), [y.low, *tops.repeat(2), y.low]]), style.FAINT, 0.45
    )
    chart.horizontal(0, **style.REFERENCE)
    for index, (name, curve) in enumerate(curves.items()):
        look = style.series(index)
        chart.band(curve["x"], curve["low"], curve["high"], look["color"])
        chart.line(curve["x"], curve["log_odds"], key=name, **look)
    return chart


def _says_more(rows: list[Row]) -> bool:
    """Than a single odds ratio does."""
    return bool(rows[0]["by"] or not rows[0]["level"] or len(grouped(rows, "level")) > 2)


def _shape(results: Results, place: int, term: str, rows: list[Row]) -> Picture:
    first, is_ratio = rows[0], results.one_equation or results.has_tests
    lines: dict[str, list[Row]] = {}
    for row in rows:
        given = row["by"] and _given(results.label(row["by"]), row["by_level"])
        lines.setdefault(", ".join(filter(None, [row.get("class"), given])), []).append(row)
    column, is_date = results.label(first["column"]), bool(first["is_date"])
    chart = _effect_chart(results.label(term), column, lines, is_date, is_ratio)
    caption = [say("shapes.levels" if first["level"] else "shapes.number")]
    intervals = say("shapes.wald" if results.has_tests else "shapes.folds")
    caption += [intervals * any(defined(row["low"]) for row in rows), against(results)]
    caption = caption if place <= 2 or first["level"] else [say("shapes.likewise")]
    own = (row for row in results.rows("odds_ratios") if row["term"] == term == row["column"])
    if given := next(own, {}).get("given"):
        caption.append(say("shapes.given", given=given))
    if len(lines) == 1 and not first["level"] and (gaps := [row for row in rows if row["level"]]):
        told = (
            f"{level_name(row['level'])} ({percent(row['share'])}) "
            f"×{odds_ratio_text(np.exp(row['log_odds']))}"
            for row in gaps
        )
        caption.append(say("shapes.gaps", gaps=listing(told)))
    return chart.picture(f"effect_{place}", *caption)


def _given(column: str, level: str) -> str:
    is_band = f"{column}<" in level or f"{column}≥" in level  # which names its column itself
    return level if is_band else f"{column} = {level_name(level)}"


def _of_levels(title: str, lines: Lines, is_ratio: bool) -> Chart:
    shares = {row["level"]: row["share"] for rows in lines.values() for row in rows}
    y = axis.names("", list(map(level_name, shares)), NAME_ROOM - 60, downward=True)
    curves = [_arrays(rows, is_ratio) for rows in lines.values()]
    height = max(ROW_HEIGHT, 9 * len(lines) + 8) * len(shares)
    beside = [percent(share) for share in shares.values()]
    chart = Chart(title, _effect_axis(curves, is_ratio), y, max(height, 60), beside)
    chart.vertical(0, **style.REFERENCE)
    for index, ((name, rows), curve) in enumerate(zip(lines.items(), curves, strict=True)):
        places = np.array([[*shares].index(row["level"]) for row in rows], float)
        places += 0.7 * ((index + 0.5) / len(lines) - 0.5)
        look = style.dots(index, markersize=6.5)
        chart.horizontal_bars(
            places, curve["low"], curve["high"], color=look["color"], linewidth=1.2
        )
        chart.line(curve["log_odds"], places, key=name, **look)
    return chart


def _arrays(rows: list[Row], is_ratio: bool) -> dict[str, np.ndarray]:
    """An odds ratio is drawn as its log10."""
    unit = np.log(10) if is_ratio else 1
    arrays = {key: np.array([row[key] for row in rows], float) for key in ("x", "share")}
    return arrays | {k: np.array([r[k] for r in rows]) / unit for k in ("log_odds", "low", "high")}


def _effect_axis(curves: list[dict], is_ratio: bool, room_below: float = 0) -> axis.Axis:
    """A band far wider than the effect runs off the edge rather than squeeze it."""
    middle, *ends = (
        np.concatenate([c[key] for c in curves]) for key in ("log_odds", "low", "high")
    )
    reach = max(np.ptp(middle) / 2, 0.5)
    shown = np.clip(np.r_[0, middle, *ends], middle.min() - reach, middle.max() + reach)
    low, high = np.nanmin(shown), np.nanmax(shown)
    span = [low - room_below * (high - low), high]
    return (
        axis.ratios(say("odds_ratios.x"), span) if is_ratio else axis.linear(say("shapes.y"), span)
    )
