"""The colours and type that every figure shares. templates/style.css is the page's side of it."""

from typing import Any

INK = "#1f2933"
MUTED = "#5b6773"
FAINT = "#9aa5b1"
GRID = "#e7ebef"

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, ORANGE = "#0072b2", "#d55e00"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#3d3d3d")
MARKERS = "o^sDvP"
DASHED, DOTTED = (0, (4, 2.5)), (0, (1, 2))

# Orange always means "towards the positive class", and blue "away from it".
RAISES, LOWERS = ORANGE, BLUE
# Over areas and under lines, whenever it is drawn.
REFERENCE: dict[str, Any] = {"color": FAINT, "linewidth": 1.1, "linestyle": DASHED, "zorder": 1.5}
CHOICE: dict[str, Any] = {"color": INK, "linewidth": 1.1, "linestyle": DOTTED}

# Sizes are in points. A figure this wide is drawn at about its own size on a phone.
WIDTH = 400
FONT_SIZE = 12.5  # No text is smaller.
LINE = 14  # from one line of a label to the next

# The viewer's own fonts draw the text, so every script that the viewer can read appears.
FONTS = (
    "-apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, "
    "'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
)

RC: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.color": INK,
    "font.family": "DejaVu Sans",
    "font.size": FONT_SIZE,
    "lines.linewidth": 1.9,
    "lines.solid_capstyle": "round",
    "lines.markersize": 5,
    "lines.markeredgewidth": 0,
    "lines.scale_dashes": False,
    "patch.linewidth": 0,
}


def series(index: int, **changes: Any) -> dict[str, Any]:
    """The look of a figure's nth line. Once the colours are used up, dashes tell lines apart."""
    lap, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": ("-", DASHED, DOTTED)[lap % 3]} | changes


def dots(index: int = 0, **changes: Any) -> dict[str, Any]:
    """The look of the nth kind of point: it differs in shape as well as in colour."""
    return series(index) | {"linestyle": "none", "marker": MARKERS[index % len(MARKERS)]} | changes


def swatch(colour: str, alpha: float = 1) -> dict[str, Any]:
    """The look, in a key, of an area or a thick bar."""
    return {"color": colour, "alpha": alpha, "linewidth": 8, "solid_capstyle": "butt"}
