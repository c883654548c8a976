"""Words, numbers and names as a reader sees them, in the language that is being spoken."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from logitpath.columns.column import Column
from logitpath.wording import catalogue, fill, spoken

UNDEFINED = "–"

# Alone, or as in "job=(missing)"; not within a user's own "cancer (other)".
_OWN_LEVEL = re.compile(r"(?:^|(?<==)|(?<=[=,] ))\([a-z]+\)")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def say(code: str, /, **values: Any) -> str:
    """The catalogue's words. A placeholder may name one of FORMS, as `{auc:score}` does."""
    return fill(code, values, FORMS)


def say_or(code: str, otherwise: str) -> str:
    """For names that a user may add to, such as those of scores."""
    return catalogue(spoken.get()).get(code, otherwise)


def sentences(*parts: str) -> str:
    return say("list.space").join(filter(None, parts))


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
    if 0 < share < 0.01:
        return brief(share * 100, 2) + "%"
    gap = min(share, 1 - share)
    places = 0 if gap <= 0 or gap >= 0.05 else max(1, -math.floor(math.log10(gap * 100)))
    return re.sub(r"\.0$", "", fixed(share * 100, min(places, 6))) + "%"


def exact_percent(share: float) -> str:
    """For a threshold, which a reader may go on to use."""
    return (brief(share * 100) + "%") if share < 0.999 else percent(share)


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else fixed(value)


def named(column: str) -> str:
    """Without a header, columns are called 1, 2, …, which in a sentence would read as values."""
    return say("text.column", name=column) if column.isdecimal() else column


def label_of(column: Column) -> str:
    return column.label or named(column.name)


def level_name(level: str) -> str:
    """Or a term or band that names one. The program's own, such as (missing), are translated."""
    return _OWN_LEVEL.sub(lambda own: say_or(f"level.{own[0]}", own[0]), level)


def score_name(name: str) -> str:
    return say_or(f"score.{name}", name)


def listing(names: Iterable[str], limit: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    items = list(names)
    comma = say("list.comma")
    if len(items) > limit:
        return say("list.more", shown=comma.join(items[: limit - 1]), more=len(items) - limit + 1)
    if len(items) < 2:
        return "".join(items)
    return say("list.pair", first=comma.join(items[:-1]), last=items[-1])


def setting(value: Any) -> str:
    """As in params.yaml."""
    if isinstance(value, dict):
        return "{" + _cut_short([f"{name}: {setting(own)}" for name, own in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return f"[{_cut_short([*map(setting, value)])}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _cut_short(items: list[str], limit: int = 40) -> str:
    return ", ".join(items) if len(items) <= limit else listing(items, limit)


FORMS: dict[str, Callable[..., str]] = {
    form.__name__: form
    for form in (
        *(brief, count, exact_percent, fixed, level_name, listing),
        *(number, p_value, percent, ratio, score, setting),
    )
}
