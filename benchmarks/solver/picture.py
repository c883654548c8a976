"""The README's headline picture: our time beside the fastest peer's."""

from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure


class Bar(NamedTuple):
    job: str
    ours: float
    peer: str
    theirs: float


def draw(bars: list[Bar], path: Path) -> None:
    figure = Figure(figsize=(9, 0.9 + 0.52 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for row, bar in enumerate(bars):
        share = bar.ours / bar.theirs
        ours = axes.barh(row - 0.19, share, 0.36, color="#0072B2")
        theirs = axes.barh(row + 0.19, 1, 0.36, color="#BBBBBB")
        label = f"logitpath {bar.ours:.2g} s ({1 / share:.1f}×)"
        axes.bar_label(ours, [label], padding=4, fontsize=9, fontweight="bold", color="#0072B2")
        axes.bar_label(theirs, [f"{bar.peer} {bar.theirs:.2g} s"], padding=4, fontsize=9)
    axes.set_yticks(range(len(bars)), [bar.job for bar in bars], fontsize=9)
    longest = max(1, *(bar.ours / bar.theirs for bar in bars))
    axes.set(xlim=(0, 1.4 * longest), ylim=(len(bars) - 0.5, -0.5), xticks=[], frame_on=False)
    axes.tick_params(length=0)
    figure.suptitle(
        "Time to within 1e-6 of the optimum, beside the fastest peer (shorter is better)"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.hashsalt": "logitpath"}):
        figure.savefig(path, metadata={"Date": None})
