"""Which columns can predict nothing: constants, identifiers, row numbers and free text."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.limits import MAX_LEVELS
from logitpath.reading.dialect import UNNAMED
from logitpath.rows.block import Rows
from logitpath.rows.moments import level_starts, level_weights

EMPTY, CONSTANT, IDENTIFIER = "empty", "constant", "an identifier"
ROW_NUMBER, FREE_TEXT = "a row number", "free text"

# Numbers are left out only on the evidence of their name, or of a long unbroken count: all
# different, and even 1 to 20 in order, is what a real predictor may be too.
_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uuid|guid)$|^id[^a-z0-9]|^[cpu]id$|(user|cust|customer|patient|row)id$)"
    r"|[a-z](Id|ID)$|编号|編號|序号|序號|[学工卡账单]号|身份证"
)
_SERIAL_NAME = re.compile(
    rf"^{UNNAMED}|^__index_level|(^|[^a-z])(no\.?|nr|number|key|code)$|^(#|index|idx|obs|row|rownum|row.?names?|"
    "serial|seq|record|case|subject|patient|participant|respondent|sample|customer|account)$",
    re.IGNORECASE,
)
_MEASURE_NAME = re.compile(
    "dose|age$|^age|day|week|month|year|time|hour|rank|score|size|level|temp|剂量|年龄|时间",
    re.IGNORECASE,
)
SHORT_COUNT, LONG_COUNT = 20, 100  # for a column without a name, and with one
COUNTED_VALUES = 1000


def useless_text(words: Counter[str]) -> str | None:
    """Why a text column is no predictor, if it is none."""
    distinct, filled = len(words) - ("" in words), words.total() - words[""]
    if distinct < 10:
        return None
    sample = sorted(islice(words, 10 * COUNTED_VALUES))[:: distinct // COUNTED_VALUES + 1]
    wordy = sum(word.count(" ") + len(word) / 20 for word in sample) > 2.5 * len(sample)
    share = 0.9 if distinct <= 50 else 0.3 if wordy else 0.5
    if distinct > share * filled or len(words) > MAX_LEVELS:
        return FREE_TEXT if wordy else IDENTIFIER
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


def extent(numbers: np.ndarray) -> Extent:
    if not isinstance(numbers, np.ndarray):
        width = numbers.shape[1]
        if not numbers.shape[0]:
            return extent(np.empty((0, width)))
        return Extent(numbers.min(axis=0).toarray(), numbers.max(axis=0).toarray(), np.zeros(width))
    low = np.fmin.reduce(numbers, axis=0, initial=np.nan)
    high = np.fmax.reduce(numbers, axis=0, initial=np.nan)
    return Extent(low, high, np.isnan(numbers).sum(axis=0))


def _summary(rows: Rows, starts: np.ndarray) -> tuple[Extent, np.ndarray]:
    return extent(rows.numbers), level_weights(rows.codes, np.ones(len(rows)), starts)


def summarise(rows: Blocks[Rows], categories: list[Column]) -> tuple[Extent, list[np.ndarray]]:
    """The numbers' extent, and how many rows each category has at each level."""
    starts = level_starts([len(column.levels) for column in categories])
    numbers, counts = rows.sum(_summary, starts)
    return numbers, [counts[start + 1 : end] for start, end in pairwise(starts)]


@dataclass(frozen=True)
class _Values:
    """A column's smallest different values, and whether all its values are whole."""

    smallest: np.ndarray
    whole: bool

    def __add__(self, other: _Values) -> _Values:
        smallest = np.union1d(self.smallest, other.smallest)[:COUNTED_VALUES]
        return _Values(smallest, self.whole and other.whole)


def _serial_evidence(rows: Rows, columns: list[int]) -> tuple[tuple[_Values, ...], Extent]:
    values = rows.numbers[:, columns]
    known = (column[~np.isnan(column)] for column in values.T)
    summaries = tuple(_Values(np.unique(v)[:COUNTED_VALUES], not (v % 1).any()) for v in known)
    return summaries, extent(values - np.asarray(rows.position)[:, None])


def useless_numbers(
    rows: Blocks[Rows], columns: list[Column], spread: Extent, count: int, sparse: bool
) -> dict[int, str]:
    """Why each number column that is no predictor is none, by its position."""
    flat = (spread.low == spread.high) & (spread.gaps == 0)
    reasons = dict.fromkeys(np.flatnonzero(flat).tolist(), CONSTANT)
    reasons |= dict.fromkeys(np.flatnonzero(np.isnan(spread.low)).tolist(), EMPTY)
    if sparse:
        return reasons
    whole_ends = (spread.low % 1 == 0) & (spread.high % 1 == 0) & (spread.low < spread.high)
    may_count = (spread.high + 1 >= spread.low + count) & (spread.high < 2 * count)
    suspects = [
        index
        for index in np.flatnonzero(whole_ends).tolist()
        if not columns[index].date_format
        and (
            may_count[index] or any(p.search(columns[index].name) for p in (_ID_NAME, _SERIAL_NAME))
        )
    ]
    if not suspects:
        return reasons
    summaries, offset = rows.sum(_serial_evidence, suspects)
    for index, values, counts_up in zip(
        suspects, summaries, offset.low == offset.high, strict=True
    ):
        name, distinct = columns[index].name, len(values.smallest)
        all_different = distinct >= min(COUNTED_VALUES, 0.95 * (count - spread.gaps[index]))
        named = _ID_NAME.search(name) and distinct > 10
        if values.whole and (named or (all_different and _SERIAL_NAME.search(name))):
            reasons[index] = ROW_NUMBER if counts_up else IDENTIFIER
        elif (
            counts_up
            and count > (SHORT_COUNT if name.isdigit() else LONG_COUNT)
            and not _MEASURE_NAME.search(name)
        ):
            reasons[index] = ROW_NUMBER
    return reasons
