"""The range of an axis, and its marks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from logitpath.report.drawing.labels import width, wrapped
from logitpath.report.text import brief

_STEPS = [1, 2, 5, 10]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    marks: dict[float, str]
    grid: bool = True

    @property
    def lines(self) -> int:
        """Of its tallest mark."""
        return 1 + max((mark.count("\n") for mark in self.marks.values()), default=0)


def shares(label: str, top: float = 1) -> Axis:
    """From 0% to 100%, or only to a low `top`, with room for a line that runs along either end."""
    if top <= 0.6:
        return linear(label, [0, top], 0.03, percent=True)
    return Axis(label, -0.012, 1.012, {step / 4: f"{25 * step}%" for step in range(5)})


def linear(label: str, values: ArrayLike, pad: float = 0.05, percent: bool = False) -> Axis:
    low, high = _span(values, pad)
    ticks = MaxNLocator(5, steps=_STEPS, min_n_ticks=3).tick_values(low, high)
    factor, unit = (100, "%") if percent else (1, "")
    # Enough digits to tell neighbours apart, however narrow the range.
    digits = 2 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low) + 1))
    marks = {t: brief(t * factor, digits) + unit for t in ticks if low <= t <= high}
    return Axis(label, low, high, marks)


def logarithmic(label: str, exponents: ArrayLike, pad: float = 0.04) -> Axis:
    """What is drawn on it is the log10 of a value; the marks show the values themselves."""
    low, high = _span(exponents, pad)
    widening = max(0.1 - (high - low), 0) / 2
    low, high = low - widening, high + widening
    if high - low < 1:
        values = np.asarray(MaxNLocator(4, steps=_STEPS).tick_values(10**low, 10**high))
        ticks = np.log10(values[values > 0])
    elif high - low < 2.05:
        decades = np.arange(math.floor(low), high)
        ticks = (decades[:, None] + np.log10([1, 2, 5])).ravel()
    else:
        step = math.ceil((high - low) / 5.5)
        ticks = np.arange(math.floor(low / step) * step, high, step)
    shown = [float(t) for t in ticks if max(low, -300) <= t <= min(high, 300)]
    return Axis(label, low, high, {t: brief(10**t, 4) for t in shown})


def ratios(label: str, exponents: ArrayLike, pad: float = 0.04) -> Axis:
    """Logarithmic, and with a mark at 1."""
    plain = logarithmic(label, np.append(exponents, 0), pad)
    apart = {
        at: text for at, text in plain.marks.items() if abs(at) > (plain.high - plain.low) / 12
    }
    return replace(plain, marks=dict(sorted((apart | {0.0: "1"}).items())))


def dates(label: str, days: np.ndarray) -> Axis:
    marks, unit = np.quantile(days, [0.15, 0.5, 0.85]).round(), "D" if np.ptp(days) <= 365 else "M"
    texts = marks.astype(int).astype("datetime64[D]").astype(f"datetime64[{unit}]")
    return Axis(label, *_span(days, 0.03), dict(zip(marks, map(str, texts), strict=True)))


def thinned(whole: Axis, most: int) -> Axis:
    """For a narrow chart: every so many marks, counted from the one nearest to 0."""
    marks = list(whole.marks.items())
    stride = math.ceil(len(marks) / most) or 1
    start = min(range(len(marks)), key=lambda at: abs(marks[at][0]), default=0)
    return replace(whole, marks=dict(marks[start % stride :: stride]))


def names(label: str, labels: Sequence[str], room: float, downward: bool = False) -> Axis:
    """One name at each of 0, 1, 2, …, wrapped to `room` points."""
    ends = (-0.5, len(labels) - 0.5)
    low, high = ends[::-1] if downward else ends
    marks = {float(place): name for place, name in enumerate(wrapped(labels, room))}
    return Axis(label, low, high, marks, grid=False)


def classes(label: str, labels: Sequence[str], room: float) -> tuple[Axis, bool]:
    """Side by side in `room`; and whether they are numbered, as their names are too long."""
    column = room / len(labels) - 2
    if len(labels) <= 3 or max(map(width, labels)) <= column:
        return names(label, labels, column), False
    return names(label, [str(place + 1) for place in range(len(labels))], room), True


def _span(values: ArrayLike, pad: float) -> tuple[float, float]:
    array = np.asarray(values, float)
    finite = array[np.isfinite(array)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    flat = high - low <= 1e-9 * max(abs(low), abs(high))
    margin = (abs(high) / 10 or 1.0) if flat else pad * (high - low)
    return low - margin, high + margin
