"""Several runs on the same data and split, side by side."""

import numpy as np
from numpy.typing import ArrayLike

from logitpath.files import Table
from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.figures.tuning import loss_chart, path_chart
from logitpath.report.tables import Row, rows_of, split_by
from logitpath.report.text import say

MOST_SERIES = 10
MOST_RUNS = 15
MOST_PATH_FIGURES = 4

MARKS: dict[str, dict] = {
    "best": {"marker": "*", "markersize": 13},
    "simplest": {"marker": "D", "markersize": 10, "fillstyle": "none", "markeredgewidth": 1.2},
}


def scores(name: str, runs: Table) -> Picture | None:
    parts = split_by(runs, "series")
    marked = [run for run in rows_of(runs) if run["mark"]]
    shown = list(dict.fromkeys([run["series"] for run in marked] + list(parts)))[:MOST_SERIES]
    curves = {
        series: tuple(part[c].astype(float) for c in ("C", "cv_log_loss", "cv_log_loss_se"))
        for series, part in parts.items()
        if series in shown
    }
    if len(runs["name"]) < 2 or all(np.isnan(curve[0]).all() for curve in curves.values()):
        return None
    chart = loss_chart(say("comparison.scores.title"), curves)
    middle = (chart.x.low + chart.x.high) / 2
    across = [np.log10(run["C"]) if run["C"] > 0 else middle for run in marked]
    _mark(chart, marked, across, [run["cv_log_loss"] for run in marked])
    caption = [say("comparison.scores.caption")]
    if any(np.isnan(curve[0]).all() for curve in curves.values()):
        caption.append(say("comparison.scores.unpenalised"))
    if len(parts) > len(shown):
        caption.append(say("comparison.scores.shown", shown=len(shown), total=len(parts)))
    return chart.picture(name, *caption)


def differences(name: str, runs: Table) -> Picture | None:
    every = rows_of(runs)
    rows = [run for place, run in enumerate(every) if place < MOST_RUNS or run["mark"]]
    if len(rows) < 2:
        return None
    middle, low, high = (
        np.array([run[column] for run in rows], float)
        for column in ("difference", "difference_low", "difference_high")
    )
    x = axis.linear(say("comparison.differences.x"), [0, *middle, *low, *high], pad=0.07)
    labels = [f"{run['rank']:.0f}. {run['name']}" for run in rows]
    chart, places = Chart.forest(say("comparison.differences.title"), x, labels), range(len(rows))
    chart.vertical(0, **style.REFERENCE)
    chart.horizontal_bars(places, low, high, color=style.BLUE, linewidth=1.3, alpha=0.6)
    chart.line(middle, places, **style.dots(markersize=6))
    _mark(chart, rows, middle, places)
    caption = [say("comparison.differences.caption")]
    if len(every) > len(rows):
        caption.append(say("comparison.differences.shown", shown=len(rows), total=len(every)))
    return chart.picture(name, *caption)


def roc(name: str, table: Table) -> Picture | None:
    if not (curves := split_by(table, "name")):
        return None
    x, y = axis.shares(say("roc.x")), axis.shares(say("figure.recall"))
    chart = Chart(say("comparison.roc.title"), x, y)
    chart.diagonal()
    for index, (run, curve) in enumerate(curves.items()):
        look = style.series(index, zorder=2 - index / 100)  # The better lie on top.
        chart.key(run, **look)
        # Runs that share a name follow one another, and each starts from the corner.
        starts = np.flatnonzero(np.diff(curve["fpr"]) < 0) + 1
        for fpr, tpr in np.split(np.array([curve["fpr"], curve["tpr"]]), starts, axis=1):
            chart.line(np.append(0, fpr), np.append(0, tpr), **look)
    return chart.picture(name, say("comparison.roc.caption"))


def paths(name: str, table: Table, runs: Table) -> list[Picture]:
    """One figure for each leading series that was run at more than one C."""
    parts = split_by(table, "series")
    leaders: dict[str, Row] = {}
    for run in rows_of(runs):
        if run["series"] in parts and run["C"] > 0:
            leaders.setdefault(run["series"], run)
    varied = [series for series in leaders if len(set(parts[series]["C"].tolist())) > 1]
    pictures = []
    for place, series in enumerate(varied[:MOST_PATH_FIGURES]):
        terms = split_by(parts[series], "term")
        curves = {str(term): (part["C"], part["standardized"]) for term, part in terms.items()}
        title = say("comparison.path.title", series=series)
        chart = path_chart(title, curves, leaders[series]["C"], say("comparison.path.best"))
        pictures.append(chart.picture(f"{name}-{place}", say("comparison.path.caption")))
    return pictures


def _mark(chart: Chart, runs: list[Row], x: ArrayLike, y: ArrayLike) -> None:
    """The best run and the simplest, given where each of `runs` lies."""
    for mark, own in MARKS.items():
        at = [place for place, run in enumerate(runs) if mark in run["mark"]]
        look = style.dots(color=style.INK, zorder=4, clip_on=False, **own)
        key = say(f"comparison.mark.{mark}").capitalize()
        chart.line(np.take(x, at), np.take(y, at), key=key, **look)
