"""Where the rows of each class fall: in the confusion matrix and along the sigmoid."""

from collections import Counter

import numpy as np

from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture, tint
from logitpath.report.drawing.labels import width
from logitpath.report.results import Results
from logitpath.report.text import count, fixed, percent, say
from logitpath.training.metrics import sigmoid as probability_of


def confusion(results: Results) -> Picture:
    classes = results.drawn_classes
    counts = np.array([[results.confusion[a, p] for p in classes] for a in classes], float)
    totals = np.array([[results.rows_scored(actual)] for actual in classes])
    shares = counts / np.where(totals > 0, totals, 1)
    roomy, across, down = len(classes) <= 4, say("confusion.x"), say("confusion.y")
    x, numbered = axis.classes(across, classes, 250)
    spelt = [f"{place}. {name}" if numbered else name for place, name in enumerate(classes, 1)]
    y = axis.names(down, spelt, 100, downward=True)
    chart = Chart(say("confusion.title"), x, y, height=237)
    chart.tiles(tint(style.BLUE, shares))
    size = min(17, 255 / len(classes) / max(width(count(value), 1) for value in counts.flat))
    fits = size >= style.FONT_SIZE
    for (row, column), value in np.ndenumerate(counts):
        share = shares[row, column]
        look = {"color": "white" if share > 0.7 else style.INK}
        if roomy and fits:
            lift = 0.042 * len(classes)
            chart.label(column, row - lift, count(value), size=size, weight="bold", **look)
            chart.label(column, row + lift, percent(share), **look)
        elif value or row == column:
            chart.label(column, row, count(value) if fits else fixed(100 * share, 0), **look)
    rule = "confusion.threshold" if results.binary else "confusion.likeliest"
    return chart.picture(
        "confusion",
        say("confusion.caption"),
        "" if fits else say("confusion.percents"),
        say(rule, threshold=results.threshold),
    )


def sigmoid(results: Results) -> Picture:
    bins = results.rows("score_histogram")
    # Cases, then the others. Several classes are pooled, in the widest of their nested bins.
    step = max(0.25, *(row["high"] - row["low"] for row in bins))
    sides: tuple[Counter, Counter] = Counter(), Counter()
    for row in bins:
        is_other = row["actual"] != row.get("class", results.positive)
        sides[is_other][row["low"] // step * step] += row["count"]
    cut = results.threshold_score if results.binary else 0.0
    edges = [low + end for side in sides for low in side for end in (0, step)]
    x = axis.linear(say("sigmoid.x"), [*edges, cut, -4, 4], pad=0.02)
    names = results.classes[::-1] if results.binary else [say("sigmoid.own"), say("sigmoid.others")]
    chart = Chart(say("sigmoid.title"), x, axis.shares(say("sigmoid.y")))
    hanging, standing = (style.RAISES, 1, -0.42), (style.LOWERS, 0, 0.42)
    for name, side, (colour, base, reach) in zip(names, sides, (hanging, standing), strict=True):
        chart.key(name, **style.swatch(colour, 0.6))
        lows, rows = np.transpose(sorted(side.items()))
        tops = base + reach * rows / (rows.max() or 1)
        across = np.add.outer(lows, [0, 0, step, step])
        up = np.where([False, True, True, False], tops[:, None], base)
        chart.area(np.column_stack([across.ravel(), up.ravel()]), colour, 0.6)
    scores = np.union1d(np.linspace(x.low, x.high, 40), np.linspace(-7, 7, 57))
    chart.line(scores, probability_of(scores), color=style.INK, linewidth=1.6)
    if results.binary:
        key = say("figure.threshold", threshold=results.threshold)
        chart.vertical(cut, key=key, **style.CHOICE)
    return chart.picture("sigmoid", say("sigmoid.caption"))
