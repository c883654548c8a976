"""A Matplotlib figure as SVG that stands alone or sits in a page, the same on every machine."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure

from logitpath.report.drawing import labels, style

_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# Inside a tag only: the same words in a user's name are escaped text, and hold no "<".
_FONT = re.compile(r"(<text [^>]*?)font-family: '[^']*'; ")
_DECIMALS = re.compile(r"(\.\d\d)\d+")
_GEOMETRY = re.compile(r"<(?:path|use) [^>]*>")


@contextmanager
def house_style(fonts: Sequence[str] = ()) -> Iterator[None]:
    """Draw inside this, so that nobody's matplotlibrc changes a figure. An SVG needs no `fonts`."""
    defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    with matplotlib.rc_context(defaults | style.RC | ({"font.family": fonts} if fonts else {})):
        yield


class _Renderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple:
        """Matplotlib's fonts lack Chinese, and are not the ones that will draw the text."""
        size = prop.get_size_in_points()
        return labels.width(s, size), size, 0.24 * size

    # Groups bring ids, such as "axes_1", that would repeat from one figure of a page to the next.
    def open_group(self, s: str, gid: Any = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass


def to_svg(figure: Figure, name: str, title: str) -> str:
    """`name` salts the ids, so that they are fixed and differ between the figures of a page."""
    matplotlib.rcParams["svg.hashsalt"] = name
    written = io.StringIO()
    renderer = _Renderer(*figure.bbox.size, written, metadata=_NO_METADATA)
    figure.draw(renderer)
    renderer.finalize()
    svg = written.getvalue().partition("<svg ")[2]
    svg = _GEOMETRY.sub(lambda tag: _DECIMALS.sub(r"\1", " ".join(tag[0].split())), svg)
    svg = _FONT.sub(r"\1", svg)
    return f'<svg role="img" aria-label="{escape(title)}" font-family="{style.FONTS}" {svg}'
