"""Whether a column's words are numbers, dates or text, and why."""

import re
from collections import Counter
from itertools import pairwise

from logitpath.columns.values import parse_number
from logitpath.preparing.guessing.dates import DATE_LIKE

SAMPLE = 2000
FEW_VALUES = 20  # With more different numbers, a column with some words is not taken for grades.
STRAY_SHARE = 0.05
DAYS_IN_A_MONTH = 31
_DIGIT, _EIGHT_DIGITS = re.compile(r"\d"), re.compile("[0-9]{8}")
ZERO_LED, _LONG = re.compile("0[0-9]+"), re.compile("[0-9]{16,}")
_TICKS = re.compile("[1-9][0-9]?(,[1-9][0-9]?)*")
_MEASURE = re.compile(r"[\d.,]+( \D{1,8}|[kcm]?[gml]|[岁年月天])|[A-Z$]{2,3} [\d.,]+")

NO_NUMBER, UNITS = "no cell is a number", "numbers with their units"
PADDED, TICKS = "codes with leading zeros", "lists such as 1,2, where other columns have a point"
# The reasons that deserve a note, and its code.
NOTES = {UNITS: "read_units_as_text", PADDED: "read_as_codes", TICKS: "read_as_lists"}


def sample_of(words: Counter[str], gaps: set[str]) -> Counter[str]:
    """Evenly through the words that are no gap; empty if none has a digit."""
    if not any(map(_DIGIT.search, words)):
        return Counter()
    known = sorted(word for word in words if word.lower() not in gaps)
    return Counter({word: words[word] for word in known[:: len(known) // SAMPLE + 1]})


def are_dates(words: Counter[str]) -> bool:
    dated = sum(count for word, count in words.items() if DATE_LIKE.match(word))
    compact = sum(count for word, count in words.items() if _EIGHT_DIGITS.fullmatch(word))
    return dated > 0 and dated + compact > words.total() / 2


def why_text(words: Counter[str], decimal: str, others_pointed: bool) -> str | None:
    """Why these are not numbers, or None if they are, though perhaps with stray words."""
    numbers = {w: n for w in words if (n := parse_number(w, decimal)) is not None}
    if not numbers:
        with_units = len(words) > FEW_VALUES and all(map(_MEASURE.fullmatch, words))
        return UNITS if with_units else NO_NUMBER
    if sum(bool(_LONG.fullmatch(word)) for word in words) >= len(words) / 2:
        return "codes too long to be numbers"
    if _are_padded_codes(words):
        return PADDED
    if decimal == "," and others_pointed and all(map(_is_ticks, words)):
        return TICKS
    fractions = any(number % 1 for number in numbers.values())
    if len(numbers) <= FEW_VALUES and not fractions and any(w[-1] in "-－" for w in numbers):
        return "grades or bands, such as 2- or 60-"
    strays = [word for word in words if word not in numbers]
    stray_share = sum(map(words.__getitem__, strays)) / words.total()
    if stray_share <= max(STRAY_SHARE, min(1 / words.total(), 0.4)):
        return None
    if len(numbers) <= FEW_VALUES:
        measured = fractions and len(numbers) > 5 and stray_share < 0.5
    else:
        measured = len(strays) <= 5 or (fractions and len(strays) < len(numbers))
    return None if measured else f"{stray_share:.0%} of its cells are not numbers"


def _are_padded_codes(words: Counter[str]) -> bool:
    """Codes are all of one length or often padded with zeros, unlike an age typed 07."""
    padded = sum(count for word, count in words.items() if ZERO_LED.fullmatch(word))
    lengths = set(map(len, words))
    ages = max(lengths) <= 2 and len(words) > DAYS_IN_A_MONTH
    if not padded or ages or not all(map(str.isalnum, words)):
        return False
    return len(lengths) == 1 or padded > STRAY_SHARE * words.total()


def _is_ticks(word: str) -> bool:
    """The boxes that someone ticked, in rising order."""
    return bool(_TICKS.fullmatch(word)) and all(
        int(a) < int(b) for a, b in pairwise(word.split(","))
    )
