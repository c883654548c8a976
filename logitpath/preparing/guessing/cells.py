"""A piece's cells, read once and kept compactly until the whole table has shown their types.

A column of plain numbers is kept as numbers, and any other as its different words. All columns are
worked on as one long series, so that 20,000 of them cost no more than as many cells in a few.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logitpath.columns.forms import EXPORTED_GAPS, NUMBER_GAPS, PADDING
from logitpath.columns.series import as_text, numbers_in, word_ids
from logitpath.reading.pieces import Source

FIRST_LOOK = 16  # rows; a column with a word among them is not tried as numbers
_PLAINLY_POINTED = r"^\s*[-+]?(0?\.\d|\d{4,}\.|\d*\.(\d\d?|\d{4,})\s*$)"  # unlike 1.234


class Wanted(NamedTuple):
    names: list[str]
    target: int
    as_words: frozenset[int]  # columns whose spelling matters
    trust_points: bool  # whether 1.234 may be taken as it stands
    missing: list[str]


class Plain(NamedTuple):
    columns: np.ndarray
    values: np.ndarray  # (columns, rows); NaN is a gap
    exported: np.ndarray  # whether the column writes gaps as NA or the like
    pointed: np.ndarray  # whether it shows that "." is the decimal mark


class Words(NamedTuple):
    """One entry for each different word of each column, column by column."""

    columns: np.ndarray
    entries: np.ndarray  # (columns, rows)
    column: np.ndarray
    rows: np.ndarray  # that hold it
    text: pl.Series  # trimmed
    point: np.ndarray  # its number if "." is the decimal mark; NaN is a gap, inf no number
    comma: np.ndarray

    def span(self, column: int) -> slice:
        return slice(*np.searchsorted(self.column, [column, column + 1]).tolist())

    def entries_of(self, column: int) -> np.ndarray:
        return self.entries[np.searchsorted(self.columns, column)]


@dataclass(frozen=True)
class Cells:
    """The rows whose target cell is filled."""

    number: int
    file: str
    lines: np.ndarray
    position: np.ndarray  # among the piece's `rows`
    rows: int  # with or without a label
    footer: int  # rows of totals or notes, left out
    plain: Plain
    words: Words
    sparse: Any

    def row_name(self, row: int) -> str:
        return f"{self.file}{'row' if self.file else 'Row'} {self.lines[row]}"


def read_cells(source: Source, wanted: Wanted) -> Cells:
    frame, lines, sparse, footer = source.read()
    labelled = _filled(frame.to_series(wanted.target))
    real = labelled.copy()
    if not labelled.all():
        others = _stack([as_text(cells) for cells in frame.filter(pl.Series(~labelled))])
        real[~labelled] = _filled(others).reshape(frame.width, -1).any(axis=0)
    if not labelled.all():
        frame = frame.filter(pl.Series(labelled))

    series = frame.get_columns()
    typed = {i: dtype for i, dtype in enumerate(frame.dtypes) if type(dtype) is not pl.String}
    plain = _plain(series, typed, wanted)
    worded = np.setdiff1d(np.arange(len(series)), plain.columns)
    words = _words([as_text(series[i]) for i in worded], worded, wanted.missing)
    position = np.flatnonzero(labelled[real])
    counts = int(real.sum()), footer
    return Cells(
        source.number, source.file, lines[labelled], position, *counts, plain, words, sparse
    )


def _filled(cells: pl.Series) -> np.ndarray:
    filled = as_text(cells).str.strip_chars(PADDING).str.len_bytes() > 0
    return filled.fill_null(False).to_numpy(writable=True)


def _stack(texts: list[pl.Series], rechunk: bool = False) -> pl.Series:
    return pl.concat(texts or [pl.Series([], dtype=pl.String)], rechunk=rechunk or len(texts) > 100)


def _plain(series: list[pl.Series], typed: dict[int, pl.DataType], wanted: Wanted) -> Plain:
    height = len(series[0])
    free = [i for i in range(len(series)) if height and i not in wanted.as_words]
    texts = np.array([i for i in free if wanted.trust_points and i not in typed], int)
    if height > 100 * FIRST_LOOK:
        first = _stack([series[i].head(FIRST_LOOK) for i in texts])
        texts = texts[~np.isinf(_plain_numbers(first, FIRST_LOOK, wanted.missing)[0]).any(axis=1)]
    stacked = _stack([series[i] for i in texts])
    values, exported = _plain_numbers(stacked, height, wanted.missing)
    looked_at = np.arange(len(texts))[:, None] * height + np.arange(min(height, FIRST_LOOK))
    pointed = stacked.gather(looked_at.ravel()).str.contains(_PLAINLY_POINTED).fill_null(False)
    plain = Plain(
        texts, values, exported, np.asarray(pointed).reshape(looked_at.shape).sum(axis=1) > 0
    )

    if numeric := [i for i in free if i in typed and typed[i].is_numeric()]:
        numbers = np.array([series[i].cast(pl.Float64).to_numpy() for i in numeric])
        flags = np.zeros(len(numeric), bool)
        more = Plain(np.array(numeric), numbers, flags, flags)
        plain = Plain(*map(np.concatenate, zip(plain, more, strict=True))) if len(texts) else more
    low = np.fmin.reduce(plain.values, axis=1, initial=np.inf)
    sound = np.isfinite(low) & np.isfinite(np.fmax.reduce(plain.values, axis=1, initial=0))
    return plain if sound.all() else Plain(*(array[sound] for array in plain))


def _plain_numbers(
    cells: pl.Series, height: int, missing: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Stacked text as (columns, rows), infinite where not a plain number; who exports gaps."""
    columns = len(cells) // max(height, 1)
    values, failed = _cast(cells)
    exported = np.zeros(columns, bool)
    if len(failed):
        text = cells.gather(failed).str.strip_chars(PADDING)
        values[failed], again = _cast(text)
        text, failed = text.gather(again), failed[again]
        values[failed[~_are_gaps(text, missing)]] = np.inf
        exported[failed[text.str.to_lowercase().is_in(EXPORTED_GAPS).to_numpy()] // height] = True
    return values.reshape(columns, height), exported


def _cast(cells: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, and which filled cells gave none. 007 may be a code, so it is made infinite."""
    cast = cells.cast(pl.Float64, strict=False)
    values = cast.to_numpy(writable=True)
    from_zero = cells.str.starts_with("0").fill_null(False).to_numpy()
    values[from_zero & (values >= 1)] = np.inf
    if cast.null_count() == cells.null_count():
        return values, np.empty(0, int)
    return values, np.flatnonzero((cast.is_null() & cells.is_not_null()).to_numpy())


def _words(texts: list[pl.Series], columns: np.ndarray, missing: list[str]) -> Words:
    stacked = _stack(texts, rechunk=True)
    ids = word_ids(stacked).reshape(len(columns), -1)
    span = int(ids.max(initial=0)) + 1
    keys = (ids + np.arange(len(columns))[:, None] * span).ravel()
    if len(columns) * span <= 8 * len(keys):  # then counting is quicker than sorting
        count = np.bincount(keys)
        present = np.flatnonzero(count)
        entries, count = (np.cumsum(count > 0, dtype=np.int32) - 1)[keys], count[present]
    else:
        present, entries, count = np.unique(keys, return_inverse=True, return_counts=True)
    example = np.empty(len(present), np.int64)
    example[entries] = np.arange(len(keys))
    text = stacked.gather(example).fill_null("").str.strip_chars(PADDING)

    unread = np.where(_are_gaps(text, missing), np.nan, np.inf)
    point, comma = (np.where(np.isinf(unread), numbers_in(text, mark), np.nan) for mark in ".,")
    point, comma = (np.where(np.isnan(numbers), unread, numbers) for numbers in (point, comma))
    entries = entries.astype(np.int32, copy=False).reshape(ids.shape)
    return Words(columns, entries, columns[present // span], count, text, point, comma)


def _are_gaps(texts: pl.Series, missing: list[str]) -> np.ndarray:
    return texts.str.to_lowercase().is_in([*NUMBER_GAPS, *missing]).to_numpy()
