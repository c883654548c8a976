"""Which columns can predict nothing: constants, identifiers, row numbers, dates and free text."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.limits import MAX_LEVELS
from logitpath.preparing import personal
from logitpath.preparing.guessing.cells import ends
from logitpath.preparing.personal import FEW, IDENTIFIER, LOOKED_AT, keyed, may_identify, spaced
from logitpath.reading.dialect import UNNAMED
from logitpath.rows.block import Rows
from logitpath.rows.moments import level_starts, level_weights

# Why a column is left out; the wording has a note "left_out_REASON" for each.
EMPTY, CONSTANT, DATE = "empty", "constant", "date"
ROW_NUMBER, FREE_TEXT, RESTATES, SAVED = "row_number", "free_text", "restates", "saved"
FIRST_LOOK = 100  # rows, which show of most columns that they vary
RARE_ROWS = 5  # a level of fewer is too rare to learn from, and may be one person's

# Short numbers are left out only on the evidence of their name, or of a long unbroken count: all
# different, and even 1 to 20 in order, is what a real predictor may be too.
_SERIAL_NAME = re.compile(
    rf"^{UNNAMED}|^__index_level|(^|[^a-z])(no\.?|nr|number|key|code)$|^(#|index|idx|obs|row|rownum|row.?names?|"
    "serial|seq|record|case|subject|patient|participant|respondent|sample|customer|account)$",
    re.IGNORECASE,
)
_MEASURE_NAME = re.compile(
    "dose|age$|^age|day|week|month|year|time|hour|rank|score|size|level|temp|剂量|年龄|时间",
    re.IGNORECASE,
)
_DIGITS_OF_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?")
_DIGITS = re.compile(r"\d\d+")
_SAVED_BY_SPSS = re.compile(r"(PGR|PRE|RES|[ZSL]RE|DEV|COO|LEV|DFB\d+)_\d+")
SHORT_COUNT, LONG_COUNT = 20, 100  # for a column without a name, and with one


def useless_text(words: Counter[str]) -> str | None:
    """Why a text column is no predictor, if it is none."""
    counts = np.array([count for word, count in words.items() if word])
    distinct, filled = len(counts), counts.sum()
    if distinct < FEW:
        return None
    sample = sorted(islice(words, 10 * LOOKED_AT))[:: distinct // LOOKED_AT + 1]
    wordy = sum(word.count(" ") + len(word) / 20 for word in sample) > 2.5 * len(sample)
    share = 0.9 if distinct <= 50 else 0.3 if wordy else 0.5
    all_rare = distinct > 50 and counts[counts < RARE_ROWS].sum() > 0.9 * filled
    if distinct > share * filled or len(words) > MAX_LEVELS or all_rare:
        if wordy:
            return FREE_TEXT
        # Where a few values are common, it is a kind of thing with a long tail, and no key.
        return keyed(counts) if all_rare and filled >= 2 * distinct else IDENTIFIER
    return None


@dataclass(frozen=True)
class Extent:
    """Of each number column. `low` and `high` are NaN if it has no value."""

    low: np.ndarray
    high: np.ndarray
    gaps: np.ndarray

    def __add__(self, other: Extent) -> Extent:
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Extent(low, high, self.gaps + other.gaps)

    def of(self, columns: np.ndarray) -> Extent:
        return Extent(self.low[columns], self.high[columns], self.gaps[columns])


def extent(numbers: Any) -> Extent:
    if isinstance(numbers, np.ndarray):
        low, high = ends(numbers, 0)
        return Extent(low, high, np.isnan(numbers).sum(axis=0))
    if not numbers.shape[0]:
        return extent(numbers.toarray())
    low, high = numbers.min(axis=0).toarray(), numbers.max(axis=0).toarray()
    return Extent(low, high, np.zeros(len(low)))


def _summary(rows: Rows, starts: np.ndarray) -> tuple[Extent, np.ndarray]:
    return extent(rows.numbers), level_weights(rows.codes, np.ones(len(rows)), starts)


def summarise(rows: Blocks[Rows], categories: list[Column]) -> tuple[Extent, list[np.ndarray]]:
    """The numbers' extent, and how many rows each category has at each level."""
    starts = level_starts([len(column.levels) for column in categories])
    numbers, counts = rows.sum(_summary, starts)
    return numbers, [counts[start + 1 : end] for start, end in pairwise(starts)]


