"""Where the rows of each class fall: in the confusion matrix and along the sigmoid."""

from collections import Counter

import numpy as np
from matplotlib.colors import to_rgb

from logitpath.report import axis, style
from logitpath.report.chart import Chart, Picture
from logitpath.report.results import Results
from logitpath.report.tables import rows_of
from logitpath.report.text import count, percent, width
from logitpath.training.metrics import sigmoid as probability_of


def tint(colour: str, strength: np.ndarray) -> np.ndarray:
    """RGB for each strength, from nearly white at 0 to the colour itself at 1."""
    palest = np.array(to_rgb("#f3f5f7"))
    return palest + strength[..., None] * (np.array(to_rgb(colour)) - palest)


def confusion(results: Results) -> Picture:
    classes, cells = results.drawn_classes, rows_of(results.table("confusion"))
    found = {(cell["actual"], cell["predicted"]): cell["count"] for cell in cells}
    counts = np.array([[found.get((a, p), 0) for p in classes] for a in classes], float)
    totals = np.array([[sum(found.get((a, p), 0) for p in results.classes)] for a in classes])
    shares = counts / np.where(totals > 0, totals, 1)
    x, y = class_axes(classes, "Predicted", "Actual")
    chart = Chart("Confusion matrix", x, y, height=257)
    chart.tiles(tint(style.BLUE, shares))
    roomy = len(classes) <= 4
    longest = max(width(count(value), 1) for value in counts.flat)
    size = min(17 if roomy else 11, 240 / len(classes) / longest)
    for (row, column), value in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.7 else style.INK
        if roomy:
            lift = 0.035 * len(classes)
            chart.label(column, row - lift, count(value), color=colour, size=size, weight="bold")
            chart.label(column, row + lift, percent(shares[row, column]), color=colour)
        elif value or row == column:
            chart.label(column, row, count(value), color=colour, size=size)
    rule = (
        f"A row is predicted to be a case from a probability of {percent(results.threshold)}."
        if results.binary
        else "Each row is given its likeliest class."
    )
    return chart.picture(
        "confusion",
        f"Right answers lie on the diagonal; shading is the share of the actual class. {rule}",
    )


def class_axes(classes: list[str], across: str, down: str) -> tuple[axis.Axis, axis.Axis]:
    """Names too long for a column are numbered, and spelt out at the left."""
    room = 250 / len(classes)
    if len(classes) <= 3 or max(map(width, classes)) <= room:
        return axis.names(across, classes, room), axis.names(down, classes, 100, downward=True)
    numbers = [f"({place + 1})" for place in range(len(classes))]
    spelt = [f"{name} {number}" for name, number in zip(classes, numbers, strict=True)]
    return axis.names(across, numbers, 40), axis.names(down, spelt, 110, downward=True)


def sigmoid(results: Results) -> Picture:
    bins = rows_of(results.table("score_histogram"))
    # Cases, then the others. Several classes are pooled, in the widest of their nested bins.
    step = max(0.25, *(row["high"] - row["low"] for row in bins))
    sides: tuple[Counter, Counter] = Counter(), Counter()
    for row in bins:
        is_other = row["actual"] != row.get("class", results.positive)
        sides[is_other][row["low"] // step * step] += row["count"]
    cut = results.threshold_score if results.binary else 0.0
    edges = [low + end for side in sides for low in side for end in (0, step)]
    x = axis.linear("Score (log-odds)", [*edges, cut, -4, 4], pad=0.02)
    names = results.classes[::-1] if results.binary else ["A row's own class", "The other classes"]
    colours = (style.RAISES, style.LOWERS)
    keys = [(name, _swatch(colour)) for name, colour in zip(names, colours, strict=True)]
    keys += [("Threshold", style.CHOICE)] * results.binary
    chart = Chart("Scores along the sigmoid", x, axis.shares("Probability"), keys)
    for side, colour, base, reach in zip(sides, colours, (1, 0), (-0.42, 0.42), strict=True):
        lows, rows = np.transpose(sorted(side.items()))
        tops = base + reach * rows / (rows.max() or 1)
        across = np.add.outer(lows, [0, 0, step, step])
        up = np.where([False, True, True, False], tops[:, None], base)
        chart.area(np.column_stack([across.ravel(), up.ravel()]), colour, 0.6)
    scores = np.union1d(np.linspace(x.low, x.high, 40), np.linspace(-7, 7, 57))
    chart.line(scores, probability_of(scores), color=style.INK, linewidth=1.6)
    if results.binary:
        chart.vertical(cut, **style.CHOICE)
    return chart.picture(
        "sigmoid",
        "The curve turns a score into a probability. Cases hang from the top and the rest stand "
        "below, each to its own scale: the less they overlap, the better.",
    )


def _swatch(colour: str) -> dict:
    return {"color": colour, "alpha": 0.6, "linewidth": 8, "solid_capstyle": "butt"}
