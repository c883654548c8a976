"""The frame of every figure: a title, a key and two axes, in a fixed layout measured in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from logitpath.report.drawing import axis, style
from logitpath.report.drawing.axis import Axis
from logitpath.report.drawing.labels import shorten, width, wrapped
from logitpath.report.drawing.svg import to_svg
from logitpath.report.text import sentences

ROW_HEIGHT, NAME_ROOM = 20, 215  # of a forest's rows
_EDGE, _RIGHT, _LINE, _SAMPLE = 4, 18, 17, 22
_FIRST = {"zorder": 2.9}  # of the texts in the SVG, which are read aloud and copied in order


@dataclass(frozen=True)
class Picture:
    name: str
    svg: str
    # How to read it.
    caption: str
    title: str
    figure: Figure


class Chart:
    """Everything is plain text and lines: Matplotlib's own axes cost several times as much."""

    def __init__(
        self, title: str, x: Axis, y: Axis, height: float = 220, beside: Sequence[str] = ()
    ) -> None:
        """`beside` has a text for each mark of `y`, to stand on the right."""
        self.title, self.x, self.y = shorten(title, style.WIDTH - 30, 15), x, y
        self._keys: list[tuple[str, dict[str, Any]]] = []
        self._levels = _levels(y, height)
        height = self._levels.max()
        left = max(map(width, y.marks.values()), default=0) + (28 if y.label else 10)
        bottom = (30 if x.label else 12) + style.LINE * x.lines
        right = max([_RIGHT, *(0.92 * width(text) + 3 * _EDGE for text in beside)])
        across, self.figure = style.WIDTH - left - right, Figure(dpi=72)
        self._frame = Bbox.from_bounds(left, bottom, across, height)
        self._in_points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._clip = TransformedBbox(self._frame, self._in_points)

        for value, label in x.marks.items():
            place = self._points(value, y.low)[0]
            self._write(place, bottom - 16, label, ha="center")
        for value, label in y.marks.items():
            place = self._points(x.low, value)[1]
            self._write(left - 6, place - 4 + style.LINE * label.count("\n") / 2, label, ha="right")
        for value, text in zip(y.marks, beside, strict=False):
            self._write(style.WIDTH - _EDGE, self._points(x.low, value)[1] - 4, text, ha="right")
        label = shorten(x.label, style.WIDTH - 2 * _EDGE)
        middle = min(left + across / 2, style.WIDTH - _EDGE - width(label) / 2)
        self._write(middle, 8, label, ha="center", color=style.INK)
        upright = {"rotation": 90, "rotation_mode": "anchor", "ha": "center", "color": style.INK}
        self._write(14, bottom + height / 2, shorten(y.label, height + 50), **upright)
        grid = [((v, y.low), (v, y.high)) for v in x.marks if x.grid]
        grid += [((x.low, v), (x.high, v)) for v in y.marks if y.grid]
        self.segments(grid, color=style.GRID, linewidth=0.9, zorder=0)

    @classmethod
    def forest(cls, title: str, x: Axis, names: Sequence[str]) -> "Chart":
        """With one row for each name, the first at the top."""
        y = axis.names("", names, NAME_ROOM, downward=True)
        return cls(title, x, y, max(ROW_HEIGHT * len(names), 60))

    def key(self, label: str, **look: Any) -> None:
        """Add to the key. A look, here and below, is Line2D's properties."""
        if label:
            self._keys.append((label, look))

    def line(self, x: ArrayLike, y: ArrayLike, *, key: str = "", **look: Any) -> None:
        across, up = self._points(x, y).T
        self._draw(Line2D(across, up, **look))
        self.key(key, **look)

    def segments(self, ends: np.ndarray | list, **look: Any) -> None:
        """Many ((x, y), (x, y)) strokes as one line with gaps."""
        pairs = np.asarray(ends, float).reshape(-1, 2, 2)
        points = np.concatenate([pairs, np.full((len(pairs), 1, 2), np.nan)], axis=1)
        self.line(points[..., 0].ravel(), points[..., 1].ravel(), solid_capstyle="butt", **look)

    def vertical_bars(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, **look: Any) -> None:
        self.segments(np.column_stack(np.broadcast_arrays(x, low, x, high)), **look)

    def horizontal_bars(self, y: ArrayLike, low: ArrayLike, high: ArrayLike, **look: Any) -> None:
        self.segments(np.column_stack(np.broadcast_arrays(low, y, high, y)), **look)

    def diagonal(self, key: str = "") -> None:
        self.line([0, 1], [0, 1], key=key, **style.REFERENCE)

    def vertical(self, x: float, **look: Any) -> None:
        self.line([x, x], [self.y.low, self.y.high], **look)

    def horizontal(self, y: float, **look: Any) -> None:
        self.line([self.x.low, self.x.high], [y, y], **look)

    def area(self, corners: ArrayLike, color: str, alpha: float) -> None:
        self._draw(Polygon(self._points(*np.asarray(corners).T), facecolor=color, alpha=alpha))

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, color: str) -> None:
        points = np.column_stack(np.broadcast_arrays(x, low, high))
        points = points[np.isfinite(points).all(axis=1)]
        if len(points):
            self.area(np.vstack([points[:, :2], points[::-1, ::2]]), color, 0.13)

    def tiles(self, colours: np.ndarray) -> None:
        """A (rows, columns, RGB) grid of cells, centred on whole numbers."""
        rows, columns = np.indices(colours.shape[:2]).reshape(2, -1)
        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
        cells = self._points(columns[:, None] + square[:, 0], rows[:, None] + square[:, 1])
        look: dict[str, Any] = {"edgecolors": "white", "linewidths": 2}
        self._draw(PolyCollection(list(cells), facecolors=colours.reshape(-1, 3), **look))

    def label(self, x: float, y: float, text: str, **look: Any) -> None:
        across, up = self._points(x, y)
        self._write(
            across, up, text, **{"ha": "center", "va": "center", "color": style.INK, **look}
        )

    def picture(self, name: str, *caption: str) -> Picture:
        """Only now is the key known, and so the height. All else is measured from the bottom."""
        self._draw_heading()
        svg = to_svg(self.figure, name, self.title)
        return Picture(name, svg, sentences(*caption), self.title, self.figure)

    def _points(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Where values fall in the figure, as (..., 2)."""
        frame = self._frame
        across = (np.asarray(x, float) - self.x.low) / (self.x.high - self.x.low) * frame.width
        up = (np.asarray(y, float) - self.y.low) / (self.y.high - self.y.low)
        if self.y.lines == 1:
            up = up * frame.height
        else:
            up = np.interp(up, np.linspace(0, 1, len(self._levels)), self._levels)
        return np.stack([frame.x0 + across, frame.y0 + up], axis=-1)

    def _draw(self, artist: Artist) -> None:
        artist.set_transform(self._in_points)
        artist.set_clip_box(self._clip)
        self.figure.add_artist(artist)

    def _write(self, x: float, y: float, text: str, **look: Any) -> None:
        look.setdefault("color", style.MUTED)
        for row, line in enumerate(text.split("\n")):
            self.figure.text(x, y - style.LINE * row, line, transform=self._in_points, **look)

    def _draw_heading(self) -> None:
        """The title, and under it the key, laid out like words."""
        labels = wrapped([name for name, _ in self._keys], style.WIDTH - 2 * _EDGE - _SAMPLE)
        places, start, row, rows = [], float(_EDGE), 0, 0
        for label in labels:
            needed = _SAMPLE + width(label)
            if start + needed > style.WIDTH:
                start, row = _EDGE, rows
            places.append((start, row))
            start, rows = start + needed + 10, max(rows, row + 1 + label.count("\n"))
        first = self._frame.y1 + _LINE * rows
        self.figure.set_size_inches(style.WIDTH / 72, (first + 34) / 72)
        self._write(
            _EDGE, first + 18, self.title, size=15, weight="bold", color=style.INK, **_FIRST
        )
        for label, (start, row), (_, look) in zip(labels, places, self._keys, strict=True):
            xs, level = [start, start + 8, start + 16], first - _LINE * row
            sample = Line2D(xs, [level] * 3, transform=self._in_points, markevery=[1], **look)
            self.figure.add_artist(sample)
            self._write(start + _SAMPLE, level - 4, label, **_FIRST)


def tint(colour: str, strength: np.ndarray) -> np.ndarray:
    """RGB for each strength, from nearly white at 0 to the colour itself at 1."""
    palest = np.array(to_rgb("#f3f5f7"))
    return palest + strength[..., None] * (np.array(to_rgb(colour)) - palest)


def _levels(y: Axis, height: float) -> np.ndarray:
    """The heights of the edges between named rows, from the bottom. A wrapped name needs more."""
    if y.lines == 1:
        return np.array([0, height])
    needed = [style.LINE * (1 + mark.count("\n")) + 6 for mark in reversed(y.marks.values())]
    return np.cumsum([0, *np.maximum(needed, height / len(needed))])
