"""The decision boundary, over the evaluated rows counted on a grid."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from logitpath.files import Table
from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.results import Results
from logitpath.report.tables import split_by
from logitpath.report.text import say


def boundary(results: Results) -> Picture | None:
    if not (view := results.evaluate.facts.get("boundary")):
        return None
    x, y = (
        replace(axis.linear(_label(results, side), view[f"{side}_range"], pad=0.02), grid=False)
        for side in "xy"
    )
    looks = {name: style.dots(i) for i, name in enumerate(results.drawn_classes)}
    title = say("boundary.title" if view["exact"] else "boundary.projected_title")
    chart = Chart(title, x, y)
    for name, look in looks.items():
        chart.key(name, **look, markersize=7)

    rows = results.rows("boundary_planes")
    planes = {row["class"]: np.array([row["x"], row["y"], row["intercept"]]) for row in rows}
    if results.binary:
        level = np.array([0, 0, results.threshold_score])
        planes = dict(zip(results.classes, [level, *planes.values()], strict=True))
    # Larger than the axes, so that only the edges between classes show.
    reach = np.array([x.high - x.low, y.high - y.low])
    frame = (x.low, y.low) + reach * [(-0.1, -0.1), (1.1, -0.1), (1.1, 1.1), (-0.1, 1.1)]
    for name in filter(planes.__contains__, looks):
        region = frame
        for rival in planes.values():
            region = clip(region, planes[name] - rival)
        if len(region):
            chart.area(region, looks[name]["color"], 0.09)
            chart.line(*np.vstack([region, region[:1]]).T, color=style.MUTED, linewidth=1)

    _draw_cells(chart, results.table("boundary_cells"), looks, reach)
    return chart.picture(
        "boundary",
        say("boundary.caption"),
        say("boundary.exact" if view["exact"] else "boundary.projected"),
        say("boundary.outside", rows=view["rows_outside"]) if view["rows_outside"] else "",
    )


def _label(results: Results, side: str) -> str:
    """An axis is a term, unless the view is a projection."""
    view = results.evaluate.facts["boundary"]
    if view["exact"]:
        return results.label(view[f"{side}_label"])
    if not results.binary:
        return say("boundary.first" if side == "x" else "boundary.second")
    return results.label(view["x_label"]) if side == "x" else say("boundary.rest")


def _draw_cells(chart: Chart, cells: Table, looks: dict[str, dict], reach: np.ndarray) -> None:
    sharing = Counter(zip(cells["x"], cells["y"], strict=True))
    # Each class to its own scale and the rarest on top, or a rare one would be lost.
    for name, part in sorted(split_by(cells, "actual").items(), key=lambda p: -p[1]["count"].sum()):
        if name not in looks:
            continue
        # Classes that share a cell step aside, each its own way, so that none is hidden.
        angle = 2 * math.pi * list(looks).index(name) / len(looks)
        crowded = [sharing[place] > 1 for place in zip(part["x"], part["y"], strict=True)]
        aside = np.outer(reach * (math.cos(angle), math.sin(angle)) / 100, crowded)
        places = np.array([part["x"], part["y"]]) + aside
        # A few sizes, since each size is one shape that the SVG can reuse.
        fullest = max(part["count"].max(), 4 * part["count"].min())
        sizes = np.ceil(4 * np.sqrt(part["count"] / fullest))
        for size in np.unique(sizes):
            own = places[:, sizes == size]
            chart.line(*own, **looks[name], markersize=2.2 + 1.5 * size, alpha=0.75)


def clip(polygon: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """The part of a convex polygon where a·x + b·y + c ≥ 0, for the plane (a, b, c)."""
    heights = polygon @ plane[:2] + plane[2]
    kept = []
    for here in range(len(polygon)):
        before = here - 1
        if (heights[before] >= 0) != (heights[here] >= 0):
            part = heights[before] / (heights[before] - heights[here])
            kept.append(polygon[before] + part * (polygon[here] - polygon[before]))
        if heights[here] >= 0:
            kept.append(polygon[here])
    return np.reshape(kept, (-1, 2))
