"""Which format a column's dates are written in."""

from collections.abc import Iterable

import polars as pl

from logitpath.columns.expressions import CELL, date_in, days_in, evaluate
from logitpath.columns.values import ISO
from logitpath.errors import UserError

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = "(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_SHAPES = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/]\d\d?[-/](?:\d\d){1,2}",
    r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])/(?:19|20)\d\d",
    r"\d{4}年\d\d?月(?:\d\d?[日号])?|\d\d?月\d\d?[日号]",
    rf"\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}(?:[- /]?(?:\d\d){{1,2}})?",
    rf"{_MONTH}\.?[- ]\d+(?:st|nd|rd|th)?,?",
    r"\d\d?:\d\d",
)
# Wider than the formats below, so that a date in none of them is not taken for a category.
DATE_LIKE = rf"^(?:{_WEEKDAY},? )?(?:{'|'.join(_SHAPES)})(?:[ T:].*)?$"

_WITH_YEARS = ("%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d %b ", "%d-%b-", "%d%b")
_DAYS = (
    *(
        ISO,
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y年%m月%d日",
        "%d %B %Y",
        "%b %d, %Y",
        "%B %d, %Y",
        "%b %d %Y",
    ),
    *("%a, %d %b %Y", "%A, %B %d, %Y"),
    *(start + year for start in _WITH_YEARS for year in ("%Y", "%y")),
)
_TIMES = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%Y年%m月", "%b %Y", "%B %Y", "%b-%Y")
SAMPLE = 5000
_YEAR_2040 = 25_567  # in days


def date_format(name: str, words: Iterable[str], chosen: str | None, guess: bool) -> str | None:
    """The format that reads the most of these texts, or None if none reads half."""
    ordered = sorted(words)
    texts = pl.Series(ordered[:: len(ordered) // SAMPLE + 1], dtype=pl.String)
    if chosen and _reads(texts, chosen):
        return chosen
    if not guess:
        return None
    if _reads(texts, ISO):
        return ISO
    timed = texts.str.contains(":", literal=True).any()
    formats = [*_DAYS, *_MONTHS, *(day + time for day in _DAYS for time in _TIMES if timed)]
    days = texts.to_frame("cell").select(days_in(CELL, form).alias(form) for form in formats)
    best = min(days, key=pl.Series.null_count)
    if best.null_count() > len(texts) / 2:
        return None
    for rival in days:
        if rival.null_count() == best.null_count() and (rival != best).any():
            raise UserError(
                f'Column "{name}" holds dates such as {texts.filter(rival != best)[0]}, where the '
                f'day or the month could come first. Set prepare.date_format to "{best.name}" or '
                f'"{rival.name}".'
            )
    if "%y" in best.name and (distant := best > _YEAR_2040).any():
        raise UserError(
            f'Column "{name}" holds dates such as {texts.filter(distant)[0]}, whose year could be '
            "19xx or 20xx. Save it with four-digit years or, to read years up to 68 as 20xx, set "
            f'prepare.date_format to "{best.name}".'
        )
    return best.name


def _reads(texts: pl.Series, form: str) -> bool:
    """Whether the format reads most of the texts."""
    try:
        days = evaluate(texts, date_in(CELL, form) if form == ISO else days_in(CELL, form))
    except pl.exceptions.PolarsError:
        raise UserError(f'prepare.date_format "{form}" is not a format like "%d/%m/%Y".') from None
    return days.null_count() < len(texts) / 2
