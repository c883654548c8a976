"""What each term does to the prediction."""

import math

import numpy as np

from logitpath.report import axis, style
from logitpath.report.chart import Chart, Key, Picture
from logitpath.report.figures.classes import class_axis, tint
from logitpath.report.labels import width
from logitpath.report.results import Results
from logitpath.report.text import fixed, listing, say

MOST_TERMS = 15
ROW_HEIGHT = 20
NAME_ROOM = 215


def coefficients(results: Results) -> Picture:
    terms = results.terms
    if not terms.names:
        blank = axis.Axis("", -1, 1, {})
        chart = Chart(say("effects.title"), blank, blank, height=50)
        chart.label(0, 0, say("effects.none"), color=style.MUTED)
        return chart.picture("coefficients", say("effects.constant"))
    if not results.one_equation:
        return _coefficients_by_class(results)
    rows = terms.ranked[:MOST_TERMS]
    sizes = np.array([row["standardized"] for row in rows])
    spread = np.array([row.get("fold_std", math.nan) for row in rows])
    x = axis.linear(say("effects.x"), [0, *sizes, *sizes - spread, *sizes + spread])
    bar = {"linewidth": 8, "alpha": 0.85, "solid_capstyle": "butt"}
    keys: list[Key] = [
        (say("effects.lowers"), {"color": style.LOWERS, **bar}),
        (say("effects.raises"), {"color": style.RAISES, **bar}),
    ]
    chart = forest(say("effects.title"), x, [row["term"] for row in rows], keys)
    for colour, chosen in ((style.RAISES, sizes > 0), (style.LOWERS, sizes < 0)):
        bars = [((0, place), (sizes[place], place)) for place in np.flatnonzero(chosen)]
        chart.segments(bars, color=colour, linewidth=12, alpha=0.85)
    chart.vertical(0, color=style.FAINT, linewidth=1)
    caption = [say("effects.caption")]
    if np.isfinite(spread).any():
        whiskers(chart, sizes - spread, sizes + spread, color=style.INK, linewidth=1)
        caption.append(say("effects.spread"))
    return chart.picture("coefficients", *caption, _largest(len(terms.names)))


def odds_ratios(results: Results) -> Picture | None:
    terms, reference = results.terms, results.evaluate.facts.get("reference_class")
    # Penalised, no class of several is the reference that the odds would be against.
    if not terms.ranked or not (results.one_equation or reference):
        return None
    rows = terms.ranked[:MOST_TERMS]
    steps = np.array([terms.step(row) for row in rows]) / math.log(10)
    middle, low, high = (
        steps * [row.get(name, math.nan) for row in rows]
        for name in ("coefficient", "ci_low", "ci_high")
    )
    # An interval far wider than any effect runs off the edge rather than squeeze the rest.
    reach = 2 * np.abs(middle).max() + 1
    x = axis.logarithmic(
        say("odds_ratios.x"), np.clip([0, *middle, *low, *high], -reach, reach), 0.07
    )
    prefixes = ["" if results.one_equation else f"{row['class']}: " for row in rows]
    labels = [prefix + terms.label(row) for prefix, row in zip(prefixes, rows, strict=True)]
    keys: list[Key] = [(say("odds_ratios.none"), style.REFERENCE)]
    if not results.penalized:
        keys.append((say("page.interval"), {"color": style.MUTED, "linewidth": 1.3}))
    chart = forest(say("odds_ratios.title"), x, labels, keys)
    chart.vertical(0, **style.REFERENCE)
    whiskers(chart, low, high, **keys[-1][1])
    for colour, chosen in ((style.RAISES, middle > 0), (style.LOWERS, middle < 0)):
        look = style.dots(0) | {"color": colour, "markersize": 7.5}
        chart.line(middle[chosen], np.flatnonzero(chosen), **look)
    against = "" if results.one_equation else say("terms.against", reference=reference)
    caption = say("odds_ratios.caption"), against, _largest(len(terms.ranked))
    return chart.picture("odds_ratios", *caption)


def forest(title: str, x: axis.Axis, labels: list[str], keys: list[Key]) -> Chart:
    """A chart with one named row for each label, the first at the top."""
    y = axis.names("", labels, NAME_ROOM, downward=True)
    return Chart(title, x, y, keys, height=max(ROW_HEIGHT * len(labels), 60))


def whiskers(chart: Chart, low: np.ndarray, high: np.ndarray, **look: object) -> None:
    pairs = enumerate(zip(low, high, strict=True))
    chart.segments([((start, place), (end, place)) for place, (start, end) in pairs], **look)


def _coefficients_by_class(results: Results) -> Picture:
    terms = results.terms
    names = terms.names[:MOST_TERMS]
    found = {(row["term"], row["class"]): row["standardized"] for row in terms.ranked}
    fitted = {row["class"] for row in terms.rows}
    classes = [name for name in results.drawn_classes if name in fitted]
    sizes = np.array([[found.get((term, name), 0) for name in classes] for term in names], float)
    y = axis.names("", names, NAME_ROOM if len(classes) <= 3 else 130, downward=True)
    room = style.WIDTH - 30 - max(map(width, y.marks.values()))
    x, numbered = class_axis(say("ranking.class"), classes, room)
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
    caption = [say("effects.by_class")]
    if reference := results.evaluate.facts.get("reference_class"):
        caption.append(say("terms.against", reference=reference))
    if numbered:
        spelt = (f"({place}) {name}" for place, name in enumerate(classes, 1))
        caption.append(say("effects.numbered", classes=listing(spelt, len(classes))))
    return chart.picture("coefficients", *caption, _largest(len(terms.names)))


def _largest(total: int) -> str:
    return say("effects.largest", shown=MOST_TERMS, total=total) * (total > MOST_TERMS)
