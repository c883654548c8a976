"""What changes with C: the cross-validated score and the coefficients."""

from collections.abc import Mapping

import numpy as np

from logitpath.files import Table
from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.results import Results
from logitpath.report.tables import split_by
from logitpath.report.text import brief, level_name, say

NAMED_PATHS = 6
MOST_PATHS = 30

# Values of C, and something measured at each.
Curve = tuple[np.ndarray, ...]


def cv_curve(results: Results) -> Picture | None:
    table = results.train.table("cv_curve")
    if not table:
        return None
    if len(set(table["C"])) == 1:
        return _l1_ratio_curve(results, table)
    parts = split_by(table, "l1_ratio")
    curves = {
        f"l1_ratio {brief(ratio)}" if len(parts) > 1 else say("tuning.mean"): (
            part["C"],
            part["log_loss"],
            part["std_error"],
        )
        for ratio, part in parts.items()
    }
    chart = loss_chart(say("tuning.title"), curves)
    chart.vertical(results.fit["log10_C"], key=_chosen(results), **style.CHOICE)
    rule = say("tuning.1se") * (results.params["train.select"] == "1se")
    return chart.picture("cv_curve", say("tuning.band"), say("tuning.caption"), rule)


def _l1_ratio_curve(results: Results, table: Table) -> Picture:
    """C was given, and only the mix of the two penalties was chosen."""
    order = np.argsort(table["l1_ratio"])
    ratio, loss, error = (np.take(table[c], order) for c in ("l1_ratio", "log_loss", "std_error"))
    chosen = results.train.metrics["l1_ratio"]
    x = axis.linear(say("tuning.ratio"), ratio)
    y = axis.linear(say("tuning.loss"), [loss - error, loss + error])
    chart = Chart(say("tuning.ratio_title"), x, y)
    chart.band(ratio, loss - error, loss + error, style.BLUE)
    chart.line(ratio, loss, marker="o", **style.series(0))
    chart.vertical(chosen, key=say("tuning.ratio_chosen", ratio=chosen), **style.CHOICE)
    return chart.picture("cv_curve", say("tuning.band"))


def path(results: Results) -> Picture | None:
    table = results.train.table("path")
    if not table or len(set(table["C"])) < 2:
        return None
    curves, table = {}, {"class": [""] * len(table["C"])} | table
    for (of_class, term), part in split_by(table, "class", "term").items():
        name = ": ".join(filter(None, [of_class, results.label(term)]))
        curves[name] = part["C"], part["standardized"]
    chart = path_chart(say("path.title"), curves, results.fit["C"], _chosen(results))
    return chart.picture("path", say("path.caption"))


def loss_chart(title: str, curves: Mapping[str, Curve]) -> Chart:
    """Each curve is (C, log loss, standard error). C is NaN for a fit without a penalty."""
    Cs, losses, errors = (np.concatenate(part) for part in zip(*curves.values(), strict=True))
    x = axis.logarithmic(say("tuning.C"), np.log10(Cs))
    y = axis.linear(say("tuning.loss"), [*losses, *losses - errors, *losses + errors])
    chart = Chart(title, x, y)
    for index, (name, curve) in enumerate(curves.items()):
        (C, loss, error), colour = _in_order(curve), style.series(index)["color"]
        if np.isnan(C).all():
            C, loss, error = np.array([x.low, x.high]), loss[[0, 0]], error[[0, 0]]
        elif len(C) <= 12:
            chart.line(C, loss, **style.dots(color=colour))
        if len(C) == 1:
            chart.line(C[[0, 0]], [*loss - error, *loss + error], color=colour, alpha=0.3)
        chart.band(C, loss - error, loss + error, colour)
        chart.line(C, loss, key=name, **style.series(index))
    return chart


def path_chart(title: str, curves: Mapping[str, Curve], chosen: float, key: str) -> Chart:
    """Each curve is (C, coefficient). The largest at the `chosen` C get a name."""
    paths, focus = {name: _in_order(curve) for name, curve in curves.items()}, np.log10(chosen)

    def size(name: str) -> tuple[float, float]:
        C, coefficient = paths[name]
        # A run logs only its leading terms, so a line may stop short of the focus.
        return abs(np.interp(focus, C, coefficient, left=0, right=0)), np.abs(coefficient).max()

    leading = sorted(paths, key=size, reverse=True)[:MOST_PATHS]
    x = axis.logarithmic(say("tuning.C"), np.concatenate([paths[name][0] for name in leading]))
    sizes = np.concatenate([[0], *(paths[name][1] for name in leading)])
    chart = Chart(title, x, axis.linear(say("path.y"), sizes))
    for index, name in enumerate(leading[:NAMED_PATHS]):  # The larger lie on top.
        look = style.series(index, zorder=2 - index / 100)
        chart.line(*paths[name], key=level_name(name), **look)
    for name in leading[NAMED_PATHS:]:
        chart.line(*paths[name], color="#c5ccd4", linewidth=0.9, zorder=1)
    chart.vertical(focus, key=key, **style.CHOICE)
    return chart


def _in_order(curve: Curve) -> Curve:
    """By rising C, which becomes its log10."""
    order = np.argsort(curve[0], kind="stable")
    return np.log10(curve[0][order]), *(values[order] for values in curve[1:])


def _chosen(results: Results) -> str:
    return say("tuning.chosen", C=results.fit["C"])
