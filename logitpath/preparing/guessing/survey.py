"""What the whole table's cells look like, column by column: the evidence for their types."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from logitpath.columns.forms import EXPORTED_GAPS
from logitpath.limits import MAX_LEVELS
from logitpath.preparing.guessing.cells import Cells
from logitpath.preparing.guessing.dates import DATE_LIKE


@dataclass(frozen=True)
class Tally:
    """How many cells of each column…"""

    filled: np.ndarray  # are not a gap
    point: np.ndarray  # are numbers if "." is the decimal mark
    comma: np.ndarray  # are numbers if "," is
    either: np.ndarray
    dotted: np.ndarray  # are like 1.234: a number both ways, but not the same one
    commaed: np.ndarray  # are like 1,234
    padded: np.ndarray  # are like 007
    dated: np.ndarray  # look like a date or a time
    # These count pieces or cells; only whether they are 0 matters.
    exported: np.ndarray  # are a gap written as NA or the like
    pointed: np.ndarray  # are numbers only if "." is the decimal mark
    plain: np.ndarray  # were kept as numbers, without their spelling

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(mine + getattr(other, name) for name, mine in vars(self).items()))


def tally(cells: Cells, width: int) -> Tally:
    words, plain = cells.words, cells.plain

    def count(holds: np.ndarray, of_plain: np.ndarray | int = 0) -> np.ndarray:
        counts = np.bincount(words.column[holds], words.rows[holds], width)
        counts[plain.columns] = of_plain
        return counts

    known = plain.values.shape[1] - np.isnan(plain.values).sum(axis=1)
    point, comma = np.isfinite(words.point), np.isfinite(words.comma)
    return Tally(
        filled=count(~np.isnan(words.point), known),
        point=count(point, known),
        comma=count(comma, known),
        either=count(point | comma, known),
        dotted=count(point & comma & (abs(words.point) < abs(words.comma))),
        commaed=count(point & comma & (abs(words.point) > abs(words.comma))),
        padded=count(words.text.str.contains(r"^0[0-9]+$").to_numpy()),
        dated=count(words.text.str.contains(DATE_LIKE).to_numpy() & ~point & ~comma),
        exported=count(
            words.text.str.to_lowercase().is_in(EXPORTED_GAPS).to_numpy(), plain.exported
        ),
        pointed=count(point & ~comma, plain.pointed),
        plain=count(np.zeros_like(point), 1),
    )


@dataclass(frozen=True)
class Vocabulary:
    """Some columns' words and their counts. A column stops growing once past MAX_LEVELS."""

    of: dict[int, Counter[str]]

    def __add__(self, other: Vocabulary) -> Vocabulary:
        merged = dict(self.of)
        for column, words in other.of.items():
            if len(merged[column]) <= MAX_LEVELS:
                merged[column] = merged[column].copy()
                merged[column].update(words)
        return Vocabulary(merged)


def vocabulary(cells: Cells, columns: list[int]) -> Vocabulary:
    words = cells.words
    chosen = np.flatnonzero(np.isin(words.column, columns))
    found: dict[int, Counter[str]] = {column: Counter() for column in columns}
    texts, counts = words.text.gather(chosen).to_list(), words.rows[chosen].tolist()
    for column, text, count in zip(words.column[chosen].tolist(), texts, counts, strict=True):
        counter = found[column]
        counter[text] = counter.get(text, 0) + count
    return Vocabulary(found)


def sizes(cells: Cells) -> tuple[int, int, int]:
    """Its rows, its footer's rows, and the width of its sparse matrix."""
    return cells.rows, cells.footer, 0 if cells.sparse is None else cells.sparse.shape[1]
