"""The README's picture of accuracy against time."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, PercentFormatter


def draw(points: dict[str, tuple[float, float, bool]], tables: int, path: Path) -> None:
    """By name: CPU seconds, the loss as a share of the linear model's, and whether it is ours."""
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, (seconds, loss, is_ours) in points.items():
        look = {"color": "#0072B2" if is_ours else "#666666"}
        axes.plot(seconds, 1 - loss, "o", markersize=8, **look)
        look |= {"fontweight": "bold" if is_ours else "normal", "fontsize": 9, "ha": "center"}
        axes.annotate(name, (seconds, 1 - loss), (0, 7), textcoords="offset points", **look)
    axes.set(xscale="log", xlabel="CPU seconds, with all tuning (geometric mean)")
    axes.set(ylabel="Fall in test log loss from a linear model")
    axes.set_title(f"logitpath (blue) and its peers, on {tables} tables that it was not tuned on")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.margins(0.1)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.hashsalt": "logitpath"}):
        figure.savefig(path, metadata={"Date": None})
