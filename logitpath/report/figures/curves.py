"""How well the model ranks rows, how true its probabilities are, and what acting on it gains."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitpath.record import Record
from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.results import commonest
from logitpath.report.tables import split_by
from logitpath.report.text import say

SETTLED_RECALL = 0.15
_POINT = style.dots(color=style.INK, markersize=7, zorder=3)

Lines = dict[str, dict[str, np.ndarray]]  # each line's columns, by its name


@dataclass(frozen=True)
class Curves:
    """A line for each name: one model's positive class or its many classes, or several models."""

    records: list[Record]
    names: list[str]

    @classmethod
    def of(cls, record: Record, class_counts: Mapping[str, float]) -> "Curves":
        names = commonest(class_counts)
        return cls([record], names[1:] if len(class_counts) == 2 else names)

    @property
    def alone(self) -> bool:
        """Only a lone line has room for its score, its threshold and its intervals."""
        return len(self.names) == 1

    @property
    def legend(self) -> str:
        return say("figure.each_class") * (len(self.names) > len(self.records))

    def lines(self, name: str) -> Lines:
        """Those that the rows define."""
        tables = [record.table(name) or {} for record in self.records]
        if "class" in tables[0]:
            parts = split_by(tables[0], "class")
        else:
            both = zip(self.names, tables, strict=False)
            parts = {own: {k: np.asarray(v) for k, v in table.items()} for own, table in both}
        return {own: parts[own] for own in self.names if parts.get(own)}

    def score(self, name: str) -> float:
        """Of a lone line."""
        table = self.records[0].table("scores") or {}
        return table["value"][table["score"].index(name)] if self.alone and name else np.nan


def roc(curves: Curves) -> Picture | None:
    if not (lines := curves.lines("roc")):
        return None
    chart = Chart(say("roc.title"), axis.shares(say("roc.x")), axis.shares(say("figure.recall")))
    _draw(chart, curves, lines, "fpr", "tpr", "roc_auc")
    chart.diagonal(say("roc.chance"))
    if curves.alone:
        (line,) = lines.values()
        chart.band(line["fpr"], 0, line["tpr"], style.BLUE)
    _mark_threshold(chart, curves, 1 - curves.score("specificity"), curves.score("recall"))
    return chart.picture("roc", say("roc.caption"), curves.legend)


def precision_recall(curves: Curves) -> Picture | None:
    if not (lines := curves.lines("precision_recall")):
        return None
    # With a rare outcome the first few flags swing up to 100%, and would flatten all the rest.
    steady = [c["precision"][c["recall"] >= SETTLED_RECALL].max() for c in lines.values()]
    top = 1.2 * np.nanmax([*steady, curves.score("precision")])
    x, y = axis.shares(say("figure.recall")), axis.shares(say("precision_recall.y"), top)
    chart = Chart(say("precision_recall.title"), x, y)
    # Steps, since precision does not change linearly between two thresholds.
    _draw(chart, curves, lines, "recall", "precision", "average_precision", drawstyle="steps-pre")
    if curves.alone:
        base_rate = curves.records[0].facts["base_rate"]
        chart.horizontal(base_rate, key=say("precision_recall.base_rate"), **style.REFERENCE)
    _mark_threshold(chart, curves, curves.score("recall"), curves.score("precision"))
    cut = say("precision_recall.cut") * any(c["precision"].max() > y.high for c in lines.values())
    return chart.picture("precision_recall", say("precision_recall.caption"), cut, curves.legend)


def calibration(curves: Curves) -> Picture:
    lines = curves.lines("calibration")
    # With a rare outcome, every point would crowd into one corner of a full square.
    columns = [c[name] for c in lines.values() for name in ("predicted", "observed", "ci_high")]
    top = np.nanmax(np.concatenate([[0.001], *columns]))
    x, y = axis.shares(say("calibration.x"), top), axis.shares(say("calibration.y"), top)
    chart, look = Chart(say("calibration.title"), x, y), {"marker": "o", "linewidth": 1.3}
    _draw(chart, curves, lines, "predicted", "observed", "calibration_slope", **look)
    chart.diagonal(say("calibration.perfect"))
    if curves.alone:
        (bins,) = lines.values()
        ends = bins["ci_low"], bins["ci_high"]
        chart.vertical_bars(bins["predicted"], *ends, color=style.BLUE, linewidth=1.2, alpha=0.45)
    ending = say("calibration.bars") if curves.alone else curves.legend
    return chart.picture("calibration", say("calibration.caption"), ending)


def decision_curve(curves: Curves) -> Picture | None:
    if not (lines := curves.lines("decision_curve")):
        return None
    top = max(np.nanmax([c["model"], c["treat_all"]], initial=1e-9) for c in lines.values())
    # Up to where the model has next to no benefit left, and well past where acting on all has none.
    reach = max(
        max(
            1.3 * c["threshold"][np.minimum.accumulate(c["model"]) > top / 25].max(initial=0),
            3 * c["threshold"][c["treat_all"] > 0].max(initial=c["threshold"][0]),
        )
        for c in lines.values()
    )
    y = axis.linear(say("decision_curve.y"), [-0.15 * top, top])
    chart = Chart(say("decision_curve.title"), axis.shares(say("decision_curve.x"), reach), y)
    _draw(chart, curves, lines, "threshold", "model")
    chart.key(say("decision_curve.all"), **style.REFERENCE)
    chart.horizontal(0, key=say("decision_curve.none"), **style.REFERENCE | {"linestyle": "-"})
    for name, line in lines.items():  # Acting on all differs by class, but not by model.
        colour = style.series(curves.names.index(name))["color"]
        own = {"color": colour, "alpha": 0.6} if curves.legend else {}
        chart.line(line["threshold"], line["treat_all"], **style.REFERENCE | own)
    return chart.picture("decision_curve", say("decision_curve.caption"), curves.legend)


def gains(curves: Curves) -> Picture | None:
    lines = {
        name: {column: np.append(0, cells) for column, cells in line.items()}
        for name, line in curves.lines("gains").items()
    }
    if not lines:
        return None
    chart = Chart(say("gains.title"), axis.shares(say("gains.x")), axis.shares(say("gains.y")))
    _draw(chart, curves, lines, "share_of_rows", "share_of_positives")
    chart.diagonal(say("gains.random"))
    ending = curves.legend
    if curves.alone:
        (line,) = lines.values()
        found = float(np.interp(0.2, line["share_of_rows"], line["share_of_positives"]))
        chart.line([0.2], [found], **_POINT)
        ending = say("gains.top", found=found, lift=5 * found)
    return chart.picture("gains", say("gains.caption"), ending)


def _draw(
    chart: Chart, curves: Curves, lines: Lines, x: str, y: str, score: str = "", **look: Any
) -> None:
    """In the key, a lone line goes by its score."""
    value = curves.score(score)
    lone = say("figure.model" if np.isnan(value) else f"figure.{score}", value=value)
    for name, line in lines.items():
        own = style.series(curves.names.index(name), linewidth=1.9 if curves.alone else 1.4)
        chart.line(line[x], line[y], key=lone if curves.alone else name, **own | look)


def _mark_threshold(chart: Chart, curves: Curves, x: float, y: float) -> None:
    if not np.isnan(x + y):
        key = say("figure.threshold", threshold=curves.records[0].facts["threshold"])
        chart.line([x], [y], key=key, **_POINT)
