"""The rules of `values.py`, applied to whole columns of text or of typed values."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from logitpath.columns.column import Column
from logitpath.columns.values import (
    IGNORED,
    ISO,
    NUMBER_GAPS,
    PADDING,
    REPLACED,
    level_reader,
    missing_numbers,
    number_pattern,
)

CELL = pl.col("cell")
_WIDE = {old: new for old, new in REPLACED.items() if old != "("}
_ISO_FORMS = (ISO, f"{ISO} %H:%M:%S%.f", f"{ISO} %H:%M", f"{ISO} %H:%M:%S%.f%#z", f"{ISO} %H:%M%#z")
_YEAR_1000 = -354_285  # in days; %Y would also read the 24 of 1/2/24


def evaluate(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    return cells.to_frame("cell").select(expression).to_series()


def as_text(cells: pl.Series) -> pl.Series:
    """Typed cells as a CSV file would hold them."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series([c if c is None else str(c) for c in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String)


def is_gap(text: pl.Expr, missing: Sequence[str]) -> pl.Expr:
    return text.str.to_lowercase().is_in([*NUMBER_GAPS, *missing])


def number_in(text: pl.Expr, decimal: str) -> pl.Expr:
    """The number in trimmed text, or null."""
    text = text.str.replace_many(_WIDE)
    dropped = dict.fromkeys(IGNORED + ("," if decimal == "." else "."), "")
    bare = text.str.replace_many(dropped | {"(": "-", decimal: "."})
    return pl.when(text.str.contains(number_pattern(decimal))).then(
        bare.cast(pl.Float64, strict=False)
    )


def days_in(text: pl.Expr, date_format: str) -> pl.Expr:
    """The date in trimmed text of exactly this format, as days since 1970, or null."""
    moment = text.str.to_datetime(date_format, time_unit="us", strict=False)
    days = moment.dt.epoch("us") / 1e6 / 86_400
    return pl.when(days > _YEAR_1000).then(days)


def date_in(text: pl.Expr, date_format: str) -> pl.Expr:
    iso = text.str.replace_many({"T": " ", "/": "-"})
    return pl.coalesce(days_in(text, date_format), *(days_in(iso, form) for form in _ISO_FORMS))


def parse_numbers(cells: pl.Series, column: Column) -> np.ndarray:
    """Cells of a number or date column. A gap is NaN, and a stray word is infinite."""
    if cells.dtype == pl.Boolean or (cells.dtype.is_numeric() and not column.date_format):
        numbers = cells.cast(pl.Float64).to_numpy(writable=True)
    else:
        cells = as_text(cells)
        numbers = np.full(len(cells), np.nan)
        unread = cells.is_not_null()
        if column.decimal == "." and not column.date_format:
            plain = cells.cast(pl.Float64, strict=False)
            numbers, unread = plain.to_numpy(writable=True), unread & plain.is_null()
        if unread.any():
            text = cells.filter(unread).str.strip_chars(PADDING)
            if column.date_format:
                read = date_in(CELL, column.date_format)
            else:
                read = number_in(CELL, column.decimal)
            known = pl.when(~is_gap(CELL, column.missing)).then(read.fill_null(np.inf))
            numbers[unread.to_numpy()] = evaluate(text, known).to_numpy()
    if column.missing and not column.date_format:
        numbers[np.isin(numbers, missing_numbers(column))] = np.nan
    return numbers


def word_ids(texts: pl.Series) -> np.ndarray:
    """Small numbers, equal where the texts are. Which text gets which is arbitrary."""
    words = texts.fill_null("").cast(pl.Categorical(pl.Categories.random()))
    return words.to_physical().to_numpy()


def codes_of(cells: pl.Series, column: Column) -> np.ndarray:
    """Each cell's position in `column.levels`, or -1 for a level that is not there."""
    ids = word_ids(as_text(cells))
    example = np.zeros(ids.max(initial=0) + 1, np.int64)
    example[ids] = np.arange(len(ids))
    level_of, code = level_reader(column), {level: i for i, level in enumerate(column.levels)}
    words = cells.gather(example).to_list() if len(ids) else []
    return np.array([code.get(level_of(word), -1) for word in words], np.int32)[ids]
