"""What each term does to the prediction."""

import math
from collections import Counter
from typing import Any

import numpy as np

from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import NAME_ROOM, ROW_HEIGHT, Chart, Picture, tint
from logitpath.report.drawing.labels import width
from logitpath.report.paper.odds import against, is_reference, row_name
from logitpath.report.paper.printed import odds_ratio_text
from logitpath.report.results import Results
from logitpath.report.tables import Row, grouped
from logitpath.report.text import fixed, listing, say

MOST_TERMS, MOST_ROWS, MOST_FORESTS = 15, 40, 4
_BAR: dict[str, Any] = {"linewidth": 12, "alpha": 0.85}


def coefficients(results: Results) -> Picture:
    terms = results.terms
    if not terms.names:
        blank = axis.Axis("", -1, 1, {})
        chart = Chart(say("effects.title"), blank, blank, height=50)
        chart.label(0, 0, say("effects.none"), color=style.MUTED)
        return chart.picture("coefficients", say("effects.constant"))
    if results.evaluate.facts["shapes"]:
        return _column_sizes(results)
    if not results.one_equation:
        return _coefficients_by_class(results)
    rows = terms.ranked[:MOST_TERMS]
    sizes = np.array([row["standardized"] for row in rows])
    spread = np.array([row.get("fold_std", math.nan) for row in rows])
    x = axis.linear(say("effects.x"), [0, *sizes, *sizes - spread, *sizes + spread])
    chart = Chart.forest(say("effects.title"), x, [results.term_name(row) for row in rows])
    for way, colour, own in (
        ("lowers", style.LOWERS, sizes < 0),
        ("raises", style.RAISES, sizes > 0),
    ):
        chart.key(say(f"effects.{way}"), **style.swatch(colour, _BAR["alpha"]))
        chart.horizontal_bars(np.flatnonzero(own), 0, sizes[own], color=colour, **_BAR)
    chart.vertical(0, color=style.FAINT, linewidth=1)
    caption = [say("effects.caption"), against(results)]
    if np.isfinite(spread).any():
        ends = sizes - spread, sizes + spread
        chart.horizontal_bars(range(len(rows)), *ends, color=style.INK, linewidth=1)
        caption.append(say("effects.spread"))
    return chart.picture("coefficients", *caption, _largest(len(terms.names)))


def odds_ratios(results: Results) -> list[Picture]:
    """With tests, in the table's order and for each class; otherwise the strongest first."""
    # Penalised, no class of several is the reference that the odds would be against.
    if not (results.one_equation or results.has_tests):
        return []
    rows = [row for row in results.rows("odds_ratios") if row["odds_ratio"] >= 0]
    # A reference row would say nothing new of a yes/no column, nor a pair's of its first column.
    sizes = Counter((row.get("class"), row["term"]) for row in rows)
    rows = [
        row
        for row in rows
        if not is_reference(row)
        or (row["term"] == row["column"] and sizes[row.get("class"), row["term"]] > 2)
    ]
    paired = {row["column"] for row in rows if row["term"] != row["column"]}
    rows = [row for row in rows if row["term"] not in paired]
    if not results.has_tests:
        rows = [row for row in rows if row["shape"] != "curve" and row["term"] == row["column"]]
    by_class = list(grouped(rows, "class").items())[:MOST_FORESTS]
    return [
        _odds_ratios(results, "odds_ratios" + f"_{place + 1}" * (place > 0), *both)
        for place, both in enumerate(by_class)
    ]


