"""Which format a column's dates are written in."""

import re
from collections.abc import Collection

from logitpath.columns.forms import ISO
from logitpath.columns.values import EXAMPLE_DAY, parse_date
from logitpath.preparing.guessing.problems import Problems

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
DATE_LIKE = re.compile(rf"(?:{_WEEKDAY},? )?(?:{'|'.join(_SHAPES)})(?:[ T:].*)?$")

_WITH_YEARS = ("%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d %b ", "%d-%b-", "%d%b")
_DAYS = (
    *(ISO, "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
    *("%b %d %Y", "%Y%m%d", "%a, %d %b %Y", "%A, %B %d, %Y"),
    *(start + year for start in _WITH_YEARS for year in ("%Y", "%y")),
)
_TIMES = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTHS = ("%Y-%m", "%Y/%m", "%m/%Y", "%Y年%m月", "%b %Y", "%B %Y", "%b-%Y", "%Y%m")
FIRST_LOOK = 8
_YEAR_2040 = 25_567  # in days


def reads_most(form: str, texts: Collection[str]) -> bool:
    return sum(parse_date(text, form) is None for text in texts) < len(texts) / 2


def date_format(name: str, texts: Collection[str], problems: Problems | None) -> str | None:
    """The format that reads the most of these texts, or None if none reads half."""
    other = [text for text in texts if parse_date(text, ISO) is None]
    timed = any(":" in text for text in other)
    usual = [*_DAYS, *_MONTHS, *(day + time for day in _DAYS for time in _TIMES if timed)]
    first = other[:: len(other) // FIRST_LOOK + 1]
    hopeful = [form for form in usual if any(parse_date(t, form) is not None for t in first)]
    days = {form: [parse_date(text, form) for text in other] for form in (ISO, *hopeful)}
    best = min(days, key=lambda form: days[form].count(None))
    fewest = days[best].count(None)
    rivals = [
        form for form, read in days.items() if read.count(None) == fewest and read != days[best]
    ]
    if fewest >= len(texts) / 2:
        return None
    if problems and rivals:
        line = f'Column "{name}" holds dates where the day or the month could come first.'
        meanings = {f: f"31 January is {EXAMPLE_DAY.strftime(f)}" for f in (best, rivals[0])}
        problems.add_choice(line, "date_format", meanings)
    elif problems and "%y" in best and max(day or 0 for day in days[best]) > _YEAR_2040:
        line = f'Column "{name}" holds years that could be 19xx or 20xx. Save it with all 4 digits.'
        problems.add_choice(line, "date_format", {best: "the years up to 68 are 20xx"})
    return best
