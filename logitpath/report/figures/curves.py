"""How well the model ranks rows, how true its probabilities are, and what acting on it gains."""

import numpy as np

from logitpath.report import axis, style
from logitpath.report.chart import Chart, Key, Picture
from logitpath.report.results import Results
from logitpath.report.text import say

SETTLED_RECALL = 0.15


def roc(results: Results) -> Picture | None:
    curves = results.curves("roc")
    if not curves:
        return None
    x, y = axis.shares(say("roc.x")), axis.shares(say("figure.recall"))
    keys = [*_keys(results, "roc.key", "roc_auc"), (say("roc.chance"), style.REFERENCE)]
    chart = Chart(say("roc.title"), x, y, [*keys, *_threshold_key(results, "recall")])
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    _draw(chart, results, curves, "fpr", "tpr")
    if results.binary:
        chart.band(curves[results.positive]["fpr"], 0, curves[results.positive]["tpr"], style.BLUE)
        chart.line([1 - _value(results, "specificity")], [_value(results, "recall")], **_POINT)
    return chart.picture("roc", say("roc.caption"), _one_against_rest(results))


def precision_recall(results: Results) -> Picture | None:
    curves = results.curves("precision_recall")
    if not curves:
        return None
    # With a rare outcome the first few flags swing up to 100%, and would flatten all the rest.
    steady = [c["precision"][c["recall"] >= SETTLED_RECALL].max() for c in curves.values()]
    top = 1.2 * np.nanmax([*steady, _value(results, "precision") if results.binary else 0])
    x, y = axis.shares(say("figure.recall")), shares_up_to(say("precision_recall.y"), top)
    keys = _keys(results, "precision_recall.key", "average_precision")
    if results.binary:
        keys.append((say("precision_recall.base_rate"), style.REFERENCE))
    chart = Chart(say("precision_recall.title"), x, y, keys + _threshold_key(results, "precision"))
    # Steps, since precision does not change linearly between two thresholds.
    _draw(chart, results, curves, "recall", "precision", drawstyle="steps-pre")
    if results.binary:
        chart.horizontal(results.evaluate.facts["base_rate"], **style.REFERENCE)
        chart.line([_value(results, "recall")], [_value(results, "precision")], **_POINT)
    is_cut = any(curve["precision"].max() > y.high for curve in curves.values())
    return chart.picture(
        "precision_recall",
        say("precision_recall.caption"),
        say("precision_recall.cut") * is_cut,
        _one_against_rest(results),
    )


def calibration(results: Results) -> Picture:
    curves = results.curves("calibration")
    # With a rare outcome, every point would crowd into one corner of a full square.
    columns = [c[name] for c in curves.values() for name in ("predicted", "observed", "ci_high")]
    top = np.nanmax(np.concatenate([[0.001], *columns]))
    x, y = shares_up_to(say("calibration.x"), top), shares_up_to(say("calibration.y"), top)
    keys = _keys(results, "calibration.key", "calibration_slope")
    keys.append((say("calibration.perfect"), style.REFERENCE))
    chart = Chart(say("calibration.title"), x, y, keys)
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    _draw(chart, results, curves, "predicted", "observed", marker="o", linewidth=1.3)
    if results.binary:
        bins = curves[results.positive]
        ends = [[bins["predicted"], bins["ci_low"]], [bins["predicted"], bins["ci_high"]]]
        chart.segments(np.transpose(ends, (2, 0, 1)), color=style.BLUE, linewidth=1.2, alpha=0.45)
    ending = say("calibration.bars") if results.binary else _one_against_rest(results)
    return chart.picture("calibration", say("calibration.caption"), ending)


def decision_curve(results: Results) -> Picture | None:
    curves = results.curves("decision_curve")
    if not curves:
        return None
    top = max(np.nanmax([c["model"], c["treat_all"]], initial=1e-9) for c in curves.values())
    none = style.REFERENCE | {"linestyle": "-"}
    keys = [(say("decision_curve.all"), style.REFERENCE), (say("decision_curve.none"), none)]
    # Up to where the model has next to no benefit left, and well past where acting on all has none.
    reaches = [
        max(
            1.3 * c["threshold"][np.minimum.accumulate(c["model"]) > top / 25].max(initial=0),
            3 * c["threshold"][c["treat_all"] > 0].max(initial=c["threshold"][0]),
        )
        for c in curves.values()
    ]
    x = shares_up_to(say("decision_curve.x"), max(reaches))
    y = axis.linear(say("decision_curve.y"), [-0.15 * top, top])
    chart = Chart(say("decision_curve.title"), x, y, _keys(results) + keys)
    chart.horizontal(0, **none)
    own_colour = {"color": style.FAINT} if results.binary else {"alpha": 0.6}
    thin = {"linewidth": 1.1, "linestyle": style.DASHED, **own_colour}
    _draw(chart, results, curves, "threshold", "treat_all", **thin)
    _draw(chart, results, curves, "threshold", "model")
    caption = say("decision_curve.caption"), _one_against_rest(results)
    return chart.picture("decision_curve", *caption)


def gains(results: Results) -> Picture | None:
    curves = results.curves("gains")
    if not curves:
        return None
    x, y = axis.shares(say("gains.x")), axis.shares(say("gains.y"))
    chart = Chart(
        say("gains.title"), x, y, [*_keys(results), (say("gains.random"), style.REFERENCE)]
    )
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    from_zero = {
        name: {column: np.append(0, cells) for column, cells in curve.items()}
        for name, curve in curves.items()
    }
    _draw(chart, results, from_zero, "share_of_rows", "share_of_positives")
    ending = _one_against_rest(results)
    if results.binary:
        curve = from_zero[results.positive]
        found = float(np.interp(0.2, curve["share_of_rows"], curve["share_of_positives"]))
        chart.line([0.2], [found], **_POINT)
        ending = say("gains.top", found=found, lift=5 * found)
    return chart.picture("gains", say("gains.caption"), ending)


_POINT = {**style.dots(0), "color": style.INK, "markersize": 7, "zorder": 3}


def shares_up_to(label: str, top: float) -> axis.Axis:
    return axis.shares(label) if top > 0.6 else axis.linear(label, [0, top], 0.03, percent=True)


def _value(results: Results, name: str) -> float:
    return results.scores[name]["value"] if name else np.nan


def _keys(results: Results, code: str = "", name: str = "") -> list[Key]:
    """The classes, or else the model's line with the score of that name."""
    if not results.binary:
        return [(own, style.series(i)) for i, own in enumerate(results.drawn_classes)]
    value = _value(results, name)
    return [(say("figure.model" if np.isnan(value) else code, value=value), style.series(0))]


def _threshold_key(results: Results, height: str) -> list[Key]:
    """None where the score that is the point's height is undefined, as it is then not drawn."""
    if not results.binary or np.isnan(_value(results, height)):
        return []
    return [(say("figure.threshold", threshold=results.threshold), _POINT)]


def _draw(chart: Chart, results: Results, curves: dict, x: str, y: str, **look: object) -> None:
    for name, curve in curves.items():
        own = style.series(0 if results.binary else results.drawn_classes.index(name))
        chart.line(curve[x], curve[y], **own | {"linewidth": 1.9 if results.binary else 1.4} | look)


def _one_against_rest(results: Results) -> str:
    return "" if results.binary else say("figure.each_class")
