"""Whole columns. The plainest cells are cast; each other distinct text goes to `values.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from logitpath.columns.column import Column
from logitpath.columns.forms import ISO
from logitpath.columns.inputs import code_reader
from logitpath.columns.values import number_reader, unusual

_PLAIN_MOMENT = "^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-5][0-9]([.][0-9]{1,6})?$"


def as_text(cells: pl.Series) -> pl.Series:
    """The cells of a batch as a CSV file would hold them."""
    cells = cells.alias("")  # polars takes a name such as ^a.*$ for a pattern
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def plain_numbers(texts: pl.Series, decimal: str) -> np.ndarray:
    """The number in each text that has only a sign, digits, `decimal` and an exponent; or NaN."""
    if decimal == ",":
        texts = texts.str.replace_many({",": ".", ".": "!"})
    numbers = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def parse_numbers(cells: pl.Series, column: Column) -> np.ndarray:
    """Cells of a number or date column. A gap is NaN, and a stray word is infinite."""
    read, cells = number_reader(column), cells.alias("")
    if not column.date_format and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        numbers = cells.cast(pl.Float64).to_numpy(writable=True)
        rest = unusual(numbers, column)
    elif column.date_format:
        numbers = np.full(len(cells), np.nan)
        if column.date_format == ISO and not column.missing:
            texts = as_text(cells)
            texts = texts.set(~texts.str.contains(_PLAIN_MOMENT), None).str.replace("T", " ")
            moments = texts.str.to_datetime(f"{ISO} %H:%M:%S%.f", time_unit="us", strict=False)
            numbers[:] = moments.dt.epoch("us").to_numpy() / 1e6 / 86_400
        rest = np.flatnonzero(np.isnan(numbers))
    elif column.literal and column.decimal == ",":  # a gap such as 99,9 went by its text
        return each_once(read, cells)
    else:
        numbers = plain_numbers(as_text(cells), column.decimal)
        unread = np.isnan(numbers) & cells.is_not_null().to_numpy()
        rest = np.r_[np.flatnonzero(unread), unusual(numbers, column)]
    if len(rest):
        numbers[rest] = each_once(read, cells.gather(rest))
    return numbers


def codes_of(cells: pl.Series, column: Column) -> np.ndarray:
    """Each cell's position in `column.levels`, or UNSEEN."""
    return each_once(code_reader(column), cells).astype(np.int32)


def word_ids(texts: pl.Series) -> np.ndarray:
    """Small numbers, equal where the texts are. Which text gets which is arbitrary."""
    words = texts.fill_null("").cast(pl.Categorical(pl.Categories.random()))
    return words.to_physical().to_numpy()


def each_once(read: Callable[[Any], Any], cells: pl.Series) -> np.ndarray:
    """`read` of every cell, each distinct one being read once."""
    ids = word_ids(as_text(cells := cells.alias("")))
    example = np.zeros(ids.max(initial=0) + 1, np.int64)
    example[ids] = np.arange(len(ids))
    words = cells.gather(example).to_list() if len(ids) else []
    return np.array(list(map(read, words)))[ids]