@dataclass(frozen=True)
class _Values:
    """A column's smallest different values, their rows, and whether all its values are whole."""

    smallest: np.ndarray
    counts: np.ndarray
    whole: bool

    def __add__(self, other: _Values) -> _Values:
        values, place = np.unique([*self.smallest, *other.smallest], return_inverse=True)
        counts = np.bincount(place, [*self.counts, *other.counts])
        return _Values(values[:LOOKED_AT], counts[:LOOKED_AT], self.whole and other.whole)


def _serial_evidence(rows: Rows, columns: list[int]) -> tuple[tuple[_Values, ...], Extent]:
    # A row of counts may have become several.
    position, first = np.unique(np.asarray(rows.position), return_index=True)
    values = rows.numbers[:, columns][first]
    known = (np.unique(column[~np.isnan(column)], return_counts=True) for column in values.T)
    summaries = tuple(_Values(v[:LOOKED_AT], n[:LOOKED_AT], not (v % 1).any()) for v, n in known)
    return summaries, extent(values - position[:, None])


def _is_serial(name: str) -> bool:
    return any(map(_SERIAL_NAME.search, (name, spaced(name))))


def _off_each_end(rows: Rows, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(2, columns): the rows above the least value, and below the greatest. Exact up to 1."""

    def counted(values: np.ndarray, at: np.ndarray | slice) -> np.ndarray:
        return np.array([(values > low[at]).sum(axis=0), (values < high[at]).sum(axis=0)])

    counts = counted(rows.numbers[:FIRST_LOOK], slice(None))
    open_ = np.flatnonzero(counts.min(axis=0) < 2)
    counts[:, open_] = counted(rows.numbers[:, open_], open_)
    return counts


def useless_numbers(
    rows: Blocks[Rows], columns: list[Column], spread: Extent, count: int, sparse: bool
) -> dict[int, str]:
    """Why each number column that is no predictor is none, by its position."""
    low, high = spread.low, spread.high
    reasons = {index: DATE for index, column in enumerate(columns) if column.date_format}
    reasons |= dict.fromkeys(np.flatnonzero((low == high) & (spread.gaps == 0)).tolist(), CONSTANT)
    reasons |= dict.fromkeys(np.flatnonzero(np.isnan(low)).tolist(), EMPTY)
    if sparse:
        return reasons
    # A mean or a coefficient would tell the one row's value, unless that is only a flag.
    lone = rows.sum(_off_each_end, low, high).min(axis=0) == 1
    lone &= (high - low != 1) & (spread.gaps == 0)
    reasons = dict.fromkeys(np.flatnonzero(lone).tolist(), CONSTANT) | reasons
    # PRE_1 may also be a question of a pre-test, but then its answers are round.
    for index, column in enumerate(columns):
        saved = _SAVED_BY_SPSS.fullmatch(column.name)
        if saved and (saved[1] == "PGR" or abs(low[index] - low[index].round(3)) > 1e-7):
            reasons[index] = SAVED
    may_count = (high + 1 >= low + count) & (high < 2 * count)
    may_be_date = (low >= 190001) & (high < 210000) | (low >= 19000101) & (high < 21000000)
    same_length = (low >= 1e8) & (np.log10(abs(low) + 0.5) // 1 == np.log10(abs(high) + 0.5) // 1)
    by_values = may_count | may_be_date | same_length
    # A wide table's names differ mostly in their numbers, so few need looking at.
    by_name = cache(lambda name: may_identify(name) or _is_serial(name))
    suspects = [
        index
        for index in np.flatnonzero((low % 1 == 0) & (high % 1 == 0) & (low < high)).tolist()
        if index not in reasons
        if by_values[index] or by_name(_DIGITS.sub("00", columns[index].name))
    ]
    if not suspects:
        return reasons
    summaries, lead = rows.sum(_serial_evidence, suspects)
    for index, values, counts_up in zip(suspects, summaries, lead.low == lead.high, strict=True):
        if not values.whole:
            continue
        name, smallest = columns[index].name, values.smallest
        serial = _is_serial(name) and len(smallest) >= 0.95 * values.counts.sum()
        suspect = same_length[index] or may_identify(name)
        long_count = count > (SHORT_COUNT if name.isdigit() else LONG_COUNT)
        if counts_up and (serial or (long_count and not _MEASURE_NAME.search(name))):
            reasons[index] = ROW_NUMBER
        elif serial or (suspect and personal.identifying_numbers(name, smallest)):
            reasons[index] = keyed(values.counts)
        elif may_be_date[index] and all(_DIGITS_OF_DATE.fullmatch(f"{v:.0f}") for v in smallest):
            reasons[index] = DATE
    return reasons
