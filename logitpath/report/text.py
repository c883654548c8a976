"""Numbers and names as a reader sees them."""

import math
import re
import unicodedata
from collections.abc import Iterable

from logitpath.report.style import FONT_SIZE

UNDEFINED = "–"
C_AXIS = "C (larger is a weaker penalty)"

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# XML cannot hold most of these, and a line break would spill into the next label.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def defined(value: object) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, with a power of ten only for the very large or small."""
    if not defined(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -4 <= int(exponent) < 6:
        return fixed(value, max(digits - 1 - int(exponent), 0))
    return f"{mantissa.replace('-', '−')}×10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def brief(value: float, digits: int = 3) -> str:
    """As `number`, without trailing zeros: for settings and for the marks on an axis."""
    text = re.sub(r"\.0*(?=×|$)|(\.\d*?[1-9])0+(?=×|$)", r"\1", number(value, digits))
    return re.sub("^(−?)1×", r"\1", text)


def ratio(value: float) -> str:
    """An odds ratio, with enough digits to show how far from 1 it is."""
    gap = abs(value - 1)
    return number(value, min(2 - math.floor(math.log10(gap)), 8) if 0 < gap < 0.1 else 3)


def fixed(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}".replace("-", "−") if defined(value) else UNDEFINED


def score(value: float) -> str:
    """Three places, or as many more as it takes not to look perfect."""
    gap = min(abs(value), abs(1 - value))
    return fixed(value, -math.floor(math.log10(gap)) if 1e-6 < gap < 0.0005 else 3)


def count(value: float) -> str:
    """Weighted counts need not be whole."""
    return fixed(value, 0) if not defined(value) or value == round(value) else number(value)


def percent(share: float) -> str:
    """Never rounds a share that is neither none nor all to 0% or 100%."""
    if not defined(share):
        return UNDEFINED
    gap = min(share, 1 - share)
    places = 0 if gap <= 0 or gap >= 0.05 else max(1, -math.floor(math.log10(gap * 100)))
    return re.sub(r"\.0$", "", fixed(share * 100, min(places, 6))) + "%"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else fixed(value)


def plural(amount: float, noun: str) -> str:
    return f"{count(amount)} {noun if amount == 1 else noun + 's'}"


def named(column: str) -> str:
    """Without a header, columns are called 1, 2, …, which in a sentence would read as values."""
    return f"column {column}" if column.isdecimal() else column


def listing(names: Iterable[str], limit: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    items = list(names)
    if len(items) > limit:
        items[limit - 1 :] = [f"{len(items) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def width(text: str, size: float = FONT_SIZE) -> float:
    """A generous guess in points: the font is the viewer's, so it cannot be measured here."""
    return size * sum(map(_ems, text))


def shorten(text: str, room: float, size: float = FONT_SIZE) -> str:
    """One line that fits in `room`. The middle goes, since a term's level is at its end."""
    text = _CONTROLS.sub(" ", text)
    if width(text, size) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / size * 3)), 0, -1):
        short = text[: kept - kept // 2] + "…" + text[len(text) - kept // 2 :]
        if width(short, size) <= room:
            return short
    return "…"


def _ems(character: str) -> float:
    if character in " .,:;'|!()[]ijlftrI":
        return 0.36
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.72 if character.isupper() or character in "=+−<>×→←" else 0.62
