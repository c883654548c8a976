"""How new rows and their scores change. Figures take the rows of a table of all the models."""

from typing import Any

import numpy as np

from logitpath.report import axis, style
from logitpath.report.chart import Chart, Key, Picture
from logitpath.report.labels import width
from logitpath.report.tables import Row
from logitpath.report.text import say

MODERATE, LARGE = 0.1, 0.25
_OBSERVED = style.dots(0) | {"color": style.INK}


def auc_by_period(periods: list[Row]) -> Picture | None:
    lines, low, high = (_lines(periods, f"roc_auc{end}") for end in ("", "_low", "_high"))
    if not lines:
        return None
    y = axis.linear(say("score.roc_auc"), [*low.values(), *high.values()])
    chart = _by_period("auc", periods, y, lines, [])
    for at, name in enumerate(lines):
        if name in low:
            chart.band(np.arange(len(low[name])), low[name], high[name], style.series(at)["color"])
    return chart.picture("auc_by_period", say("validation.figure.auc_caption"))


def risk_by_period(periods: list[Row]) -> Picture | None:
    seen = [[*_lines(periods, f"observed{end}").values()][:1] for end in ("", "_low", "_high")]
    labelled, lines = _lines(periods, "predicted"), _lines(periods, "mean_probability")
    if not lines:
        return None
    # Beside the cases seen, the prediction is of the same rows: the labelled ones.
    lines |= {name: np.where(np.isnan(own), lines[name], own) for name, own in labelled.items()}
    top = np.nanmax([*lines.values(), *seen[2]])
    y = axis.linear(say("validation.figure.risk_y"), [0, top], percent=True)
    keys = [(say("validation.observed"), _OBSERVED)] if seen[0] else []
    chart = _by_period("risk", periods, y, lines, keys, say("validation.predicted"))
    if seen[0]:
        (observed,), (low,), (high,) = seen
        places = np.arange(len(observed))
        ends = np.transpose([[places, low], [places, high]], (2, 0, 1))
        chart.segments(ends, color=style.INK, linewidth=1.1, alpha=0.45)
        chart.line(places, observed, **_OBSERVED)
    return chart.picture("risk_by_period", say("validation.figure.risk_caption") * bool(keys))


def index_by_period(periods: list[Row]) -> Picture | None:
    if not (lines := _lines(periods, "score_psi")):
        return None
    y = axis.linear(say("validation.psi"), [0, LARGE, np.nanmax([*lines.values()])])
    chart = _by_period("index", periods, y, lines, [])
    for level in (MODERATE, LARGE):
        chart.horizontal(level, **style.REFERENCE)
    return chart.picture("drift_by_period", say("validation.figure.index_caption"))


def score_bins(bins: list[Row]) -> Picture | None:
    """Of the first model that has any."""
    bins = [row for row in bins if row["model"] == bins[0]["model"]]
    if len(bins) < 2:
        return None
    places = np.arange(len(bins))
    x = axis.names(say("validation.figure.bins_x"), [str(at + 1) for at in places], 30)
    shares = {name: [row[name] for row in bins] for name in ("training", "now")}
    y = axis.linear(
        say("validation.figure.bins_y"), [0, *shares["training"], *shares["now"]], percent=True
    )
    colours = {"training": style.FAINT, "now": style.BLUE}
    looks = {name: {"color": colour, "linewidth": 11} for name, colour in colours.items()}
    keys: list[Key] = [
        (say(f"validation.figure.{name}"), look | {"solid_capstyle": "butt"})
        for name, look in looks.items()
    ]
    chart = Chart(say("validation.figure.bins"), x, y, keys)
    for shift, name in ((-0.19, "training"), (0.19, "now")):
        ends = [((at, 0), (at, s)) for at, s in zip(places + shift, shares[name], strict=True)]
        chart.segments(ends, **looks[name])
    caption = say("validation.figure.bins_caption", model=bins[0]["model"])
    return chart.picture("score_drift", caption)


def _lines(periods: list[Row], column: str) -> dict[str, np.ndarray]:
    """By model, of those that have the column in at least two periods."""
    lines: dict[str, list[float]] = {}
    for row in periods:
        lines.setdefault(row["model"], []).append(row.get(column, np.nan))
    return {name: np.array(own) for name, own in lines.items() if np.isfinite(own).sum() > 1}


def _by_period(
    name: str,
    periods: list[Row],
    y: axis.Axis,
    lines: dict[str, np.ndarray],
    keys: list[Key],
    alone: str = "",
) -> Chart:
    """`alone` is what the key calls the line if there is only one model."""
    labels = list(dict.fromkeys(row["period"] for row in periods))
    models = list(dict.fromkeys(row["model"] for row in periods))
    room = max(map(width, labels)) + 14
    stride = int(np.ceil(len(labels) * room / (style.WIDTH - 90)))
    marks = {float(at): labels[at] for at in range(stride // 2, len(labels), stride)}
    x = axis.Axis("", -0.5, len(labels) - 0.5, marks)
    looks: dict[str, Any] = {own: style.series(models.index(own)) for own in lines}
    own_keys = [(own if models[1:] else alone, look) for own, look in looks.items()]
    title = say(f"validation.figure.{name}")
    chart = Chart(title, x, y, [key for key in own_keys if key[0]] + keys)
    for own, values in lines.items():
        chart.line(np.arange(len(labels)), values, marker="o", markersize=4, **looks[own])
    return chart
