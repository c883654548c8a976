"""How new rows and their scores change. Figures take the rows of a table of all the models."""

import numpy as np

from logitpath.batch.drift import LARGE, MODERATE
from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.drawing.labels import width
from logitpath.report.tables import Row, grouped
from logitpath.report.text import say


def auc_by_period(periods: list[Row]) -> Picture | None:
    lines, low, high = (_lines(periods, f"roc_auc{end}") for end in ("", "_low", "_high"))
    if not lines:
        return None
    y = axis.linear(say("score.roc_auc"), [*low.values(), *high.values()])
    chart = _by_period("auc", periods, y, lines)
    for name in low:
        chart.band(np.arange(len(low[name])), low[name], high[name], _look(periods, name)["color"])
    return chart.picture("auc_by_period", say("validation.figure.auc_caption"))


def risk_by_period(periods: list[Row]) -> Picture | None:
    if not (lines := _lines(periods, "mean_probability")):
        return None
    # Beside the cases seen, the prediction is of the same rows: the labelled ones.
    for name, own in _lines(periods, "predicted").items():
        lines[name] = np.where(np.isnan(own), lines[name], own)
    first = periods[0]["model"]
    seen, low, high = (_lines(periods, f"observed{end}") for end in ("", "_low", "_high"))
    top = np.nanmax([*lines.values(), *high.values()])
    y = axis.linear(say("validation.figure.risk_y"), [0, top], percent=True)
    chart = _by_period("risk", periods, y, lines, say("validation.predicted"))
    if seen:
        places, look = np.arange(len(seen[first])), {"linewidth": 1.1, "alpha": 0.45}
        chart.vertical_bars(places, low[first], high[first], color=style.INK, **look)
        chart.line(
            places, seen[first], key=say("validation.observed"), **style.dots(color=style.INK)
        )
    return chart.picture("risk_by_period", say("validation.figure.risk_caption") * bool(seen))


def index_by_period(periods: list[Row]) -> Picture | None:
    if not (lines := _lines(periods, "score_psi")):
        return None
    y = axis.linear(say("validation.psi"), [0, LARGE, np.nanmax([*lines.values()])])
    chart = _by_period("index", periods, y, lines)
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
    chart = Chart(say("validation.figure.bins"), x, y)
    for name, shift, colour in (("training", -0.19, style.FAINT), ("now", 0.19, style.BLUE)):
        chart.key(say(f"validation.figure.{name}"), **style.swatch(colour))
        chart.vertical_bars(places + shift, 0, shares[name], color=colour, linewidth=11)
    caption = say("validation.figure.bins_caption", model=bins[0]["model"])
    return chart.picture("score_drift", caption)


def _lines(periods: list[Row], column: str) -> dict[str, np.ndarray]:
    """By model, of those that have the column in at least two periods."""
    lines = {
        name: np.array([row.get(column, np.nan) for row in own])
        for name, own in grouped(periods, "model").items()
    }
    return {name: own for name, own in lines.items() if np.isfinite(own).sum() > 1}


def _look(periods: list[Row], model: str) -> dict:
    return style.series([*grouped(periods, "model")].index(model))


def _by_period(
    name: str, periods: list[Row], y: axis.Axis, lines: dict[str, np.ndarray], alone: str = ""
) -> Chart:
    """`alone` is what the key calls the line if there is only one model."""
    labels, several = [*grouped(periods, "period")], len(grouped(periods, "model")) > 1
    room = max(map(width, labels)) + 14
    stride = int(np.ceil(len(labels) * room / (style.WIDTH - 90)))
    marks = {float(at): labels[at] for at in range(stride // 2, len(labels), stride)}
    chart = Chart(
        say(f"validation.figure.{name}"), axis.Axis("", -0.5, len(labels) - 0.5, marks), y
    )
    for own, values in lines.items():
        look = _look(periods, own) | {"marker": "o", "markersize": 4}
        chart.line(np.arange(len(labels)), values, key=own if several else alone, **look)
    return chart
