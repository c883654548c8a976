"""A piece's cells, read once and kept compactly until the whole table has shown their types.

A column of plain numbers is kept as numbers, and any other as its different words. All columns are
worked on as one long series, so that 20,000 of them cost no more than as many cells in a few.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from logitpath.columns.forms import EXPORTED_GAPS, NUMBER_GAPS, PADDING, number_pattern
from logitpath.columns.series import as_text, plain_numbers, word_ids
from logitpath.reading.pieces import Source

# The top of a piece shows its decimal mark, and which columns are not worth trying as numbers.
TOP_CELLS, TOP_ROWS = 20_000, 4
EXACT = 1e15  # Longer codes would run together as floats.


class Wanted(NamedTuple):
    target: int
    as_words: frozenset[int]  # columns whose spelling matters
    decimal: str
    missing: list[str]


class Words(NamedTuple):
    """One entry for each different word of each column, column by column."""

    columns: np.ndarray
    entries: np.ndarray  # (columns, rows)
    column: np.ndarray
    rows: np.ndarray  # that hold it
    text: pl.Series  # trimmed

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
    plain: np.ndarray  # which columns are kept as numbers, in order
    values: np.ndarray  # (those columns, rows); NaN is a gap
    words: Words
    exported: bool  # whether one of those columns writes gaps as NA or the like
    marks: np.ndarray  # (3, all columns): top cells like 1.5, like 1,5, and like 1.234 or 1,234
    sparse: Any

    def row_name(self, row: int) -> str:
        return f"{self.file}{'row' if self.file else 'Row'} {self.lines[row]}"


def read_cells(source: Source, wanted: Wanted) -> Cells:
    frame, lines, sparse, footer, *_ = source.read()
    labelled = _filled(frame.to_series(wanted.target))
    real = labelled.copy()
    if not labelled.all():
        others = _stack([as_text(cells) for cells in frame.filter(pl.Series(~labelled))])
        real[~labelled] = _filled(others).reshape(frame.width, -1).any(axis=0)
        frame = frame.filter(pl.Series(labelled))

    series, dtypes, height = frame.get_columns(), frame.dtypes, frame.height
    texts = np.array([i for i, dtype in enumerate(dtypes) if type(dtype) is pl.String], int)
    top_rows = min(height, max(TOP_ROWS, TOP_CELLS // frame.width))
    stacked = _stack([series[i] for i in texts])
    top = stacked.gather((np.arange(len(texts))[:, None] * height + np.arange(top_rows)).ravel())
    marks = np.zeros((3, frame.width))
    marks[:, texts] = _marks(top, (len(texts), top_rows))
    tried = np.isin(texts, list(wanted.as_words), invert=True)
    if height > 20 * top_rows:
        tried &= ~np.isinf(_cast(top, (len(texts), top_rows), wanted)[0]).any(axis=1)
    plain = texts = texts[tried]
    stacked = stacked if tried.all() else _stack([series[i] for i in texts])
    values, exported = _cast(stacked, (len(texts), height), wanted)
    rest = set(range(frame.width)).difference(texts.tolist(), wanted.as_words)
    if typed := [i for i in rest if dtypes[i].is_numeric()]:
        numbers = (series[i].alias("").cast(pl.Float64).to_numpy() for i in typed)
        values = np.array([*values, *numbers])
        plain = np.r_[texts, typed]
    order = np.argsort(plain)
    order = order[np.fmax.reduce(np.abs(ends(values, 1)), initial=0)[order] < EXACT]
    if typed or len(order) < len(plain):
        plain, values = plain[order], values[order]

    worded = np.setdiff1d(np.arange(frame.width), plain)
    words = _words([as_text(series[i]) for i in worded], worded)
    rows = lines[labelled], np.flatnonzero(labelled[real]), int(real.sum()), footer
    exports = bool(np.isin(texts[exported], plain).any())
    return Cells(source.number, source.file, *rows, plain, values, words, exports, marks, sparse)


def ends(numbers: np.ndarray, axis: int) -> list[np.ndarray]:
    """The least and the greatest; NaN where there are only gaps."""
    return [end.reduce(numbers, axis, initial=np.nan) for end in (np.fmin, np.fmax)]


def _filled(cells: pl.Series) -> np.ndarray:
    filled = as_text(cells).str.strip_chars(PADDING).str.len_bytes() > 0
    return filled.fill_null(False).to_numpy(writable=True)


def _stack(texts: list[pl.Series], rechunk: bool = False) -> pl.Series:
    # The result has the first one's name, and polars takes a name such as ^a.*$ for a pattern.
    return pl.concat([pl.Series([], dtype=pl.String), *texts], rechunk=rechunk or len(texts) > 100)


def _marks(cells: pl.Series, shape: tuple[int, int]) -> np.ndarray:
    point, comma, marked, digit = (
        cells.str.contains(pattern).fill_null(False).to_numpy().reshape(shape)
        for pattern in (number_pattern("."), number_pattern(","), "[.,]", "[0-9]")
    )
    counts = np.sum([point & ~comma, comma & ~point, point & comma & marked], axis=2)
    return counts * ((point | comma).sum(axis=1) > 0.9 * digit.sum(axis=1))


def _cast(cells: pl.Series, shape: tuple[int, int], wanted: Wanted) -> tuple[np.ndarray, ...]:
    """Stacked text as numbers, infinite where not plain; and the column of each gap such as NA."""

    def cast(texts: pl.Series) -> np.ndarray:
        numbers = plain_numbers(texts, wanted.decimal)
        from_zero = texts.str.starts_with("0").fill_null(False).to_numpy()
        numbers[from_zero & (numbers >= 1)] = np.inf  # 007 may be a code
        return numbers

    values = cast(cells)
    failed = np.flatnonzero(np.isnan(values))
    trimmed = cells.gather(failed).fill_null("").str.strip_chars(PADDING).str.to_lowercase()
    again = cast(trimmed)
    gaps = trimmed.is_in([*NUMBER_GAPS, *wanted.missing]).to_numpy()
    values[failed] = np.where(np.isnan(again) & ~gaps, np.inf, again)
    return values.reshape(shape), failed[trimmed.is_in(EXPORTED_GAPS).to_numpy()] // shape[1]


def _words(texts: list[pl.Series], columns: np.ndarray) -> Words:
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
    entries = entries.astype(np.int32, copy=False).reshape(ids.shape)
    return Words(columns, entries, columns[present // span], count, text)
