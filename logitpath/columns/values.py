"""How one cell is read: one rule each for a number, a date and a level. Every route calls these."""

import math
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits
from typing import Any
from unicodedata import normalize

import numpy as np

from logitpath.columns.column import MISSING, Column
from logitpath.columns.forms import (
    BLANKS,
    CATEGORY_GAPS,
    ISO,
    ISO_PATTERN,
    LOOKALIKES,
    NUMBER_GAPS,
    NUMBER_SWAPS,
    PACKAGE_GAPS,
    PADDING,
    PRINTABLE_PADDING,
    RUNS,
    TRUTH,
    UNITS,
    group_marks,
    number_pattern,
)
from logitpath.columns.gaps import RUN_GAP, coded_gap

STRAY = math.inf  # what is read from a cell that is neither a number nor a gap

_SWAPS = str.maketrans(NUMBER_SWAPS)
_NUMERIC: Any = (float, int, np.bool_)
_GAPS = frozenset(NUMBER_GAPS)
_FORMAT_1_GAPS = _GAPS.difference(PACKAGE_GAPS)
_ISO, _BLANKS = re.compile(ISO_PATTERN), re.compile(f"[{BLANKS}]+")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EXAMPLE_DAY = datetime(2024, 1, 31)
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_WIDE = {ord(each): ord(each) + 0xFEE0 for each in ascii_letters + digits}
_PLAINER = str.maketrans(LOOKALIKES)
# By their text, so that the booleans and gaps of NumPy and pandas need no import.
_TYPED = {"None": "", "<NA>": "", "NaT": "", "nan": "", "True": "true", "False": "false"}


def text_of(value: Any) -> str:
    """Any cell as trimmed text, which is empty for a gap."""
    if isinstance(value, str):
        return value.strip(PADDING)
    if isinstance(value, float):
        return "" if math.isnan(value) else number_text(float(value))
    if isinstance(value, bytes):
        return text_of(value.decode(errors="backslashreplace"))
    if isinstance(value, timedelta):
        return text_of(value / timedelta(days=1))
    text = str(value)
    return _TYPED.get(text, text)


def number_text(number: float) -> str:
    """The shortest text of a number: 3, not 3.0."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


@cache
def _number_rules(decimal: str, literal: bool) -> tuple[re.Pattern[str], dict[int, Any]]:
    bare = str.maketrans(f"({decimal}", "-.", f"){UNITS}{group_marks(decimal)}")
    return re.compile(number_pattern(decimal, literal)), bare


def shown(column: Column, value: float) -> str:
    """A number column's value, which may be a date."""
    if column.date_format and math.isfinite(value):
        return str(np.datetime64(round(value * 86_400), "s")).removesuffix("T00:00:00")
    return number_text(float(value))


def parse_number(text: str, decimal: str, literal: bool = False) -> float | None:
    text = text if text.isascii() else text.translate(_SWAPS)
    pattern, to_bare = _number_rules(decimal, literal)
    if not pattern.fullmatch(text):
        return None
    bare = text.translate(to_bare)
    number = -float(bare[:-1]) if bare[-1] == "-" else float(bare)
    if not math.isfinite(number):
        return None
    return number / 100 if "%" in text and not literal else number


def parse_date(text: str, date_format: str, literal: bool = False) -> float | None:
    """Days since 1970, in UTC if the text has an offset."""
    # strptime alone would read 202413 as 3 January.
    cut_short = text.isdigit() and len(text) != len(EXAMPLE_DAY.strftime(date_format))
    if literal or (date_format != ISO and not cut_short):
        with suppress(ValueError):
            return _days(datetime.strptime(text, date_format))
    if literal:
        with suppress(ValueError):
            return _days(datetime.fromisoformat(text.replace("/", "-")))
    if not (found := _ISO.fullmatch(text)):
        return None
    *fields, second, sign, hours, minutes = found.groups("0")
    offset = (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)
    year, month, day, hour, minute = map(int, fields)
    try:
        return _days(datetime(year, month, day, hour, minute), float(second) - offset)
    except ValueError:
        return None


def _days(moment: datetime, seconds: float = 0) -> float:
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return (since.total_seconds() + seconds) / 86_400


def gap_codes(column: Column) -> list[float]:
    """The numbers, such as -999, that are listed as standing for a gap, however they are spelt."""
    literal, decimal = column.literal, "." if column.literal else column.decimal
    codes = (parse_number(t, "." if "." in t else decimal, literal) for t in column.missing)
    return [] if column.date_format else [code for code in codes if code is not None]


def _trimmed(value: Any, column: Column) -> str:
    as_typed = column.literal and isinstance(value, str)
    return value.strip(PRINTABLE_PADDING) if as_typed else text_of(value)


def _number_in(text: str, value: Any, column: Column) -> float | None:
    return parse_number(text, column.decimal if isinstance(value, str) else ".", column.literal)


