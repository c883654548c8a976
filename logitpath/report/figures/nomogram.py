"""The nomogram: a ruler of points, a scale for each column, and the total over its probability."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from logitpath.report.drawing import axis, style
from logitpath.report.drawing.chart import Chart, Picture
from logitpath.report.drawing.labels import width, wrapped
from logitpath.report.results import Results
from logitpath.report.tables import Row
from logitpath.report.text import brief, level_name, say

# In points of the page: all that a chart has, and the part of it that a full scale takes.
ROOM, START, LENGTH = 372, 10, 350
HEADING, SCALE, APART, NEAREST = 22, 31, 7, 5
TRACED = 4  # the roundness of a mark that is never written
WIGGLE = 3  # A curve that turns back by less than this is not folded.
SURE = 0.01  # The total ends where probabilities are this near 1, or this share of the highest.


class Tick(NamedTuple):
    at: float
    text: str
    roundness: float = math.nan  # none for one that must be written


@dataclass
class Scale:
    heading: str
    ticks: list[Tick]  # in their order along it
    named: list[Tick] = field(default_factory=list)  # written however crowded it is
    colour: str = style.INK
    even: bool = True  # whether ticks of one roundness are at even steps of value


def nomogram(run: Results) -> Picture | None:
    if not (rows := run.rows("nomogram")):
        return None
    ruler = [Tick(_at(n), str(n), 0 if n % 10 == 0 else TRACED) for n in range(0, 101, 5)]
    upper = [Scale(say("nomogram.points"), ruler, colour=style.BLUE)]
    marks = (row for row in rows if row["kind"] == "column")
    folded = False
    for _, own in groupby(marks, lambda row: (row["term"], row["by_level"])):
        scales, turns = _of_column(run, list(own))
        upper, folded = upper + scales, folded or turns
    lower = list(_of_total(run, [row for row in rows if row["kind"] == "probability"]))

    tops = np.cumsum([0, *map(_height, upper + lower)]) + 0.0
    tops[len(upper) :] += 12
    across, down = axis.Axis("", 0, ROOM, {}), axis.Axis("", tops[-1], 0, {})
    chart = Chart(say("nomogram.title"), across, down, height=tops[-1])
    guides = [tick.at for tick in ruler[::2]], HEADING + 6, tops[len(upper)] - 12
    chart.vertical_bars(*guides, color=style.GRID, linewidth=0.7, zorder=0)
    for scale, top in zip(upper + lower, tops, strict=False):
        _draw(chart, scale, top)
    pairs = say("nomogram.pairs") * any(row["by"] for row in rows)
    return chart.picture("nomogram", say("nomogram.caption"), pairs, say("nomogram.folds") * folded)


def _at(share: float, whole: float = 100) -> float:
    return START + LENGTH * share / whole


def _of_column(run: Results, rows: list[Row]) -> tuple[list[Scale], bool]:
    """Its scales, and whether a curve is folded over them."""
    first = rows[0]
    heading = run.label(first["column"])
    if first["by"]:
        by, level = run.label(first["by"]), level_name(first["by_level"])
        given = f"{by} {level}" if level[0] in "<≥" else f"{by} = {level}"
        heading = say("nomogram.given", name=heading, given=given)
    ticks = [Tick(_at(row["points"]), level_name(row["level"]), row["roundness"]) for row in rows]
    levels = sorted(tick for tick in ticks if math.isnan(tick.roundness))
    texts = wrapped([tick.text for tick in levels], ROOM / 2.5)
    levels = [tick._replace(text=text) for tick, text in zip(levels, texts, strict=True)]
    if numbers := [tick for tick in ticks if not math.isnan(tick.roundness)]:
        even = np.ptp(steps := np.diff([row["value"] for row in rows[: len(numbers)]])) < steps[0]
        scales = [Scale("", part, [part[0], part[-1]], even=even) for part in _one_way(numbers)]
        scales[-1].named += levels
    else:
        scales = [Scale("", levels, own) for own in _in_lines(levels)]
    scales[0].heading = heading
    return scales, bool(numbers) and len(scales) > 1


def _in_lines(ticks: list[Tick]) -> list[list[Tick]]:
    """Each goes in the first line that has room for its label."""
    lines: list[list[Tick]] = []
    for tick in ticks:
        if line := next((line for line in lines if _has_room([*line, tick])), None):
            line.append(tick)
        else:
            lines.append([tick])
    return lines


def _has_room(ticks: list[Tick]) -> bool:
    """Whether each label can lie under its tick, or nearly."""
    moved = np.abs(_spread(ticks) - [tick.at for tick in ticks])
    sizes = np.array([width(tick.text) + APART for tick in ticks])
    return sizes.sum() <= ROOM and bool((moved <= sizes / 2 + APART).all())


def _one_way(ticks: list[Tick]) -> list[list[Tick]]:
    """Cut where the curve turns; both parts keep that tick."""
    turns, furthest, way = [0], 0, 0.0
    for place, tick in enumerate(ticks):
        moved = tick.at - ticks[furthest].at
        if abs(moved) > WIGGLE and moved * way <= 0:
            turns += [furthest] if way else []
            way = math.copysign(1, moved)
        if moved * way > 0:
            furthest = place
    return [ticks[start : end + 1] for start, end in pairwise([*turns, len(ticks) - 1])]


def _of_total(run: Results, rows: list[Row]) -> Iterator[Scale]:
    least = SURE * max(row["value"] for row in rows)
    useful = [row["points"] for row in rows if least <= row["value"] <= 1 - SURE]
    useful = useful if len(useful) > 2 else [row["points"] for row in rows]
    step = min(s for s in (5, 10, 20, 50, 100, 200, math.inf) if np.ptp(useful) <= 10 * s)
    low, high = math.floor(min(useful) / step) * step, math.ceil(max(useful) / step) * step
    totals = np.arange(low, high + 1, step / 5)
    ruler = [Tick(_at(n - low, high - low), f"{n:.0f}", TRACED * (n % step > 0)) for n in totals]
    yield Scale(say("nomogram.total"), ruler, colour=style.BLUE)
    target = run.label(rows[0]["column"])
    for name, own in groupby(rows, lambda row: row["level"]):
        ticks = [
            Tick(_at(row["points"] - low, high - low), brief(row["value"], 4), row["roundness"])
            for row in own
            if low <= row["points"] <= high
        ]
        outcome = f"{target} {'=' if name == run.classes[-1] else '≥'} {name}"
        if ticks:
            yield Scale(
                say("nomogram.probability", outcome=outcome), ticks, [], style.ORANGE, False
            )


def _heading(scale: Scale) -> list[str]:
    return wrapped([scale.heading], ROOM * 0.92)[0].splitlines()


def _height(scale: Scale) -> float:
    breaks = max((tick.text.count("\n") for tick in scale.named), default=0)
    heading = HEADING + style.LINE * (len(_heading(scale)) - 1) if scale.heading else 0
    return heading + SCALE + style.LINE * breaks


def _draw(chart: Chart, scale: Scale, top: float) -> None:
    if lines := _heading(scale):
        chart.label(0, top + 12, "\n".join(lines), ha="left", weight="bold", color=scale.colour)
        top += HEADING + style.LINE * (len(lines) - 1)
    level, places = top + 4, [tick.at for tick in scale.ticks]
    strokes = [((min(places), level), (max(places), level))]
    taken = list(zip(sorted(scale.named), _spread(sorted(scale.named)), strict=True))
    if taken:  # A gap may lie beyond the numbers.
        ends = [(tick.at, level) for tick, _ in (taken[0], taken[-1])]
        chart.segments([ends], **style.REFERENCE | {"linewidth": 0.7, "zorder": 1})
    for roundness in range(TRACED + 1):
        ticks = [tick for tick in scale.ticks if tick.roundness <= roundness]
        gaps = [math.inf, *np.abs(np.diff([tick.at for tick in ticks])), math.inf]
        # Small strokes are of even steps, so all of one roundness are drawn, or none.
        if scale.even and min(gaps) >= NEAREST:
            strokes += [
                ((t.at, level), (t.at, level - 2.5)) for t in ticks if t.roundness == roundness
            ]
        for tick, both in zip(ticks, pairwise(gaps), strict=False):
            fits = not scale.even or min(both) >= 0.7 * width(tick.text) + APART
            if tick.roundness == roundness < TRACED and fits and _is_clear(tick, taken):
                taken.append((tick, tick.at))
    for tick, at in taken:
        strokes += [
            ((tick.at, level - 4), (tick.at, level + 1)),
            ((tick.at, level), (at, level + 6)),
        ]
        chart.label(at, level + 14, tick.text)
    chart.segments(strokes, color=scale.colour, linewidth=1)


def _is_clear(tick: Tick, taken: list[tuple[Tick, float]]) -> bool:
    own = width(tick.text) + APART
    return all(abs(tick.at - at) >= (own + width(other.text)) / 2 for other, at in taken)


def _spread(ticks: Sequence[Tick]) -> np.ndarray:
    """The middle of each label: as near its tick as it can be without touching the next."""
    sizes = np.array([width(tick.text) + APART for tick in ticks])
    packed = sizes.cumsum() - sizes / 2
    slack = np.array([tick.at for tick in ticks]) - packed
    slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    return packed + slack.clip(-APART, ROOM + APART - sizes.sum())
