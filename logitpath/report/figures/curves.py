"""How well the model ranks rows, how true its probabilities are, and what acting on it gains."""

import numpy as np

from logitpath.report import axis, style
from logitpath.report.chart import Chart, Key, Picture
from logitpath.report.results import Results
from logitpath.report.text import percent, score


def roc(results: Results) -> Picture | None:
    curves = results.curves("roc")
    if not curves:
        return None
    x, y = axis.shares("Other rows flagged (1 − specificity)"), axis.shares("Cases found (recall)")
    keys = [*_keys(results, "AUC", "roc_auc"), ("Chance", style.REFERENCE)]
    chart = Chart("ROC curve", x, y, [*keys, *_threshold_key(results)])
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    _draw(chart, results, curves, "fpr", "tpr")
    if results.binary:
        chart.band(curves[results.positive]["fpr"], 0, curves[results.positive]["tpr"], style.BLUE)
        chart.line([1 - _value(results, "specificity")], [_value(results, "recall")], **_POINT)
    return chart.picture(
        "roc",
        "Each point on a curve is one threshold. The nearer it runs to the top left corner, the "
        "more cases are found for few false alarms." + _one_against_rest(results),
    )


def precision_recall(results: Results) -> Picture | None:
    curves = results.curves("precision_recall")
    if not curves:
        return None
    x, y = axis.shares("Cases found (recall)"), axis.shares("Flags that are right (precision)")
    keys = _keys(results, "Average precision", "average_precision")
    if results.binary:
        keys += [("Base rate", style.REFERENCE), *_threshold_key(results)]
    chart = Chart("Precision and recall", x, y, keys)
    # Steps, since precision does not change linearly between two thresholds.
    _draw(chart, results, curves, "recall", "precision", drawstyle="steps-pre")
    if results.binary:
        chart.horizontal(results.evaluate.facts["base_rate"], **style.REFERENCE)
        chart.line([_value(results, "recall")], [_value(results, "precision")], **_POINT)
    return chart.picture(
        "precision_recall",
        "Moving right finds more of the cases; the height is the share of flagged rows that "
        "really are cases. Higher is better." + _one_against_rest(results),
    )


def calibration(results: Results) -> Picture:
    curves = results.curves("calibration")
    # With a rare outcome, every point would crowd into one corner of a full square.
    columns = [c[name] for c in curves.values() for name in ("predicted", "observed", "ci_high")]
    reach = [0, np.nanmax(np.concatenate([[0.001], *columns]))]
    x, y = (
        axis.shares(label) if reach[1] > 0.6 else axis.linear(label, reach, 0.03, percent=True)
        for label in ("Predicted probability", "Share that were cases")
    )
    keys = [*_keys(results, "Slope", "calibration_slope"), ("Perfect", style.REFERENCE)]
    chart = Chart("Calibration", x, y, keys)
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    _draw(chart, results, curves, "predicted", "observed", marker="o", linewidth=1.3)
    caption = (
        "Rows are grouped by predicted probability. On the diagonal, a prediction of 30% comes "
        "true 30% of the time; below it the model overstates."
    )
    if results.binary:
        bins = curves[results.positive]
        ends = [[bins["predicted"], bins["ci_low"]], [bins["predicted"], bins["ci_high"]]]
        chart.segments(np.transpose(ends, (2, 0, 1)), color=style.BLUE, linewidth=1.2, alpha=0.45)
        caption += " Bars are 95% intervals."
    return chart.picture("calibration", caption + _one_against_rest(results))


def decision_curve(results: Results) -> Picture | None:
    curves = results.curves("decision_curve")
    if not curves:
        return None
    top = max(np.nanmax([c["model"], c["treat_all"]], initial=1e-4) for c in curves.values())
    none = style.REFERENCE | {"linestyle": "-"}
    keys = [*_keys(results), ("Act on all", style.REFERENCE), ("Act on none", none)]
    x = axis.shares("Probability at which acting is worth it")
    chart = Chart("Decision curve", x, axis.linear("Net benefit", [-0.15 * top, top]), keys)
    chart.horizontal(0, **none)
    own_colour = {"color": style.FAINT} if results.binary else {"alpha": 0.6}
    thin = {"linewidth": 1.1, "linestyle": style.DASHED, **own_colour}
    _draw(chart, results, curves, "threshold", "treat_all", **thin)
    _draw(chart, results, curves, "threshold", "model")
    return chart.picture(
        "decision_curve",
        "Net benefit is the cases found for each row, less a charge for false alarms. The model "
        "helps where it beats both acting on all and acting on none." + _one_against_rest(results),
    )


def gains(results: Results) -> Picture | None:
    curves = results.curves("gains")
    if not curves:
        return None
    x, y = axis.shares("Rows taken, highest probability first"), axis.shares("Cases found")
    chart = Chart("Gains", x, y, [*_keys(results), ("At random", style.REFERENCE)])
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    from_zero = {
        name: {column: np.append(0, cells) for column, cells in curve.items()}
        for name, curve in curves.items()
    }
    _draw(chart, results, from_zero, "share_of_rows", "share_of_positives")
    caption = "How many of the cases are reached by working down from the likeliest row."
    if results.binary:
        curve = from_zero[results.positive]
        found = float(np.interp(0.2, curve["share_of_rows"], curve["share_of_positives"]))
        chart.line([0.2], [found], **_POINT)
        caption += f" The top 20% of rows hold {percent(found)} of them: a lift of {found * 5:.1f}."
    return chart.picture("gains", caption + _one_against_rest(results))


_POINT = {**style.dots(0), "color": style.INK, "markersize": 7, "zorder": 3}


def _value(results: Results, name: str) -> float:
    return results.scores[name]["value"] if name else np.nan


def _keys(results: Results, label: str = "", name: str = "") -> list[Key]:
    """The classes, or else the model's line with the score of that name."""
    if not results.binary:
        return [(own, style.series(i)) for i, own in enumerate(results.drawn_classes)]
    value = _value(results, name)
    return [("Model" if np.isnan(value) else f"{label} {score(value)}", style.series(0))]


def _threshold_key(results: Results) -> list[Key]:
    return [(f"Threshold {percent(results.threshold)}", _POINT)] if results.binary else []


def _draw(chart: Chart, results: Results, curves: dict, x: str, y: str, **look: object) -> None:
    for name, curve in curves.items():
        own = style.series(0 if results.binary else results.drawn_classes.index(name))
        chart.line(curve[x], curve[y], **own | {"linewidth": 1.9 if results.binary else 1.4} | look)


def _one_against_rest(results: Results) -> str:
    return "" if results.binary else " Each class is set against all the others."