def number_reader(column: Column) -> Callable[[Any], float]:
    """From one cell of a number or date column to its number, NaN for a gap, or STRAY."""
    gaps = {code: coded_gap(place) for place, code in enumerate(gap_codes(column))}
    low, high = column.usual or (-math.inf, math.inf)
    form, markers = column.date_format, _FORMAT_1_GAPS if column.literal else _GAPS

    def read(value: Any) -> float:
        number: float | None
        if isinstance(value, _NUMERIC) and not form and abs(value) < 1e308:
            number = float(value)
        else:
            text = _trimmed(value, column)
            if text.lower() in markers:
                return math.nan
            if form:
                number = parse_date(text, ISO if isinstance(value, date) else form, column.literal)
            else:
                number = _number_in(text, value, column)
            if number not in gaps and text.lower() in column.missing:
                return math.nan
            if number is None:
                return STRAY
        if number in gaps:
            return gaps[number]
        return number if low < number < high or abs(number) not in RUNS else RUN_GAP

    return read


def gap_numbers(column: Column) -> list[float]:
    """Every number that is read as a gap."""
    low, high = column.usual or (-math.inf, math.inf)
    runs = [signed for run in RUNS for signed in (run, -run) if not low < signed < high]
    return list(dict.fromkeys([*gap_codes(column), *runs]))


def unusual(numbers: np.ndarray, column: Column) -> np.ndarray:
    """Where, among plain numbers, `number_reader` may give something other than the number."""
    low, high = column.usual or (-math.inf, math.inf)
    odd = (numbers <= low) | (numbers >= high)
    for code in gap_codes(column):
        odd |= numbers == code
    return np.flatnonzero(odd)


def stray_message(column: Column, text: str) -> str:
    form = column.date_format
    expected = f"a date written like {EXAMPLE_DAY.strftime(form)}" if form else "a number"
    return f'Column "{column.name}" holds "{text[:60]}", which is not {expected}.'


def tidy(text: str) -> str:
    return _BLANKS.sub(" ", text)


def plainest(text: str) -> str:
    """Equal for texts that differ only as a word processor or a keyboard makes them: Ａ, Ⅱ, ’."""
    return tidy(text) if text.isascii() else normalize("NFKC", tidy(text)).translate(_PLAINER)


def spellings(column: Column) -> tuple[dict[str, str], dict[str, str]]:
    """Two maps from tidied text to its level: by the text itself, or else with A–Z in lower case.

    Accents and other alphabets' cases are listed in full, since SQLite knows nothing of them.
    """
    exact: dict[str, str] = {}
    folded: dict[str, str] = {}
    plain = str if column.literal else plainest
    shared = Counter(plain(level).lower() for level in column.levels)
    for level in column.levels:
        texts = [level] if column.literal else _lookalikes(level)
        if column.spelling in ("exact", "number") or shared[plain(level).lower()] > 1:
            exact |= dict.fromkeys(texts, level)
        elif level != MISSING:
            folded |= {key: level for text in texts for key in _cases(text, column)}
    if column.spelling == "boolean":
        folded |= {text: folded[truth] for text, truth in TRUTH.items() if truth in folded}
    gaps = [*(NUMBER_GAPS if column.spelling == "number" else CATEGORY_GAPS), MISSING]
    if column.literal and column.spelling in ("exact", "number"):
        exact[MISSING], gaps = MISSING, [gap for gap in gaps[:-1] if gap not in PACKAGE_GAPS]
    for text in (*gaps, *column.missing):
        folded |= dict.fromkeys(_cases(text if column.literal else tidy(text), column), MISSING)
    for alias, text in column.aliases.items():
        exact[alias] = exact.get(text) or folded.get(_folded(text, column), text)
    return exact, folded


def _lookalikes(level: str) -> list[str]:
    plain = plainest(level)
    texts = {level, plain, plain.replace("'", "’"), normalize("NFD", level)}
    # Full-width letters come from the keyboards that type Chinese and Japanese.
    return sorted(texts | {plain.translate(_WIDE)} if max(level, default="") > "\u3000" else texts)


def _cases(text: str, column: Column) -> list[str]:
    if text.isascii():
        return [text.lower()]
    cases = text, text.lower(), text.upper(), text.title(), text.capitalize()
    return [c.translate(_LOWER) for c in cases if not column.literal or c.lower() == text.lower()]


def _folded(text: str, column: Column) -> str:
    return text.lower() if column.literal else text.translate(_LOWER)


def numbered_levels(column: Column) -> dict[float, str]:
    """Where levels are numbers, each one's level. Any other cell goes by `spellings`."""
    if column.spelling != "number":
        return {}
    numbers = {parse_number(level, ".", column.literal): level for level in column.levels}
    known = {number: level for number, level in numbers.items() if number is not None}
    return known | dict.fromkeys(gap_codes(column), MISSING)


def level_reader(column: Column) -> Callable[[Any], str]:
    """From one cell to its level: one of the column's, MISSING, or else the text of a new one."""
    (exact, folded), numbered = spellings(column), numbered_levels(column)

    def read(value: Any) -> str:
        text = _trimmed(value, column)
        if numbered and (number := _number_in(text, value, column)) in numbered:
            return numbered[number]
        text = text if column.literal else tidy(text)
        return exact.get(text) or folded.get(_folded(text, column), text)

    return read
