"""Fit names into a figure. The font is the viewer's, so widths are generous guesses in points."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from logitpath.report.drawing.style import FONT_SIZE

MOST_LINES = 3

# XML cannot hold most of these, and a line break would spill into the next label.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
# Not after a minus sign, which belongs to its number.
_UP_TO_A_BREAK = re.compile(r".*(?:[ =<≤≥_:/,，、]|\w-)")


def width(text: str, size: float = FONT_SIZE) -> float:
    return size * max(sum(map(_ems, line)) for line in text.split("\n"))


def shorten(text: str, room: float, size: float = FONT_SIZE) -> str:
    """One line that fits in `room`. The middle goes, since a term's level is at its end."""
    text = CONTROLS.sub(" ", text)
    if width(text, size) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / size * 3)), 0, -1):
        short = text[: kept - kept // 2] + "…" + text[len(text) - kept // 2 :]
        if width(short, size) <= room:
            return short
    return "…"


def wrapped(names: Sequence[str], room: float) -> list[str]:
    """Each name on a few lines of that width, so that no two of them read alike."""
    labels = [_wrap(name, room) for name in names]
    for label, times in Counter(labels).items():
        if times > 1:
            alike = {place: names[place] for place, own in enumerate(labels) if own == label}
            shared = takewhile(lambda at: len(set(at)) == 1, zip(*alike.values(), strict=False))
            start = len(list(shared)) - 6
            for place, name in alike.items():
                # Too long to show whole: keep how it starts, and where it parts from the others.
                short = f"{name[:8]}…{name[start:]}" if start > 9 else name
                labels[place] = _wrap(short, room)
    times_used = Counter(labels)
    return [
        label if times_used[label] == 1 else _wrap(f"{place + 1}. {name}", room)
        for place, (name, label) in enumerate(zip(names, labels, strict=True))
    ]


def _wrap(name: str, room: float) -> str:
    rest, lines = CONTROLS.sub(" ", name), list[str]()
    while len(lines) < MOST_LINES - 1 and width(rest) > room:
        line = rest[: int(room / FONT_SIZE * 3)]
        while len(line) > 1 and width(line) > room:
            line = line[:-1]
        if (words := _UP_TO_A_BREAK.match(line)) and 2 * words.end() > len(line):
            line = words[0]
        lines.append(line.rstrip())
        rest = rest[len(line) :].lstrip()
    return "\n".join(filter(None, [*lines, shorten(rest, room)]))


def _ems(character: str) -> float:
    if character in " .,:;'|!()[]ijlftrI":
        return 0.36
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.72 if character.isupper() or character in "=+−<>×→←" else 0.62
