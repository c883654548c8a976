"""Which format a column's dates are written in."""

from collections.abc import Iterable

from logitpath.columns.column import is_date_format
from logitpath.columns.forms import ISO
from logitpath.columns.values import parse_date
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
    *(ISO, "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
    *("%b %d %Y", "%a, %d %b %Y", "%A, %B %d, %Y"),
    *(start + year for start in _WITH_YEARS for year in ("%Y", "%y")),
)
_TIMES = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%Y年%m月", "%b %Y", "%B %Y", "%b-%Y")
SAMPLE, FIRST_LOOK = 2000, 8
_YEAR_2040 = 25_567  # in days


def date_format(name: str, words: Iterable[str], chosen: str | None, guess: bool) -> str | None:
    """The format that reads the most of these texts, or None if none reads half."""
    ordered = sorted(words)
    texts = ordered[:: len(ordered) // SAMPLE + 1]
    if chosen and not is_date_format(chosen):
        raise UserError(f'prepare.date_format "{chosen}" is not a format like "%d/%m/%Y".')
    if chosen and sum(parse_date(text, chosen) is None for text in texts) < len(texts) / 2:
        return chosen
    if not guess:
        return None
    other = [text for text in texts if parse_date(text, ISO) is None]
    timed = any(":" in text for text in other)
    usual = [*_DAYS, *_MONTHS, *(day + time for day in _DAYS for time in _TIMES if timed)]
    first = other[:: len(other) // FIRST_LOOK + 1]
    hopeful = [form for form in usual if any(parse_date(t, form) is not None for t in first)]
    days = {form: [parse_date(text, form) for text in other] for form in (ISO, *hopeful)}
    best = min(days, key=lambda form: days[form].count(None))
    if days[best].count(None) >= len(texts) / 2:
        return None
    for rival, read in days.items():
        if read.count(None) == days[best].count(None) and read != days[best]:
            example = next(t for t, a, b in zip(other, read, days[best], strict=True) if a != b)
            raise UserError(
                f'Column "{name}" holds dates such as {example}, where the day or the month could '
                f'come first. Set prepare.date_format to "{best}" or "{rival}".'
            )
    distant = [text for text, day in zip(other, days[best], strict=True) if (day or 0) > _YEAR_2040]
    if distant and "%y" in best:
        raise UserError(
            f'Column "{name}" holds dates such as {distant[0]}, whose year could be '
            "19xx or 20xx. Save it with four-digit years or, to read years up to 68 as 20xx, set "
            f'prepare.date_format to "{best}".'
        )
    return best
