"""A table as a journal prints it: a title, a header, lines of text, and notes."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from logitpath.report.text import UNDEFINED, defined, fixed, number, say


class Line(NamedTuple):
    cells: list[str]  # fewer than the header has, if the rest are blank
    style: str = ""  # "inner" is indented under the line before; "heading" is bold


@dataclass
class Printed:
    name: str
    title: str
    header: list[str]
    lines: list[Line]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Columns with nothing in them go, and so do empty notes."""
        full = [[*cells, *[""] * (len(self.header) - len(cells))] for cells, _ in self.lines]
        used = [
            at for at, cells in enumerate(zip(*full, strict=True)) if {*cells} - {"", UNDEFINED}
        ]
        self.header = [self.header[at] for at in used]
        both = zip(full, self.lines, strict=True)
        self.lines = [Line([cells[at] for at in used], line.style) for cells, line in both]
        self.notes = list(dict.fromkeys(filter(None, self.notes)))


def odds_ratio_text(middle: float, low: float = math.nan, high: float = math.nan) -> str:
    """Two places, or as many more as it takes to show how far the three lie from 1."""
    if not defined(middle):
        return UNDEFINED
    values = [value for value in (middle, low, high) if defined(value)]
    gap = max(abs(value - 1) for value in values)
    places = min(1 - math.floor(math.log10(gap)), 7) if 0 < gap < 0.05 else 2
    # An end that is rounded to 1 would hide on which side it lies.
    places += any(0 < abs(value - 1) < 0.5 / 10**places for value in values[1:])
    texts = [fixed(v, places) if 0.095 <= v < 100 else number(v, 2 + (v > 1)) for v in values]
    if len(texts) < 3 or low == high:  # as where a trend holds it at 1
        return texts[0]
    return say("paper.interval", value=texts[0], low=texts[1], high=texts[2])
