"""The rules for reading one cell, given its column. `expressions.py` applies them to columns."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from logitpath.columns.column import MISSING, Column
from logitpath.errors import UserError

# Trimmed from both ends of every cell and name.
PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff"

# What means "not known", in lower case. `NA` and `None` can be real levels; see Column.missing.
CATEGORY_GAPS = ("", "?")
EXPORTED_GAPS = ("na", "n/a", "nan", "null", "#n/a", "<na>", "\\n", "nat")
NUMBER_GAPS = (*CATEGORY_GAPS, *EXPORTED_GAPS, "none", "n.a.", ".", "-", "--", "–", "—")

# A number is read by applying REPLACED, then dropping the IGNORED characters and the thousands
# mark, which is whichever of "." and "," is not the decimal mark. So 12% is 12 and (5) is -5.
REPLACED = {"−": "-", "(": "-", "．": ".", "－": "-", "％": "%"} | {
    chr(ord("０") + digit): str(digit) for digit in range(10)
}
IGNORED = "$€£¥￥₹₩元%)'’ \u00a0\u202f\u2009"

TRUTH = {"true": "true", "1": "true", "1.0": "true", "false": "false", "0": "false", "0.0": "false"}

# With or without a time, this is read in any date column, since typed dates arrive in this form.
ISO = "%Y-%m-%d"


def number_pattern(decimal: str) -> str:
    """What a number may look like. Python's and polars' regular expressions both read it."""
    mark, thousands = re.escape(decimal), re.escape("," if decimal == "." else ".")
    space = "[ \u00a0\u202f\u2009]"
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{thousands}|{space}|['’])\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{thousands}\d\d)+{thousands}\d{{3}}"
    digits = rf"(?:(?:{grouped}|{lakhs}|\d+)(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?"
    before, after = f"(?:[$€£¥￥₹₩]{space}*)?", f"(?:{space}*[$€£¥￥₹₩元%])?"
    bracketed = rf"{before}\({before}{digits}{after}\){after}"
    return rf"^(?:[-+]?{before}{digits}{after}|{before}[-+]{digits}|{bracketed})$"


_NUMBER = {decimal: re.compile(number_pattern(decimal), re.ASCII) for decimal in ".,"}
_REPLACED = str.maketrans({old: new for old, new in REPLACED.items() if old != "("})
_BARE = {
    decimal: str.maketrans({"(": "-", decimal: "."} | dict.fromkeys(IGNORED + thousands, ""))
    for decimal, thousands in (".,", ",.")
}
_EPOCH = datetime(1970, 1, 1)


def parse_number(text: str, decimal: str) -> float | None:
    text = text.translate(_REPLACED)
    if not _NUMBER[decimal].match(text):
        return None
    number = float(text.translate(_BARE[decimal]))
    return number if math.isfinite(number) else None


def number_text(number: float) -> str:
    """The shortest text of a number: 3, not 3.0."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


def text_of(value: Any) -> str:
    """Any cell as trimmed text, which is empty for a gap."""
    if isinstance(value, str):
        return value.strip(PADDING)
    if isinstance(value, float):
        return "" if math.isnan(value) else number_text(float(value))
    # By their text, so that the booleans and gaps of NumPy and pandas need no import.
    text = str(value)
    return {"None": "", "<NA>": "", "NaT": "", "nan": "", "True": "true", "False": "false"}.get(
        text, text
    )


def stray_message(column: Column, text: str) -> str:
    form = column.date_format
    expected = f"a date written like {datetime(2024, 1, 31).strftime(form)}" if form else "a number"
    return f'Column "{column.name}" holds "{text[:60]}", which is not {expected}.'


def number_of(value: Any, column: Column) -> float:
    """One cell of a number or date column; NaN for a gap."""
    if isinstance(value, (int, float)) and not column.missing and not column.date_format:
        if math.isinf(value):
            raise UserError(stray_message(column, str(value)))
        return float(value)
    text = text_of(value)
    if text.lower() in NUMBER_GAPS or text.lower() in column.missing:
        return math.nan
    if column.date_format:
        number = _days(value if isinstance(value, date) else text, column.date_format)
    else:
        number = parse_number(text, column.decimal if isinstance(value, str) else ".")
        if number is not None and number in missing_numbers(column):
            return math.nan
    if number is None:
        raise UserError(stray_message(column, text))
    return number


def missing_numbers(column: Column) -> list[float]:
    """Codes such as -999 that stand for a gap, however they are spelt."""
    return [n for text in column.missing if (n := parse_number(text, ".")) is not None]


def level_key(text: str, column: Column) -> str:
    """Equal for trimmed texts that are one level."""
    text = column.aliases.get(text, text)
    lower = text.lower()
    if lower in CATEGORY_GAPS or lower in column.missing or text == MISSING:
        return MISSING
    if column.spelling == "number":
        number = parse_number(text, column.decimal)
        if lower in NUMBER_GAPS or number in missing_numbers(column):
            return MISSING
        return text if number is None else number_text(number)
    if column.spelling == "boolean":
        return TRUTH.get(lower, lower)
    return lower if column.spelling == "caseless" else text


def level_reader(column: Column) -> Callable[[Any], str]:
    """From one cell to its level: one of the column's, MISSING, or else the text of a new one."""
    # Levels that are numbers are named with a decimal point, as typed numbers are written.
    named = replace(column, decimal=".")
    by_key = {level_key(level, named): level for level in column.levels} | {MISSING: MISSING}

    def level_of(value: Any) -> str:
        text = text_of(value)
        return by_key.get(level_key(text, column if isinstance(value, str) else named), text)

    return level_of


def _days(value: date | str, date_format: str) -> float | None:
    if isinstance(value, str):
        try:
            moment = datetime.strptime(value, date_format)
        except ValueError:
            try:
                moment = datetime.fromisoformat(value.replace("/", "-"))
            except ValueError:
                return None
    else:
        moment = datetime.fromisoformat(value.isoformat())
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH).total_seconds() / 86_400