def _odds_ratios(results: Results, name: str, of_class: str, every: list[Row]) -> Picture:
    rows = every[: MOST_ROWS if results.has_tests else MOST_TERMS]
    ratios = np.array([[row[end] for end in ("odds_ratio", "low", "high")] for row in rows])
    middle, low, high = np.log10(ratios.T.clip(1e-300, 1e300))
    # An interval far wider than any effect runs off the edge rather than squeeze the rest.
    reach = 2 * np.abs(middle).max() + 1
    label = say("terms.odds_ratio_interval" if results.has_tests else "odds_ratios.x")
    x = axis.ratios(label, np.clip([0, *middle, *low, *high], -reach, reach), 0.07)
    beside = [
        say("odds.reference") if is_reference(row) else odds_ratio_text(*own)
        for row, own in zip(rows, ratios.tolist(), strict=True)
    ]
    room = min(style.WIDTH - 145 - max(map(width, beside)), NAME_ROOM)
    y = axis.names("", [row_name(results, row) for row in rows], max(room, 90), downward=True)
    title = say("odds.versus", name=of_class, reference=results.classes[0]) if of_class else ""
    height = max(ROW_HEIGHT * len(rows), 60)
    chart = Chart(title or say("odds_ratios.title"), axis.thinned(x, 4), y, height, beside)
    chart.vertical(0, **style.REFERENCE)
    chart.horizontal_bars(range(len(rows)), low, high, color=style.MUTED, linewidth=1.3)
    for colour, sign in ((style.RAISES, 1), (style.LOWERS, -1), (style.FAINT, 0)):
        own = np.flatnonzero(np.sign(middle) == sign)
        chart.line(middle[own], own, **style.dots(color=colour, markersize=7.5))
    cut = say("odds_ratios.first", shown=len(rows)) * (len(every) > len(rows))
    return chart.picture(name, say("odds_ratios.caption"), against(results), cut)


def _column_sizes(results: Results) -> Picture:
    """The coefficients of a curve or a pair say nothing one by one."""
    names, sizes = (results.table("effect_sizes")[column] for column in ("term", "size"))
    x = axis.linear(say("effects.size"), [0, *sizes])
    chart = Chart.forest(say("effects.title"), x, [*map(results.label, names)])
    chart.horizontal_bars(range(len(names)), 0, sizes, color=style.MUTED, **_BAR)
    cut = _largest(results.terms.kept) * (len(names) == MOST_TERMS)
    return chart.picture("coefficients", say("effects.whole"), cut)


def _coefficients_by_class(results: Results) -> Picture:
    terms = results.terms
    names = terms.names[:MOST_TERMS]
    found = {(row["term"], row["class"]): row["standardized"] for row in terms.ranked}
    fitted = {row["class"] for row in terms.rows}
    classes = [name for name in results.drawn_classes if name in fitted]
    sizes = np.array([[found.get((term, name), 0) for name in classes] for term in names], float)
    shown = {row["term"]: results.term_name(row) for row in terms.ranked if row["term"] in names}
    left = style.WIDTH - 30 - len(classes) * (max(map(width, classes)) + 2)
    room = min(max(left, 130), NAME_ROOM) if len(classes) <= 3 else 130
    y = axis.names("", [*shown.values()], room, downward=True)
    room = style.WIDTH - 30 - max(map(width, y.marks.values()))
    x, numbered = axis.classes(say("ranking.class"), classes, room)
    chart = Chart(say("effects.title"), x, y, height=max(22 * len(names), 60))
    strength = 0.62 * np.abs(sizes) / (np.abs(sizes).max() or 1)
    raising = sizes[..., None] > 0
    chart.tiles(np.where(raising, tint(style.RAISES, strength), tint(style.LOWERS, strength)))
    places = 2 if len(classes) <= 4 else 1
    # Where there is no room for legible numbers, the colours and the table do.
    if max(width(fixed(value, places)) for value in sizes.flat) <= room / len(classes):
        for (row, column), value in np.ndenumerate(sizes):
            if value:
                chart.label(column, row, fixed(value, places))
    caption = [say("effects.by_class"), against(results)]
    if numbered:
        spelt = (f"({place}) {name}" for place, name in enumerate(classes, 1))
        caption.append(say("effects.numbered", classes=listing(spelt, len(classes))))
    return chart.picture("coefficients", *caption, _largest(len(terms.names)))


def _largest(total: int) -> str:
    return say("effects.largest", shown=MOST_TERMS, total=total) * (total > MOST_TERMS)
