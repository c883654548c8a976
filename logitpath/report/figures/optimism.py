"""What the bootstrap of the whole procedure shows."""

import numpy as np

from logitpath.report import axis, style
from logitpath.report.chart import Chart, Picture
from logitpath.report.figures.curves import shares_up_to
from logitpath.report.figures.effects import forest
from logitpath.report.results import Results
from logitpath.report.text import say

MOST_COLUMNS = 25


def corrected_calibration(results: Results) -> Picture | None:
    if not (curve := results.table("corrected_calibration")):
        return None
    top = np.nanmax(list(curve.values()))
    x, y = (shares_up_to(say(f"calibration.{name}"), top) for name in "xy")
    looks = {
        "apparent": style.series(1) | {"linestyle": style.DOTTED},
        "corrected": style.series(0),
    }
    keys = [(say(f"optimism.{name}"), look) for name, look in looks.items()]
    chart = Chart(
        say("optimism.curve"), x, y, [*keys, (say("calibration.perfect"), style.REFERENCE)]
    )
    chart.line([0, 1], [0, 1], **style.REFERENCE)
    for name, look in looks.items():
        chart.line(curve["predicted"], curve[name], **look)
    return chart.picture("corrected_calibration", say("optimism.caption"))


def chosen(results: Results) -> Picture | None:
    if not (table := results.table("chosen")):
        return None
    names, shares, in_model = (cells[:MOST_COLUMNS] for cells in table.values())
    looks = [style.dots(1) | {"color": style.FAINT}, style.dots(0)]
    keys = [(say("optimism.kept"), looks[1]), (say("optimism.dropped"), looks[0])]
    x = axis.Axis(say("optimism.share"), -0.04, 1.04, {0: "0%", 0.5: "50%", 1: "100%"})
    chart = forest(say("optimism.chosen"), x, names, keys)
    for place, (share, kept) in enumerate(zip(shares, in_model, strict=True)):
        chart.line([0, share], [place, place], color=looks[int(kept)]["color"], linewidth=1.2)
        chart.line([share], [place], **looks[int(kept)] | {"markersize": 7})
    total = len(table["column"])
    most = say("optimism.most", shown=MOST_COLUMNS, total=total) * (total > MOST_COLUMNS)
    return chart.picture("chosen", say("optimism.chosen_caption"), most)
