"""What the bootstrap of the whole procedure shows."""

import numpy as np

from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.results import Results
from logitpath.report.text import say

MOST_COLUMNS = 25


def corrected_calibration(results: Results) -> Picture | None:
    if not (curve := results.table("corrected_calibration")):
        return None
    top = np.nanmax(list(curve.values()))
    x, y = axis.shares(say("calibration.x"), top), axis.shares(say("calibration.y"), top)
    chart = Chart(say("optimism.curve"), x, y)
    looks = {"apparent": style.series(1, linestyle=style.DOTTED), "corrected": style.series(0)}
    for name, look in looks.items():
        chart.line(curve["predicted"], curve[name], key=say(f"optimism.{name}"), **look)
    chart.diagonal(say("calibration.perfect"))
    return chart.picture("corrected_calibration", say("optimism.caption"))


def chosen(results: Results) -> Picture | None:
    if not (table := results.table("chosen")):
        return None
    names, shares, in_model = (np.array(cells[:MOST_COLUMNS]) for cells in table.values())
    x = axis.Axis(say("optimism.share"), -0.04, 1.04, {0: "0%", 0.5: "50%", 1: "100%"})
    chart = Chart.forest(say("optimism.chosen"), x, [*map(results.label, names)])
    for name, look in (("kept", style.dots()), ("dropped", style.dots(1, color=style.FAINT))):
        own = np.flatnonzero(in_model == (name == "kept"))
        chart.horizontal_bars(own, 0, shares[own], color=look["color"], linewidth=1.2)
        chart.line(shares[own], own, key=say(f"optimism.{name}"), **look, markersize=7)
    total = len(table["column"])
    most = say("optimism.most", shown=MOST_COLUMNS, total=total) * (total > MOST_COLUMNS)
    return chart.picture("chosen", say("optimism.chosen_caption"), most)
